apiVersion: v2
name: rollouts-resource-plugin
description: Argo Rollouts, with canary and blue-green updates for StatefulSets, DaemonSets and other workloads
type: application
version: 1.0.0
# The policy on rights needs ValidatingAdmissionPolicy.
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: crds, version: 1.0.0, condition: sharedResources}
