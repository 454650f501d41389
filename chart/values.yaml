# docs/chart.md has examples. values.schema.json refuses any key that it does not know.

# true: report leaks and change nothing in AWS. false: delete them.
dryRun: true

# cronjob: a Job for each pass, and an exporter that serves the metrics and watches HostedClusters between passes.
# deployment: one pod that does all of that.
mode: cronjob

# When passes run: five cron fields, or such as '@every 5m'. Deployment mode also takes six, with seconds first.
# The alerts expect a pass at least every 15 minutes.
schedule: '*/5 * * * *'

# Set this when Argo CD installs the chart, and only then. Deleting the Application then takes our finalizers off,
# as a service account that may patch HostedClusters and that outlives the Application.
argoCD: false

image:
  # Build the Dockerfile, push it to a registry of yours, and name it here.
  repository: localhost/karpenter-reaper
  # Defaults to the chart's appVersion.
  tag: ''
  # sha256:... Beats the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The command's settings, by their names in a settings file. `react` needs deployment mode. For example:
#   gracePeriod: 1h
#   enforce: ['ci/*']
#   finalizer: true
#   roleArn: arn:aws:iam::{account}:role/karpenter-reaper
#   account: ['012345678901']
settings: {}

# The AWS identity of the passes. Use one of roleArn, existingSecret and the EKS annotation on serviceAccount.
aws:
  # The role to assume with the service account's token (STS web identity).
  roleArn: ''
  # That token's audience. Defaults to openshift on OpenShift, and to sts.amazonaws.com elsewhere.
  # `helm template` cannot tell which it is, so set it there.
  audience: ''
  # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, if needed, AWS_SESSION_TOKEN.
  existingSecret: ''
  # Read this key of that Secret as an AWS credentials file instead.
  credentialsFileKey: ''
  # Sets AWS_REGION. It is searched for leaks unless settings.region is set; so is every recorded cluster's region.
  region: ''

# The service account of the passes. The exporter and the hooks have their own.
serviceAccount:
  create: true
  name: karpenter-reaper
  annotations: {}

# Kubeconfigs of other management clusters, from Secrets in this namespace. The image has no credential plugins. For example:
#   - secretName: management-west
#     key: kubeconfig
peers: []

proxy:
  httpsProxy: ''
  httpProxy: ''
  noProxy: ''

# More certificate authorities to trust.
trustedCA:
  # OpenShift: have the cluster's bundle injected.
  inject: false
  # Or a ConfigMap of yours, and its key.
  configMap: ''
  key: ca-bundle.crt

# More variables for the passes.
extraEnv: []

# For the passes.
resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    cpu: '1'
    memory: 1024Mi

cronJob:
  timeZone: ''
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3

# In cronjob mode: the pod that serves the stored results. It has no AWS credentials.
exporter:
  enabled: true
  # It also records HostedClusters as they change, so that an opt-out just before a deletion counts.
  # The passes delete nothing while it is down.
  watch: true
  resources:
    requests:
      cpu: 10m
      memory: 128Mi
    limits:
      cpu: 500m
      memory: 512Mi

service:
  port: 8080
  annotations: {}

# `auto` adds the object if the cluster has the Prometheus Operator's CRD for it.
serviceMonitor:
  enabled: auto
  interval: 30s
  labels: {}

prometheusRule:
  enabled: auto
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Names of alerts to leave out.
  disabled: []
  # Where you publish docs/runbooks.md. Gives each alert a runbook_url.
  runbookUrl: ''

# The Grafana dashboard, as a ConfigMap for a sidecar to find.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: '1'

networkPolicy:
  enabled: true
  # Who may reach the metrics port. Empty means anyone. No other port can be reached.
  from: []
  # If you narrow this, keep the management cluster's API server, for the exporter too, and the hosted clusters' API
  # endpoints: one that cannot be reached looks dead.
  egress:
    - {}

# For every pod, the hooks' included.
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''
