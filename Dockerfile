# Any base with Node 24 and npm on its PATH will do.
ARG BASE_IMAGE=docker.io/library/node:24-slim

# The bundle is the same on every architecture, so an image for another one needs no emulator.
FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS build
# Some bases default to a user who cannot write here.
USER 0
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.js scripts/
COPY src src
RUN node scripts/build.js

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="karpenter-reaper" \
      org.opencontainers.image.version="0.3.0" \
      org.opencontainers.image.description="Terminates the EC2 instances that Karpenter leaves behind when a HyperShift HostedCluster is deleted" \
      org.opencontainers.image.licenses="Apache-2.0"
# The bundle needs no node_modules. package.json tells Node that it is made of ES modules.
COPY --from=build /build/dist /opt/karpenter-reaper/dist
COPY --chmod=644 package.json LICENSE /opt/karpenter-reaper/
WORKDIR /opt/karpenter-reaper
# A number, so that the kubelet can check runAsNonRoot. Any other ID works too: nothing is written to disk.
USER 65532:65532
ENTRYPOINT ["node", "/opt/karpenter-reaper/dist/karpenter-reaper.js"]
CMD ["--help"]
