# Optional. It lets the controller keep copies of the Secrets that a Rollout names in config.restore.secrets.
# To allow that in some namespaces only, leave the binding out and put a RoleBinding to this role in each.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-rollouts-restore-secrets
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/name: argo-rollouts-restore-secrets
    app.kubernetes.io/part-of: argo-rollouts
rules:
  # patch hands a copy that pods still read to their workload, when the Rollout is deleted.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-restore-secrets
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/name: argo-rollouts-restore-secrets
    app.kubernetes.io/part-of: argo-rollouts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-restore-secrets
subjects:
  - kind: ServiceAccount
    name: argo-rollouts
    namespace: argo-rollouts
