# Gives the built-in view, edit and admin roles the rights over RolloutPlugins that they have over Rollouts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-rollouts-resource-plugin-aggregate-to-view
  labels:
    app.kubernetes.io/part-of: argo-rollouts
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [argoproj.io]
    resources: [rolloutplugins]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-rollouts-resource-plugin-aggregate-to-edit
  labels:
    app.kubernetes.io/part-of: argo-rollouts
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [argoproj.io]
    resources: [rolloutplugins, rolloutplugins/status]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
