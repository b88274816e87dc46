# Values that run our controller from the released argo-rollouts chart for v1.10.1, to add to your own. Turning
# installCRDs off takes all five CRDs out of the release, and A PRUNED CRD DELETES EVERY ROLLOUT AND ITS PODS. So keep to
# this order, whether Helm, Argo CD or Flux runs the chart:
#
# 1. Apply the CRDs, whose annotations stop all three from deleting them. Flux would drop those of the default manager.
#      kubectl apply --server-side --force-conflicts --field-manager=rollouts-install -f dist/crds.yaml
# 2. Apply dist/rbac.yaml, dist/guard.yaml and, on Kubernetes 1.36 or later, dist/hold-policy.yaml. The first binds the
#    ServiceAccount argo-rollouts in the namespace argo-rollouts; edit that subject if yours differs. With
#    clusterInstall: false, apply dist/namespace-rbac.yaml in the controller's namespace instead, and dist/rights.yaml.
# 3. Add these values, with your image, and upgrade or sync.
# 4. Repeat step 1, in case self-heal has put the released schema back in between. From now on keep the files of steps
#    1 and 2 in Git, outside the chart.
#
# This order was run with Helm 3.19 and 4.2 on a chart that holds only the released CRDs, and not with Argo CD or Flux.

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
