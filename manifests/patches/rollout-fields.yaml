---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: rolloutfields.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: RolloutFields
    listKind: RolloutFieldsList
    plural: rolloutfields
    singular: rolloutfields
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          RolloutFields is the part of a Rollout that the type of Argo Rollouts drops. Decode the same object into both.
          It is not a kind. Change a Rollout with a patch, since an update from either type erases the other's fields.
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
            description: Spec is what is added to the Rollout's spec.
            properties:
              resourcePlugin:
                description: ResourcePlugin hands the Rollout to a resource plugin,
                  which updates a workload other than a ReplicaSet.
                properties:
                  config:
                    description: |-
                      Config holds the plugin's own settings. Both built-in plugins take onAbort, disruptionBudgets, steadySeconds,
                      allowOwned and blueGreen. The reference manual lists the values, and the other keys.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: |-
                      Name is statefulset or daemonset (also with "-plugin"), or the <org>/<name> of a plugin that is listed under
                      resourcePlugins in the argo-rollouts-config ConfigMap.
                    maxLength: 253
                    minLength: 1
                    type: string
                  workloadRef:
                    description: WorkloadRef is the workload to update. Leave it out
                      when spec.workloadRef or spec.template names the workload.
                    properties:
                      apiVersion:
                        description: APIVersion is the workload's group and version,
                          such as apps/v1.
                        type: string
                      kind:
                        description: Kind is the workload's kind, such as StatefulSet.
                        type: string
                      name:
                        description: Name is the workload's name.
                        type: string
                      namespace:
                        description: 'Namespace may only repeat that of the Rollout:
                          a resource plugin refuses a workload in any other.'
                        type: string
                    type: object
                required:
                - name
                type: object
              workloadRef:
                description: WorkloadRef is the Rollout's own workloadRef, to which
                  only the namespace is added.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1.
                    type: string
                  kind:
                    description: Kind is the workload's kind, such as StatefulSet.
                    type: string
                  name:
                    description: Name is the workload's name.
                    type: string
                  namespace:
                    description: 'Namespace may only repeat that of the Rollout: a
                      resource plugin refuses a workload in any other.'
                    type: string
                type: object
            type: object
          status:
            description: Status is what is added to the Rollout's status.
            properties:
              blueGreen:
                description: BlueGreen is what is added to the status of a blue-green
                  update.
                properties:
                  resourcePluginStatus:
                    description: ResourcePluginStatus has one entry for each step
                      that has moved the workload during this update.
                    items:
                      description: 'ResourceStatus is an entry of a Rollout''s resourcePluginStatus:
                        one step that moved the workload.'
                      properties:
                        finishedAt:
                          description: FinishedAt is when the move ended.
                          format: date-time
                          type: string
                        index:
                          description: Index is the step's, counted from 0. A move
                            outside the steps has the index after the last.
                          format: int32
                          type: integer
                        message:
                          description: Message is what the plugin last said about
                            the move.
                          type: string
                        name:
                          description: Name is the plugin's name.
                          type: string
                        phase:
                          description: 'Phase says how far the move got: Running,
                            Successful, Failed or Error.'
                          type: string
                        startedAt:
                          description: StartedAt is when the move began.
                          format: date-time
                          type: string
                        status:
                          description: Status is the plugin's own state. Only the
                            last entry has it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              canary:
                description: Canary is what is added to the status of a canary update.
                properties:
                  resourcePluginStatus:
                    description: ResourcePluginStatus has one entry for each step
                      that has moved the workload during this update.
                    items:
                      description: 'ResourceStatus is an entry of a Rollout''s resourcePluginStatus:
                        one step that moved the workload.'
                      properties:
                        finishedAt:
                          description: FinishedAt is when the move ended.
                          format: date-time
                          type: string
                        index:
                          description: Index is the step's, counted from 0. A move
                            outside the steps has the index after the last.
                          format: int32
                          type: integer
                        message:
                          description: Message is what the plugin last said about
                            the move.
                          type: string
                        name:
                          description: Name is the plugin's name.
                          type: string
                        phase:
                          description: 'Phase says how far the move got: Running,
                            Successful, Failed or Error.'
                          type: string
                        startedAt:
                          description: StartedAt is when the move began.
                          format: date-time
                          type: string
                        status:
                          description: Status is the plugin's own state. Only the
                            last entry has it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              resourcePlugin:
                description: ResourcePlugin is what the controller remembers about
                  a Rollout that has a resource plugin.
                properties:
                  abortedTemplate:
                    description: |-
                      AbortedTemplate is written by the CLI along with status.abort. It is the fingerprint of the pod template that
                      the user meant, and is cleared once the controller has taken the abort in.
                    type: string
                  desiredReplicas:
                    description: DesiredReplicas is how many units (pods, or groups
                      of pods) the workload should have.
                    format: int32
                    type: integer
                  keptUnits:
                    description: KeptUnits is how many units had been moved when the
                      steps were edited. No step of this update has fewer.
                    format: int32
                    type: integer
                  lastValidConfig:
                    description: LastValidConfig is spec.resourcePlugin.config as
                      it was at the same time.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lastValidStrategy:
                    description: |-
                      LastValidStrategy is the last spec.strategy that passed every check. While the Rollout is invalid, an abort
                      and the repair of traffic follow this one.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  remaining:
                    description: |-
                      Remaining is the fewest units that have been out of place while working toward the target. Only a new low
                      is progress, so a pod that keeps crashing and recovering does not put off the deadline.
                    format: int32
                    type: integer
                  revisions:
                    description: Revisions are the ones seen lately, in the order
                      they first appeared.
                    items:
                      description: Revision is one version of the workload's template.
                      properties:
                        hash:
                          description: Hash identifies the template.
                          type: string
                        number:
                          description: Number is what the annotation rollout.argoproj.io/revision
                            was when this revision was last the current one.
                          format: int64
                          type: integer
                        wasStable:
                          description: WasStable is true if an update to this revision
                            has ever been completed.
                          type: boolean
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  stage:
                    description: 'Stage is how far a blue-green update has come: empty
                      during the preview, then Promoting, Switched and Replacing.'
                    type: string
                  stageSince:
                    description: StageSince is when the update reached its stage.
                    format: date-time
                    type: string
                  target:
                    description: Target identifies what the update is working toward.
                      When it changes, the progress deadline starts again.
                    type: string
                  traffic:
                    description: Traffic is where requests go.
                    properties:
                      drainingSince:
                        description: DrainingSince is when the traffic left a group
                          that is still listed as serving.
                        format: date-time
                        type: string
                      groups:
                        description: Groups are those that have traffic or may get
                          it. They let traffic be moved while the plugin gives no
                          report.
                        items:
                          description: Group is the pods on one revision.
                          properties:
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels tell the group's pods from the workload's
                                others.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the plugin's name for the group.
                              type: string
                            revision:
                              description: Revision is the hash of the pods' revision.
                              type: string
                            temporary:
                              description: Temporary is true for the preview of a
                                side-by-side blue-green update.
                              type: boolean
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      main:
                        description: Main is the group of pods behind the stable or
                          active Service.
                        type: string
                      routeSteps:
                        description: RouteSteps are the indexes of the header and
                          mirror steps in force.
                        items:
                          format: int32
                          type: integer
                        type: array
                      serving:
                        description: Serving are the groups that have traffic or lost
                          it too recently to be emptied.
                        items:
                          type: string
                        type: array
                      trial:
                        description: Trial is the group of pods behind the canary
                          or preview Service.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  warned:
                    description: Warned identifies the warnings that have had their
                      event.
                    items:
                      type: string
                    type: array
                  workloadName:
                    description: WorkloadName is its name, which stays the same if
                      it is created again.
                    type: string
                  workloadUID:
                    description: WorkloadUID identifies the adopted workload.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        type: object
    served: true
    storage: true
