# The whole name of the controller's image. Empty means the one that the chart was made with.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 1
resources:
  limits: {ephemeral-storage: 1Gi}
# Flags of the controller, such as --aws-verify-target-group.
extraArgs: []
env: []
nodeSelector: {}
tolerations: []
affinity: {}
serviceAccountAnnotations: {}

# Each list sets the key of its name in the ConfigMap argo-rollouts-config. An empty one leaves that key to you.
plugins:
  resourcePlugins: []
  trafficRouterPlugins: []
  metricProviderPlugins: []
  stepPlugins: []
# RBAC rules for what those plugins read and write.
extraRules: []
# Let the controller keep copies of the Secrets that a Rollout names in config.restore.secrets.
restoreSecrets: false
# Adds the image's plugin for LeaderWorkerSets, argoproj-labs/leaderworkerset, to plugins.resourcePlugins.
leaderWorkerSet: false

# Serve only the release's namespace. The controller may then still list and watch nodes, for DaemonSets.
namespaced: false
# What all releases in a cluster share: the CRDs, the admission policies and the roles for users. With several
# namespaced releases, turn this off in all but one.
sharedResources: true

# Each is installed only where the cluster has its API.
policies:
  hold: true
  guard: true

monitoring:
  # A ServiceMonitor and a PrometheusRule, for the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap, for Grafana's sidecar.
  dashboard: false
  # Labels for those three, as your Prometheus selects them.
  labels: {}
