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
                    description: |-
                      Config holds the plugin's own settings. Both built-in plugins take onAbort, disruptionBudgets, steadySeconds,
                      allowOwned, blueGreen, restore, preflight and prePull. The reference manual lists the values, and the other keys.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: |-
                      Name is statefulset or daemonset (also with "-plugin"), or the <org>/<name> of a plugin that is listed under
                      resourcePlugins in the argo-rollouts-config ConfigMap.
                    maxLength: 253
                    minLength: 1
                    type: string
                  settle:
                    description: |-
                      Settle is how long an update of workloadRefs waits after a template has changed, so that templates which change
                      within this time of each other are released together. The default is 5s.
                    maxLength: 32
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
                  workloadRefs:
                    description: 'WorkloadRefs, in place of workloadRef, are several
                      workloads to update as one: in this order, and never two at
                      once.'
                    items:
                      description: WorkloadRef names a workload in a Rollout.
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
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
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
                  application:
                    description: Application is where the handover, the checks and
                      the actions of spec.resourcePlugin.application stand.
                    properties:
                      delay:
                        description: Delay is how long the next pod has been kept
                          waiting.
                        properties:
                          course:
                            description: Course identifies the update, and whether
                              it is aborted.
                            type: string
                          handoverSince:
                            description: HandoverSince is when that pod's handover
                              began.
                            format: date-time
                            type: string
                          since:
                            description: Since is when the plugin first asked for
                              a pod.
                            format: date-time
                            type: string
                          timedOut:
                            description: TimedOut names the calls that are not waited
                              for any longer.
                            items:
                              type: string
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      lastValid:
                        description: LastValid is the block as it last passed every
                          check. An abort follows it while the Rollout is invalid.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      revertAbortedAt:
                        description: |-
                          RevertAbortedAt is set while the pods go back to a reverted template, if the update that moved them was aborted,
                          before or after the revert. The timeouts of an abort then apply.
                        format: date-time
                        type: string
                      roles:
                        description: Roles are the pods' roles during an update.
                        properties:
                          leaders:
                            description: Leaders are the pods that lead.
                            items:
                              type: string
                            type: array
                          unknown:
                            description: Unknown are the ready pods whose role could
                              not be read.
                            items:
                              type: string
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      turns:
                        description: Turns are the pods that are being taken. Each
                          action is recorded here before it is sent.
                        items:
                          description: Turn is the taking of one healthy pod, from
                            its handover to its last action.
                          properties:
                            action:
                              description: Action names the action of Before or After
                                that is being sent.
                              type: string
                            node:
                              description: Node is where the pod ran, which is where
                                a daemon pod's replacement is.
                              type: string
                            ownerUID:
                              description: OwnerUID identifies the pod's controller,
                                whose pods can then be found without the plugin.
                              type: string
                            pod:
                              description: Pod is the pod's name.
                              type: string
                            revision:
                              description: Revision is the one that the pod is to
                                come back on.
                              type: string
                            since:
                              description: Since is when the turn reached this stage
                                or action.
                              format: date-time
                              type: string
                            stage:
                              description: Stage is Handover, Before, Taking or After.
                              type: string
                            successor:
                              description: Successor is the pod that the handover
                                names.
                              type: string
                            uid:
                              description: UID tells the pod from a later one of the
                                same name.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
                  layout:
                    description: Layout is what a third party's plugin has said about
                      its workload's templates and pods, for the CLI.
                    properties:
                      podSelector:
                        description: PodSelector selects every pod of every unit,
                          in label selector syntax.
                        type: string
                      revisionLabel:
                        description: |-
                          RevisionLabel has a pod's revision as its value. An earlier revision's templates are read from a
                          ControllerRevision that the workload controls, and that has this label or is named after the revision.
                        type: string
                      templates:
                        description: |-
                          Templates are JSON pointers to the workload's pod templates, such as /spec/template. One may lead nowhere, for a
                          template that is optional.
                        items:
                          type: string
                        type: array
                      unitLabel:
                        description: UnitLabel has the same value on the pods of one
                          unit. If it is empty, each pod is a unit.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  members:
                    description: Members are the adopted workloads of spec.resourcePlugin.workloadRefs,
                      in the order that is in force.
                    items:
                      description: |-
                        MemberStatus is one workload of spec.resourcePlugin.workloadRefs. Its revisions are the workload's own, whereas
                        status.stableRS and status.currentPodHash each name a revision of the whole list.
                      properties:
                        abortedRevision:
                          description: AbortedRevision is set during an abort, which
                            lasts while any member's template asks for its aborted
                            revision.
                          type: string
                        availableReplicas:
                          description: AvailableReplicas is how many units are available,
                            on any revision.
                          format: int32
                          type: integer
                        desiredReplicas:
                          description: DesiredReplicas is how many units the workload
                            should have.
                          format: int32
                          type: integer
                        keptUnits:
                          description: KeptUnits is how many units were on the new
                            revision when the steps last started over. No step has
                            fewer.
                          format: int32
                          type: integer
                        layout:
                          description: Layout is what a third party's plugin has said
                            about the workload's templates and pods, for the CLI.
                          properties:
                            podSelector:
                              description: PodSelector selects every pod of every
                                unit, in label selector syntax.
                              type: string
                            revisionLabel:
                              description: |-
                                RevisionLabel has a pod's revision as its value. An earlier revision's templates are read from a
                                ControllerRevision that the workload controls, and that has this label or is named after the revision.
                              type: string
                            templates:
                              description: |-
                                Templates are JSON pointers to the workload's pod templates, such as /spec/template. One may lead nowhere, for a
                                template that is optional.
                              items:
                                type: string
                              type: array
                            unitLabel:
                              description: UnitLabel has the same value on the pods
                                of one unit. If it is empty, each pod is a unit.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the workload's.
                          type: string
                        newRevision:
                          description: NewRevision is the one that the workload's
                            template asks for.
                          type: string
                        observedGeneration:
                          description: ObservedGeneration is the workload's generation
                            that NewRevision was read from.
                          format: int64
                          type: integer
                        selector:
                          description: Selector selects the workload's units, in label
                            selector syntax.
                          type: string
                        stableRevision:
                          description: StableRevision is the one that an abort goes
                            back to. It advances only when the whole update is promoted.
                          type: string
                        uid:
                          description: UID identifies the workload.
                          type: string
                        updatedReplicas:
                          description: UpdatedReplicas is how many units are on the
                            new revision.
                          format: int32
                          type: integer
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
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
                        members:
                          additionalProperties:
                            type: string
                          description: Members has each workload's own revision, by
                            its name, if this is a revision of a list of workloads.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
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
                  settlingSince:
                    description: SettlingSince is when a member's template last changed,
                      until spec.resourcePlugin.settle has passed.
                    format: date-time
                    type: string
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
                      awaitedTargets:
                        description: AwaitedTargets says which AWS target group still
                          lacks pods of the main group, if one does.
                        type: string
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
