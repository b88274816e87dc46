Rollout/v1alpha1:
  plural: rollouts
  required:
  - spec
  rules:
  - '!has(self.spec.resourcePlugin) || has(oldSelf.spec.resourcePlugin) || (has(oldSelf.status)
    && has(oldSelf.status.message) && oldSelf.status.message.contains(''spec.resourcePlugin
    is missing''))'
  - '!has(self.spec.resourcePlugin) || !has(oldSelf.spec.resourcePlugin) || !has(oldSelf.status)
    || !has(oldSelf.status.stableRS) || oldSelf.status.stableRS == '''' || self.spec.resourcePlugin.name
    == oldSelf.spec.resourcePlugin.name || [[''statefulset'', ''statefulset-plugin''],
    [''daemonset'', ''daemonset-plugin'']].exists(spellings, self.spec.resourcePlugin.name
    in spellings && oldSelf.spec.resourcePlugin.name in spellings)'
  scope: Namespaced
  served: true
  statusSubresource: true
  type: object
Rollout/v1alpha1.spec:
  rules:
  - has(self.resourcePlugin) || !has(oldSelf.resourcePlugin)
  type: object
Rollout/v1alpha1.spec.resourcePlugin:
  required:
  - name
  type: object
Rollout/v1alpha1.spec.resourcePlugin.config:
  type: object
  x-kubernetes-preserve-unknown-fields: true
Rollout/v1alpha1.spec.resourcePlugin.name:
  maxLength: 253
  minLength: 1
  type: string
Rollout/v1alpha1.spec.resourcePlugin.workloadRef:
  type: object
Rollout/v1alpha1.spec.resourcePlugin.workloadRef.apiVersion:
  type: string
Rollout/v1alpha1.spec.resourcePlugin.workloadRef.kind:
  type: string
Rollout/v1alpha1.spec.resourcePlugin.workloadRef.name:
  type: string
Rollout/v1alpha1.spec.resourcePlugin.workloadRef.namespace:
  type: string
Rollout/v1alpha1.spec.workloadRef:
  type: object
Rollout/v1alpha1.spec.workloadRef.namespace:
  type: string
Rollout/v1alpha1.status:
  type: object
Rollout/v1alpha1.status.blueGreen:
  type: object
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus:
  type: array
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[]:
  type: object
  x-kubernetes-preserve-unknown-fields: true
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].finishedAt:
  format: date-time
  type: string
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].index:
  format: int32
  type: integer
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].message:
  type: string
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].name:
  type: string
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].phase:
  type: string
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].startedAt:
  format: date-time
  type: string
Rollout/v1alpha1.status.blueGreen.resourcePluginStatus.[].status:
  type: object
  x-kubernetes-preserve-unknown-fields: true
Rollout/v1alpha1.status.canary:
  type: object
Rollout/v1alpha1.status.canary.resourcePluginStatus:
  type: array
Rollout/v1alpha1.status.canary.resourcePluginStatus.[]:
  type: object
  x-kubernetes-preserve-unknown-fields: true
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].finishedAt:
  format: date-time
  type: string
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].index:
  format: int32
  type: integer
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].message:
  type: string
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].name:
  type: string
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].phase:
  type: string
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].startedAt:
  format: date-time
  type: string
Rollout/v1alpha1.status.canary.resourcePluginStatus.[].status:
  type: object
  x-kubernetes-preserve-unknown-fields: true
Rollout/v1alpha1.status.resourcePlugin:
  type: object
  x-kubernetes-preserve-unknown-fields: true
RolloutPlugin/v1alpha1:
  plural: rolloutplugins
  required:
  - spec
  scope: Namespaced
  served: true
  statusSubresource: true
  type: object
RolloutPlugin/v1alpha1.apiVersion:
  type: string
RolloutPlugin/v1alpha1.kind:
  type: string
RolloutPlugin/v1alpha1.metadata:
  type: object
RolloutPlugin/v1alpha1.spec:
  required:
  - workloadRef
  - plugin
  - strategy
  type: object
RolloutPlugin/v1alpha1.spec.analysis:
  type: object
RolloutPlugin/v1alpha1.spec.analysis.successfulRunHistoryLimit:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.analysis.unsuccessfulRunHistoryLimit:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.minReadySeconds:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.plugin:
  required:
  - name
  type: object
RolloutPlugin/v1alpha1.spec.plugin.config:
  type: object
  x-kubernetes-preserve-unknown-fields: true
RolloutPlugin/v1alpha1.spec.plugin.name:
  minLength: 1
  type: string
RolloutPlugin/v1alpha1.spec.progressDeadlineAbort:
  type: boolean
RolloutPlugin/v1alpha1.spec.progressDeadlineSeconds:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.revisionHistoryLimit:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.rollbackWindow:
  type: object
RolloutPlugin/v1alpha1.spec.rollbackWindow.revisions:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.spec.strategy:
  type: object
  x-kubernetes-preserve-unknown-fields: true
RolloutPlugin/v1alpha1.spec.workloadRef:
  required:
  - apiVersion
  - kind
  - name
  type: object
RolloutPlugin/v1alpha1.spec.workloadRef.apiVersion:
  minLength: 1
  type: string
RolloutPlugin/v1alpha1.spec.workloadRef.kind:
  minLength: 1
  type: string
RolloutPlugin/v1alpha1.spec.workloadRef.name:
  minLength: 1
  type: string
RolloutPlugin/v1alpha1.spec.workloadRef.namespace:
  type: string
RolloutPlugin/v1alpha1.status:
  type: object
RolloutPlugin/v1alpha1.status.availableReplicas:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.status.currentStepIndex:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.status.message:
  type: string
RolloutPlugin/v1alpha1.status.observedGeneration:
  format: int64
  type: integer
RolloutPlugin/v1alpha1.status.phase:
  enum:
  - Progressing
  - Paused
  - Successful
  - Failed
  type: string
RolloutPlugin/v1alpha1.status.readyReplicas:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.status.replicas:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.status.stableRevision:
  type: string
RolloutPlugin/v1alpha1.status.updatedReplicas:
  format: int32
  type: integer
RolloutPlugin/v1alpha1.status.updatedRevision:
  type: string
