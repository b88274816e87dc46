# A JSON patch for the Rollout CRD of Argo Rollouts.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resourcePlugin
  value:
    description: Hands the Rollout to a resource plugin, which updates a workload other than a ReplicaSet.
    type: object
    required: [name]
    properties:
      name:
        description: statefulset, daemonset, or the <org>/<name> of a plugin listed in the argo-rollouts-config ConfigMap.
        type: string
        minLength: 1
        maxLength: 253
      workloadRef:
        description: The workload to update. Leave it out when spec.workloadRef or spec.template names the workload.
        type: object
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          name: {type: string}
          namespace:
            description: May only repeat the namespace of the Rollout.
            type: string
      config:
        description: The plugin's own settings.
        type: object
        x-kubernetes-preserve-unknown-fields: true

# Declared so that another namespace is refused by the controller rather than pruned by the API server.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/workloadRef/properties/namespace
  value:
    description: With a resource plugin, may only repeat the namespace of the Rollout.
    type: string

- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/resourcePlugin
  value:
    description: What the controller remembers about a Rollout that has a resource plugin.
    type: object
    x-kubernetes-preserve-unknown-fields: true

- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/canary/properties/resourcePluginStatus
  value:
    description: One entry for each step that has moved the workload during this update.
    type: array
    items:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        index: {type: integer, format: int32}
        name: {type: string}
        phase: {type: string}
        message: {type: string}
        startedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time}
        status:
          description: The plugin's own state. Only the last entry has it.
          type: object
          x-kubernetes-preserve-unknown-fields: true

- op: copy
  from: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/canary/properties/resourcePluginStatus
  path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/blueGreen/properties/resourcePluginStatus

# This sits on spec because a rule on the field itself is skipped whenever the field is absent.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/x-kubernetes-validations
  value:
    - rule: "has(self.resourcePlugin) || !has(oldSelf.resourcePlugin)"
      message: >-
        resourcePlugin cannot be removed from an existing Rollout:
        delete the Rollout, which lets go of its workload, and create it again without the block

# These sit at the root because they read the status.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations
  value:
    # The controller gives this message to a Rollout whose block the released CRD has pruned. Searching the
    # conditions instead would be over the API server's budget for a rule.
    - rule: >-
        !has(self.spec.resourcePlugin) || has(oldSelf.spec.resourcePlugin) ||
        (has(oldSelf.status) && has(oldSelf.status.message) &&
        oldSelf.status.message.contains('spec.resourcePlugin is missing'))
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
        delete the Rollout, which lets go of the workload, and create it again with the other plugin
