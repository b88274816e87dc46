# A JSON patch for the Rollout CRD of Argo Rollouts. While it is applied, /generated holds rollout-fields.yaml, which
# `make generate` writes from pkg/apis. That file is only a source of schemas, and is never installed.
#
# workloadRef.namespace is declared so that another namespace is refused by the controller rather than pruned.
- op: copy
  from: /generated/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resourcePlugin
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resourcePlugin
- op: copy
  from: /generated/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/workloadRef/properties/namespace
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/workloadRef/properties/namespace
- op: copy
  from: /generated/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/resourcePlugin
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/resourcePlugin
- op: copy
  from: /generated/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/canary/properties/resourcePluginStatus
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/canary/properties/resourcePluginStatus
- op: copy
  from: /generated/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/blueGreen/properties/resourcePluginStatus
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/blueGreen/properties/resourcePluginStatus
- op: remove
  path: /generated

# This sits on spec because a rule on the field itself is skipped whenever the field is absent.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/x-kubernetes-validations
  value:
    - rule: "has(self.resourcePlugin) || !has(oldSelf.resourcePlugin)"
      message: >-
        resourcePlugin cannot be removed from an existing Rollout:
        delete the Rollout, which releases its workload, and create it again without the block

# These sit at the root because they read the status.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations
  value:
    # The block may come back to a Rollout from which the released CRD has pruned it. The controller marks one with
    # the reason api.PluginMissingReason, in a condition because that CRD keeps conditions and a rule cannot see
    # annotations. The list has no maxItems, so only a search of fixed length is within the budget for a rule.
    - rule: >-
        !has(self.spec.resourcePlugin) || has(oldSelf.spec.resourcePlugin) ||
        (has(oldSelf.status) && has(oldSelf.status.conditions) &&
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].exists(i,
        i < size(oldSelf.status.conditions) && oldSelf.status.conditions[i].reason == 'ResourcePluginMissing'))
      fieldPath: .spec
      message: >-
        resourcePlugin cannot be added to an existing Rollout, whose ReplicaSets would be left behind:
        create a new Rollout with it, then delete this one
    - rule: >-
        !has(self.spec.resourcePlugin) || !has(oldSelf.spec.resourcePlugin) ||
        !has(oldSelf.status) || !has(oldSelf.status.stableRS) || oldSelf.status.stableRS == '' ||
        self.spec.resourcePlugin.name == oldSelf.spec.resourcePlugin.name ||
        [['statefulset', 'statefulset-plugin'], ['daemonset', 'daemonset-plugin']].exists(spellings,
        self.spec.resourcePlugin.name in spellings && oldSelf.spec.resourcePlugin.name in spellings)
      fieldPath: .spec.resourcePlugin.name
      message: >-
        the plugin cannot be changed once it has adopted the workload:
        delete the Rollout, which releases the workload, and create it again with the other plugin
