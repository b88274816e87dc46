apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutplugins.argoproj.io
spec:
  group: argoproj.io
  scope: Namespaced
  names:
    kind: RolloutPlugin
    listKind: RolloutPluginList
    plural: rolloutplugins
    singular: rolloutplugin
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Step, type: integer, jsonPath: .status.currentStepIndex}
        - {name: Replicas, type: integer, jsonPath: .status.replicas}
        - {name: Updated, type: integer, jsonPath: .status.updatedReplicas}
        - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          description: A RolloutPlugin updates an existing workload in steps, through a Rollout of the same name that it owns.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [workloadRef, plugin, strategy]
              properties:
                workloadRef:
                  description: The workload to update.
                  type: object
                  required: [apiVersion, kind, name]
                  properties:
                    apiVersion: {type: string, minLength: 1}
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                    namespace:
                      description: If set, it must be the RolloutPlugin's own.
                      type: string
                plugin:
                  description: The resource plugin that moves the workload.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: statefulset or daemonset (also with "-plugin"), or an org/name listed under resourcePlugins.
                      type: string
                      minLength: 1
                    config:
                      description: The plugin's own settings.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                strategy:
                  description: A Rollout's spec.strategy. It is checked when the Rollout is written, and mistakes show in status.message.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                analysis:
                  description: A Rollout's spec.analysis.
                  type: object
                  properties:
                    successfulRunHistoryLimit: {type: integer, format: int32}
                    unsuccessfulRunHistoryLimit: {type: integer, format: int32}
                minReadySeconds:
                  description: A Rollout's spec.minReadySeconds.
                  type: integer
                  format: int32
                progressDeadlineSeconds:
                  description: A Rollout's spec.progressDeadlineSeconds.
                  type: integer
                  format: int32
                progressDeadlineAbort:
                  description: A Rollout's spec.progressDeadlineAbort.
                  type: boolean
                revisionHistoryLimit:
                  description: A Rollout's spec.revisionHistoryLimit.
                  type: integer
                  format: int32
                rollbackWindow:
                  description: A Rollout's spec.rollbackWindow.
                  type: object
                  properties:
                    revisions: {type: integer, format: int32}
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status is about.
                  type: integer
                  format: int64
                phase:
                  type: string
                  enum: [Progressing, Paused, Successful, Failed]
                message:
                  description: What is being waited for, or what went wrong.
                  type: string
                currentStepIndex:
                  description: The canary step in progress, counted from 0. It equals the number of steps once all are done.
                  type: integer
                  format: int32
                replicas: {type: integer, format: int32}
                updatedReplicas: {type: integer, format: int32}
                readyReplicas: {type: integer, format: int32}
                availableReplicas: {type: integer, format: int32}
                stableRevision:
                  description: The hash of the last revision to complete its steps.
                  type: string
                updatedRevision:
                  description: The hash of the revision that the workload's template asks for.
                  type: string
