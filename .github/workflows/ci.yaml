# This workflow has never run: it was only checked with actionlint. docs/releasing.md says how to set it up.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # .ci/run wants Debian and root. buildah mounts file systems, and the tests leave orphans for an init to collect.
      # It fetches Node 24 for the end-to-end tests and the simulation, and runs the rest on this one.
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          # The tests of the upgrade build earlier releases from history.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Let root use the runner's checkout
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: reports
          path: reports

  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # The release.
      packages: write # The image, if GitHub hosts it.
      id-token: write # cosign signs as this workflow, with no key to keep.
    env:
      IMAGE: ${{ vars.IMAGE_REPOSITORY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: sigstore/cosign-installer@v4.1.2

      - name: Check the tag and the settings
        run: |
          version=$(node -p 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has the version $version."
            exit 1
          fi
          : "${IMAGE:?Set the repository variable IMAGE_REPOSITORY; see docs/releasing.md.}"
          echo "VERSION=$version" >>"$GITHUB_ENV"

      - name: Make the tarball, the chart, the SBOM and their checksums
        run: |
          npm ci --ignore-scripts
          npm run release

      - name: Build and push the image
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          # GitHub's token is used only when no other user is named.
          REGISTRY_PASSWORD: ${{ vars.REGISTRY_USER == '' && github.token || secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          docker buildx create --use
          docker buildx build . --platform linux/amd64,linux/arm64 --push --tag "$IMAGE:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --metadata-file "$RUNNER_TEMP/image.json"
          digest=$(jq -er '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          echo "DIGEST=$digest" >>"$GITHUB_ENV"

      - name: Sign the image and the checksums
        run: |
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          cosign sign-blob --yes --bundle release/SHA256SUMS.sigstore.json release/SHA256SUMS

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          {
            echo "Image: \`$IMAGE:$VERSION@$DIGEST\`"
            awk -v version="$VERSION" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md
          } >"$RUNNER_TEMP/notes.md"
          gh release create "$GITHUB_REF_NAME" release/* --verify-tag --title "$VERSION" --notes-file "$RUNNER_TEMP/notes.md"
