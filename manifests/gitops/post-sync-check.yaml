# Fails a sync or an upgrade unless the Rollout becomes Healthy on what was just applied. Set the image, and replace
# "db" with the names of your Rollout and its workload.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: db-rollout-check
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: db-rollout-check
rules:
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    resourceNames: [db]
    verbs: [get]
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    resourceNames: [db]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: db-rollout-check
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: db-rollout-check
subjects:
  - kind: ServiceAccount
    name: db-rollout-check
---
apiVersion: batch/v1
kind: Job
metadata:
  name: db-rollout-check
  annotations:
    argocd.argoproj.io/hook: PostSync
    helm.sh/hook: post-install,post-upgrade
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: db-rollout-check
      restartPolicy: Never
      # This and the container's context are what a namespace with the "restricted" Pod Security level asks for.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: check
          image: registry.example.com/rollouts-resource-plugin:dev
          command: [/bin/kubectl-argo-rollouts]
          args: [status, db, --timeout=1h]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
