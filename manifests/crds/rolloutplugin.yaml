---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: rolloutplugins.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: RolloutPlugin
    listKind: RolloutPluginList
    plural: rolloutplugins
    singular: rolloutplugin
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.currentStepIndex
      name: Step
      type: integer
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutPlugin updates an existing workload in steps, through
          a Rollout of the same name that it owns.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which workload to update, and how.
            properties:
              analysis:
                description: Analysis says how many finished AnalysisRuns and Experiments
                  are kept.
                properties:
                  successfulRunHistoryLimit:
                    description: SuccessfulRunHistoryLimit is how many that succeeded
                      are kept.
                    format: int32
                    type: integer
                  unsuccessfulRunHistoryLimit:
                    description: UnsuccessfulRunHistoryLimit is how many that did
                      not succeed are kept.
                    format: int32
                    type: integer
                type: object
              minReadySeconds:
                description: MinReadySeconds is how long a pod must have been ready
                  to count as available.
                format: int32
                type: integer
              plugin:
                description: Plugin is the resource plugin that moves the workload.
                properties:
                  config:
                    description: Config holds the plugin's own settings.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: |-
                      Name is statefulset or daemonset (also with "-plugin"), or the <org>/<name> of a plugin that is listed under
                      resourcePlugins in the argo-rollouts-config ConfigMap.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              progressDeadlineAbort:
                description: ProgressDeadlineAbort aborts an update that misses that
                  deadline.
                type: boolean
              progressDeadlineSeconds:
                description: ProgressDeadlineSeconds is how long an update may go
                  without progress before it counts as failed.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: RevisionHistoryLimit is how many earlier revisions are
                  remembered.
                format: int32
                type: integer
              rollbackWindow:
                description: RollbackWindow lets a return to a recent revision skip
                  the steps.
                properties:
                  revisions:
                    description: Revisions is how many revisions back still count
                      as recent.
                    format: int32
                    type: integer
                type: object
              strategy:
                description: |-
                  Strategy is a Rollout's spec.strategy: see "kubectl explain rollout.spec.strategy". It is checked when the
                  Rollout is written, and mistakes show in status.message.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              workloadRef:
                description: WorkloadRef is the workload to update.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1.
                    minLength: 1
                    type: string
                  kind:
                    description: Kind is the workload's kind, such as StatefulSet.
                    minLength: 1
                    type: string
                  name:
                    description: Name is the workload's name.
                    minLength: 1
                    type: string
                  namespace:
                    description: Namespace may only repeat that of the RolloutPlugin.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - plugin
            - strategy
            - workloadRef
            type: object
          status:
            description: Status mirrors that of the Rollout.
            properties:
              availableReplicas:
                description: AvailableReplicas is how many pods have been ready for
                  minReadySeconds.
                format: int32
                type: integer
              currentStepIndex:
                description: CurrentStepIndex is the canary step in progress, counted
                  from 0. It equals the number of steps once all are done.
                format: int32
                type: integer
              message:
                description: Message is what is being waited for, or what went wrong.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              phase:
                description: Phase is Progressing, Paused, Successful (the Rollout
                  is Healthy) or Failed (it is Degraded, or cannot be written).
                enum:
                - Progressing
                - Paused
                - Successful
                - Failed
                type: string
              readyReplicas:
                description: ReadyReplicas is how many pods are ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is how many pods the workload has.
                format: int32
                type: integer
              stableRevision:
                description: StableRevision is the hash of the last revision to complete
                  its steps.
                type: string
              updatedReplicas:
                description: UpdatedReplicas is how many pods are on the updated revision.
                format: int32
                type: integer
              updatedRevision:
                description: UpdatedRevision is the hash of the revision that the
                  workload's template asks for.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
