# Values for the argo-rollouts chart, to add to your own. Apply dist/crds.yaml and dist/rbac.yaml first:
# docs/installing.md has the order. The chart has no admission policy of ours: dist/rbac.yaml brings the one that
# checks who may name a workload. With clusterInstall: false, apply dist/rights.yaml for it.

# The chart's CRDs would hide spec.resourcePlugin.
installCRDs: false

controller:
  # Where you pushed dist/image.tar.
  image:
    registry: registry.example.com
    repository: rollouts-resource-plugin
    tag: dev

# The rest is only for plugins other than the built-in ones. The chart's ConfigMap has no resourcePlugins key, so
# this one takes its place, and must also list any metric, step and traffic router plugins.
#
#   createConfigmap: false
#
# extraObjects:
#   - apiVersion: v1
#     kind: ConfigMap
#     metadata:
#       name: argo-rollouts-config
#     data:
#       resourcePlugins: |
#         - name: example/sample
#           location: https://example.com/resource-plugin-sample
