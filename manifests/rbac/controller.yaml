# What resource plugins need beyond the role of Argo Rollouts, which already lists, watches and evicts pods.
# The namespace install has the same rules in a Role, without the one for nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-rollouts-resource-plugin
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/name: argo-rollouts-resource-plugin
    app.kubernetes.io/part-of: argo-rollouts
rules:
  # This rule stays first, which is where patches/namespace-role.yaml removes it from.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # create and delete are for workloads made from a Rollout's template, and for preview sets.
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    verbs: [get, list, watch, create, update, patch, delete]
  # An abort from 100% puts status.currentRevision back.
  - apiGroups: [apps]
    resources: [statefulsets/status]
    verbs: [patch]
  # A stable daemon pod is created with the DaemonSet as its owner.
  - apiGroups: [apps]
    resources: [daemonsets/finalizers]
    verbs: [update]
  # The stable revision is saved from the history limit.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, delete]
  # create is for rolling a DaemonSet back, since its own controller only makes pods of the new template.
  # It is also for the dry runs of the pre-flight check, and for the pods of config.prePull.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, create, patch, delete]
  # Only the copies of config.restore are written. The same for Secrets is in restore-secrets.yaml.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # Only the claims of a preview set are deleted.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, delete]
  # For the LeaderWorkerSet plugin in the image, so that listing it is all that it needs.
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [get, list, watch, update]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rolloutplugins]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [rolloutplugins/status]
    verbs: [patch, update]
  - apiGroups: [argoproj.io]
    resources: [rolloutplugins/finalizers]
    verbs: [update]
  # A RolloutPlugin is carried out by a Rollout that it owns.
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [create, delete]
  # No such resource is served. The policy in rights.yaml lets whoever has this right name any workload in a Rollout.
  # The author of a RolloutPlugin has been checked already. Writing status.resourcePlugin.application needs it too.
  - apiGroups: [resourceplugin.argoproj.io]
    resources: [workloads]
    verbs: [manage]
  # The APISIX router makes a route for each setHeaderRoute, which the role of Argo Rollouts does not allow.
  - apiGroups: [apisix.apache.org]
    resources: [apisixroutes]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-resource-plugin
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/name: argo-rollouts-resource-plugin
    app.kubernetes.io/part-of: argo-rollouts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-resource-plugin
subjects:
  - kind: ServiceAccount
    name: argo-rollouts
    namespace: argo-rollouts
