objects:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"statefulset","apiVersion":"apps/v1","kind":"StatefulSet","name":"db"}'
      rollout.argoproj.io/revision: "2"
    creationTimestamp: "2026-12-26T09:20:10Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 1
    name: db
    namespace: t007-recordobjects-format-1-aborted
    resourceVersion: "1072"
    uid: e26195b2-f9f9-4e1f-b32b-59dca830acbf
  spec:
    resourcePlugin:
      name: statefulset
      workloadRef:
        apiVersion: apps/v1
        kind: StatefulSet
        name: db
    strategy:
      canary:
        steps:
        - setWeight: 100
        - pause: {}
  status:
    HPAReplicas: 2
    abort: true
    abortedAt: "2026-12-26T09:20:16Z"
    availableReplicas: 2
    blueGreen: {}
    canary:
      resourcePluginStatus:
      - finishedAt: "2026-12-26T09:20:15Z"
        index: 0
        name: statefulset
        phase: Successful
        startedAt: "2026-12-26T09:20:12Z"
      - finishedAt: "2026-12-26T09:20:19Z"
        index: 2
        name: statefulset
        phase: Successful
        startedAt: "2026-12-26T09:20:16Z"
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:12Z"
      lastUpdateTime: "2026-12-26T09:20:12Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "False"
      type: Completed
    - lastTransitionTime: "2026-12-26T09:20:12Z"
      lastUpdateTime: "2026-12-26T09:20:12Z"
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: "False"
      type: Healthy
    - lastTransitionTime: "2026-12-26T09:20:16Z"
      lastUpdateTime: "2026-12-26T09:20:16Z"
      message: Rollout aborted update to revision 2
      reason: RolloutAborted
      status: "False"
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:16Z"
      lastUpdateTime: "2026-12-26T09:20:16Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: "False"
      type: Paused
    - lastTransitionTime: "2026-12-26T09:20:19Z"
      lastUpdateTime: "2026-12-26T09:20:19Z"
      message: Rollout has minimum availability
      reason: AvailableReason
      status: "True"
      type: Available
    currentPodHash: 687bf6b489
    currentStepHash: b7b9ddbd8
    currentStepIndex: 0
    message: 'RolloutAborted: Rollout aborted update to revision 2'
    observedGeneration: "1"
    phase: Degraded
    readyReplicas: 2
    replicas: 2
    resourcePlugin:
      desiredReplicas: 2
      revisions:
      - hash: 7c4d96768
        number: 1
        wasStable: true
      - hash: 687bf6b489
        number: 2
      target: 687bf6b489/0
      workloadUID: 021a8ba0-7e47-4753-a0df-45649b247715
    selector: app=db
    stableRS: 7c4d96768
    workloadObservedGeneration: "6"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 6
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t007-recordobjects-format-1-aborted
    resourceVersion: "1074"
    uid: 021a8ba0-7e47-4753-a0df-45649b247715
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 2
    revisionHistoryLimit: 0
    selector:
      matchLabels:
        app: db
    serviceName: db-headless
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - image: app:v2
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        partition: 1073741824
      type: RollingUpdate
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: db-7c4d96768
    observedGeneration: 6
    readyReplicas: 2
    replicas: 2
    updateRevision: db-687bf6b489
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - image: app:v2
            imagePullPolicy: IfNotPresent
            name: app
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:12Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 687bf6b489
    name: db-687bf6b489
    namespace: t007-recordobjects-format-1-aborted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 021a8ba0-7e47-4753-a0df-45649b247715
    resourceVersion: "577"
    uid: c2e2e205-fad3-4eae-ae5c-48fbdca68070
  revision: 2
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - image: app:v1
            imagePullPolicy: IfNotPresent
            name: app
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-26T09:20:17Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7c4d96768
    name: db-7c4d96768
    namespace: t007-recordobjects-format-1-aborted
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: db
      uid: 021a8ba0-7e47-4753-a0df-45649b247715
    resourceVersion: "861"
    uid: d41d1016-61c8-412a-9a47-80338d0a31c8
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - image: app:v1
            imagePullPolicy: IfNotPresent
            name: app
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-metadata: '{"name":"db-7c4d96768","labels":{"app":"db","controller.kubernetes.io/hash":"7c4d96768"}}'
      resourceplugin.argoproj.io/revision: 7c4d96768
    creationTimestamp: "2026-12-26T09:20:12Z"
    labels:
      resourceplugin.argoproj.io/owner: e26195b2-f9f9-4e1f-b32b-59dca830acbf
    name: db-7c4d96768-saved-1cjv17k59fsc1
    namespace: t007-recordobjects-format-1-aborted
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: e26195b2-f9f9-4e1f-b32b-59dca830acbf
    resourceVersion: "606"
    uid: f89e089d-955e-4702-9e87-2a810032a54a
  revision: 1
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:19Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t007-recordobjects-format-1-aborted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 021a8ba0-7e47-4753-a0df-45649b247715
    resourceVersion: "1069"
    uid: 0f32240d-d8e2-4aa1-9641-73cd39532f7e
  spec:
    containers:
    - image: app:v1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-kslsh
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: node-5
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db-headless
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-kslsh
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:19Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:19Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:19Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:19Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:v1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-26T09:20:19Z"
    phase: Running
    podIP: 10.128.0.38
    podIPs:
    - ip: 10.128.0.38
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:19Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:18Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t007-recordobjects-format-1-aborted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 021a8ba0-7e47-4753-a0df-45649b247715
    resourceVersion: "993"
    uid: 66236419-ae14-4a10-964d-8e9deac0732a
  spec:
    containers:
    - image: app:v1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-8fz2t
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db-headless
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-8fz2t
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:v1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-26T09:20:18Z"
    phase: Running
    podIP: 10.128.0.35
    podIPs:
    - ip: 10.128.0.35
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:18Z"
recordedAt: "2026-12-26T09:20:21Z"
