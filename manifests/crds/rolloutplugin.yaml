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
                  application:
                    description: Application has leaders go last and hand over, and
                      has checks hold between pods.
                    properties:
                      after:
                        description: After are sent, in order, to the pod that has
                          taken its place, or to the same pod if it was not taken
                          after all.
                        items:
                          description: Action is a call that is repeated until it
                            succeeds. It may be sent again after that, so it must
                            be safe to repeat.
                          properties:
                            analysis:
                              description: Analysis starts an AnalysisRun, which must
                                end as Successful.
                              properties:
                                args:
                                  description: Args are further arguments.
                                  items:
                                    description: Argument is an argument of an AnalysisTemplate.
                                    properties:
                                      name:
                                        description: Name is one that the template
                                          declares.
                                        type: string
                                      value:
                                        description: Value may use the name and address
                                          of pod and successor.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                clusterScope:
                                  description: ClusterScope says that it is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: TemplateName names the AnalysisTemplate.
                                  type: string
                              type: object
                            condition:
                              description: Condition is an expression over "result",
                                as in an AnalysisTemplate. Without one, any 2xx or
                                tcp reply will do.
                              type: string
                            http:
                              description: HTTP sends a request to the pod. The result
                                is the reply's JSON, or else its text.
                              properties:
                                headers:
                                  additionalProperties:
                                    type: string
                                  description: Headers may have templates in their
                                    values.
                                  type: object
                                json:
                                  description: JSON is the body. Its strings may have
                                    templates.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                method:
                                  description: Method is GET by default, or POST if
                                    there is a body.
                                  type: string
                                path:
                                  description: Path starts with "/", and may have
                                    a query and templates.
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                              type: object
                            name:
                              description: Name is shown while the action has not
                                succeeded.
                              type: string
                            tcp:
                              description: TCP sends text to the pod. The result is
                                the reply's text.
                              properties:
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                                send:
                                  description: Send is the text, with its line ends.
                                    It may have templates.
                                  type: string
                              type: object
                            timeout:
                              description: Timeout is the longest that this may delay
                                a pod during an abort, such as 90s. The default is
                                5m.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      before:
                        description: Before are sent to a healthy pod, in order, before
                          it is taken.
                        items:
                          description: Action is a call that is repeated until it
                            succeeds. It may be sent again after that, so it must
                            be safe to repeat.
                          properties:
                            analysis:
                              description: Analysis starts an AnalysisRun, which must
                                end as Successful.
                              properties:
                                args:
                                  description: Args are further arguments.
                                  items:
                                    description: Argument is an argument of an AnalysisTemplate.
                                    properties:
                                      name:
                                        description: Name is one that the template
                                          declares.
                                        type: string
                                      value:
                                        description: Value may use the name and address
                                          of pod and successor.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                clusterScope:
                                  description: ClusterScope says that it is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: TemplateName names the AnalysisTemplate.
                                  type: string
                              type: object
                            condition:
                              description: Condition is an expression over "result",
                                as in an AnalysisTemplate. Without one, any 2xx or
                                tcp reply will do.
                              type: string
                            http:
                              description: HTTP sends a request to the pod. The result
                                is the reply's JSON, or else its text.
                              properties:
                                headers:
                                  additionalProperties:
                                    type: string
                                  description: Headers may have templates in their
                                    values.
                                  type: object
                                json:
                                  description: JSON is the body. Its strings may have
                                    templates.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                method:
                                  description: Method is GET by default, or POST if
                                    there is a body.
                                  type: string
                                path:
                                  description: Path starts with "/", and may have
                                    a query and templates.
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                              type: object
                            name:
                              description: Name is shown while the action has not
                                succeeded.
                              type: string
                            tcp:
                              description: TCP sends text to the pod. The result is
                                the reply's text.
                              properties:
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                                send:
                                  description: Send is the text, with its line ends.
                                    It may have templates.
                                  type: string
                              type: object
                            timeout:
                              description: Timeout is the longest that this may delay
                                a pod during an abort, such as 90s. The default is
                                5m.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      checks:
                        description: Checks must hold on every other pod before a
                          healthy pod is taken, and on all pods before a step ends.
                        items:
                          description: Check is a probe that must pass between pods.
                          properties:
                            analysis:
                              description: Analysis starts an AnalysisRun, which must
                                end as Successful.
                              properties:
                                args:
                                  description: Args are further arguments.
                                  items:
                                    description: Argument is an argument of an AnalysisTemplate.
                                    properties:
                                      name:
                                        description: Name is one that the template
                                          declares.
                                        type: string
                                      value:
                                        description: Value may use the name and address
                                          of pod and successor.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                clusterScope:
                                  description: ClusterScope says that it is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: TemplateName names the AnalysisTemplate.
                                  type: string
                              type: object
                            condition:
                              description: Condition is an expression over "result",
                                as in an AnalysisTemplate. Without one, any 2xx or
                                tcp reply will do.
                              type: string
                            for:
                              description: For is how long the check must have held,
                                such as 10s.
                              type: string
                            http:
                              description: HTTP sends a request to the pod. The result
                                is the reply's JSON, or else its text.
                              properties:
                                headers:
                                  additionalProperties:
                                    type: string
                                  description: Headers may have templates in their
                                    values.
                                  type: object
                                json:
                                  description: JSON is the body. Its strings may have
                                    templates.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                method:
                                  description: Method is GET by default, or POST if
                                    there is a body.
                                  type: string
                                path:
                                  description: Path starts with "/", and may have
                                    a query and templates.
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                              type: object
                            name:
                              description: Name is shown while the check does not
                                hold.
                              type: string
                            pods:
                              description: Pods is all (the default), followers, leaders,
                                or once, which asks one pod on behalf of all.
                              type: string
                            tcp:
                              description: TCP sends text to the pod. The result is
                                the reply's text.
                              properties:
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is the number or name of a port
                                    that the pod declares.
                                  x-kubernetes-int-or-string: true
                                send:
                                  description: Send is the text, with its line ends.
                                    It may have templates.
                                  type: string
                              type: object
                            timeout:
                              description: Timeout is the longest that this may delay
                                a pod during an abort, such as 90s. The default is
                                5m.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      connection:
                        description: Connection has what all http and tcp calls share.
                        properties:
                          basicAuth:
                            description: BasicAuth is added to every http call.
                            properties:
                              password:
                                description: Password is a template, such as {{secret.password}}.
                                type: string
                              username:
                                description: Username is a name or a template, such
                                  as {{secret.username}}.
                                type: string
                            type: object
                          headers:
                            additionalProperties:
                              type: string
                            description: Headers are added to every http call.
                            type: object
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is for each call that names none. A
                              preset sets it to its program's usual port.
                            x-kubernetes-int-or-string: true
                          secretName:
                            description: |-
                              SecretName names a Secret in the same namespace, which must have the label
                              resourceplugin.argoproj.io/application-secret: "true". Its keys can be used as {{secret.<key>}}.
                            type: string
                          sendFirst:
                            description: SendFirst goes before the text of every tcp
                              call, as in "AUTH {{secret.password}}\r\n".
                            type: string
                          tls:
                            description: TLS encrypts the calls. It trusts the Secret's
                              ca.crt, and presents its tls.crt and tls.key if it has
                              them.
                            properties:
                              ports:
                                description: Ports limits TLS to the calls to these
                                  ports. The default is all of them.
                                items:
                                  format: int32
                                  type: integer
                                type: array
                              serverName:
                                description: ServerName is the name that the certificate
                                  must have. It may use {{pod.name}}. The default
                                  is the pod's address.
                                type: string
                            type: object
                        type: object
                      handover:
                        description: Handover is sent to a leader before it is taken.
                          The update then waits until that pod has lost the role.
                        properties:
                          analysis:
                            description: Analysis starts an AnalysisRun, which must
                              end as Successful.
                            properties:
                              args:
                                description: Args are further arguments.
                                items:
                                  description: Argument is an argument of an AnalysisTemplate.
                                  properties:
                                    name:
                                      description: Name is one that the template declares.
                                      type: string
                                    value:
                                      description: Value may use the name and address
                                        of pod and successor.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              clusterScope:
                                description: ClusterScope says that it is a ClusterAnalysisTemplate.
                                type: boolean
                              templateName:
                                description: TemplateName names the AnalysisTemplate.
                                type: string
                            type: object
                          condition:
                            description: Condition is an expression over "result",
                              as in an AnalysisTemplate. Without one, any 2xx or tcp
                              reply will do.
                            type: string
                          http:
                            description: HTTP sends a request to the pod. The result
                              is the reply's JSON, or else its text.
                            properties:
                              headers:
                                additionalProperties:
                                  type: string
                                description: Headers may have templates in their values.
                                type: object
                              json:
                                description: JSON is the body. Its strings may have
                                  templates.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              method:
                                description: Method is GET by default, or POST if
                                  there is a body.
                                type: string
                              path:
                                description: Path starts with "/", and may have a
                                  query and templates.
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is the number or name of a port
                                  that the pod declares.
                                x-kubernetes-int-or-string: true
                            type: object
                          onTimeout:
                            description: 'OnTimeout is what an update does if the
                              pod still leads after the timeout: wait (the default),
                              proceed or abort.'
                            type: string
                          tcp:
                            description: TCP sends text to the pod. The result is
                              the reply's text.
                            properties:
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is the number or name of a port
                                  that the pod declares.
                                x-kubernetes-int-or-string: true
                              send:
                                description: Send is the text, with its line ends.
                                  It may have templates.
                                type: string
                            type: object
                          timeout:
                            description: Timeout is the longest that this may delay
                              a pod during an abort, such as 90s. The default is 5m.
                            type: string
                        type: object
                      leader:
                        description: Leader tells leaders from followers. Leaders
                          are taken last.
                        properties:
                          analysis:
                            description: Analysis starts an AnalysisRun, which must
                              end as Successful.
                            properties:
                              args:
                                description: Args are further arguments.
                                items:
                                  description: Argument is an argument of an AnalysisTemplate.
                                  properties:
                                    name:
                                      description: Name is one that the template declares.
                                      type: string
                                    value:
                                      description: Value may use the name and address
                                        of pod and successor.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              clusterScope:
                                description: ClusterScope says that it is a ClusterAnalysisTemplate.
                                type: boolean
                              templateName:
                                description: TemplateName names the AnalysisTemplate.
                                type: string
                            type: object
                          condition:
                            description: Condition is an expression over "result",
                              as in an AnalysisTemplate. Without one, any 2xx or tcp
                              reply will do.
                            type: string
                          http:
                            description: HTTP sends a request to the pod. The result
                              is the reply's JSON, or else its text.
                            properties:
                              headers:
                                additionalProperties:
                                  type: string
                                description: Headers may have templates in their values.
                                type: object
                              json:
                                description: JSON is the body. Its strings may have
                                  templates.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              method:
                                description: Method is GET by default, or POST if
                                  there is a body.
                                type: string
                              path:
                                description: Path starts with "/", and may have a
                                  query and templates.
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is the number or name of a port
                                  that the pod declares.
                                x-kubernetes-int-or-string: true
                            type: object
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: MatchLabels are the labels that only a leader
                              has.
                            type: object
                          tcp:
                            description: TCP sends text to the pod. The result is
                              the reply's text.
                            properties:
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is the number or name of a port
                                  that the pod declares.
                                x-kubernetes-int-or-string: true
                              send:
                                description: Send is the text, with its line ends.
                                  It may have templates.
                                type: string
                            type: object
                          timeout:
                            description: Timeout is the longest that this may delay
                              a pod during an abort, such as 90s. The default is 5m.
                            type: string
                        type: object
                      preset:
                        description: |-
                          Preset is etcd, patroni or redis, and fills in the other fields. One that is given overrides the preset's.
                          Checks and actions are matched by name, and an empty list removes the preset's.
                        type: string
                    type: object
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
                  settle:
                    description: |-
                      Settle is how long an update of workloadRefs waits after a template has changed, so that templates which change
                      within this time of each other are released together. The default is 5s.
                    maxLength: 32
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
                description: WorkloadRef is the workload to update. Give either this
                  or workloadRefs.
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
              workloadRefs:
                description: 'WorkloadRefs are several workloads to update as one:
                  in this order, and never two at once.'
                items:
                  description: RolloutPluginWorkloadRef names a workload in a RolloutPlugin.
                    Unlike a WorkloadRef, it must be complete.
                  properties:
                    apiVersion:
                      description: APIVersion is the workload's group and version,
                        such as apps/v1.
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
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - plugin
            - strategy
            type: object
            x-kubernetes-validations:
            - message: give either workloadRef or workloadRefs
              rule: has(self.workloadRef) != has(self.workloadRefs)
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
              request:
                description: Request is written by a client, such as an action in
                  Argo CD. The controller passes it on to the Rollout and removes
                  it.
                properties:
                  action:
                    description: Action is what to do.
                    enum:
                    - abort
                    - pause
                    - promote-full
                    - restart
                    - resume
                    - retry
                    type: string
                  revision:
                    description: Revision is the updatedRevision that the user saw.
                      If it has changed, resume, retry and promote-full do nothing.
                    type: string
                  stepIndex:
                    description: StepIndex is the currentStepIndex that the user saw.
                      If it has changed, resume does nothing.
                    format: int32
                    type: integer
                required:
                - action
                type: object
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
