objects:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"statefulset","apiVersion":"apps/v1","kind":"StatefulSet","name":"db"}'
      rollout.argoproj.io/revision: "2"
    creationTimestamp: "2026-12-26T09:20:09Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 1
    name: db
    namespace: t008-recordobjects-format-1-paused
    resourceVersion: "655"
    uid: b1c0733a-954c-45ab-a750-24f0ffdaa9ca
  spec:
    resourcePlugin:
      name: statefulset
      workloadRef:
        apiVersion: apps/v1
        kind: StatefulSet
        name: db
    strategy:
      canary:
        canaryMetadata:
          labels:
            role: canary
        steps:
        - setWeight: 50
        - pause: {}
  status:
    HPAReplicas: 2
    availableReplicas: 2
    blueGreen: {}
    canary:
      resourcePluginStatus:
      - finishedAt: "2026-12-26T09:20:13Z"
        index: 0
        name: statefulset
        phase: Successful
        startedAt: "2026-12-26T09:20:11Z"
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:10Z"
      lastUpdateTime: "2026-12-26T09:20:10Z"
      message: Rollout has minimum availability
      reason: AvailableReason
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T09:20:11Z"
      lastUpdateTime: "2026-12-26T09:20:11Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "False"
      type: Completed
    - lastTransitionTime: "2026-12-26T09:20:11Z"
      lastUpdateTime: "2026-12-26T09:20:11Z"
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: "False"
      type: Healthy
    - lastTransitionTime: "2026-12-26T09:20:13Z"
      lastUpdateTime: "2026-12-26T09:20:13Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: Unknown
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:13Z"
      lastUpdateTime: "2026-12-26T09:20:13Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: "True"
      type: Paused
    controllerPause: true
    currentPodHash: 7979c955cc
    currentStepHash: 757f5f97b
    currentStepIndex: 1
    message: CanaryPauseStep
    observedGeneration: "1"
    pauseConditions:
    - reason: CanaryPauseStep
      startTime: "2026-12-26T09:20:13Z"
    phase: Paused
    readyReplicas: 2
    replicas: 2
    resourcePlugin:
      desiredReplicas: 2
      revisions:
      - hash: 568c57cd68
        number: 1
        wasStable: true
      - hash: 7979c955cc
        number: 2
      target: 7979c955cc/1
      workloadUID: 43a489cd-0b49-4997-9c89-ecd185981462
    selector: app=db
    stableRS: 568c57cd68
    updatedReplicas: 1
    workloadObservedGeneration: "4"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/opened: '{"partition":1,"template":"20n47alaql480"}'
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 4
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t008-recordobjects-format-1-paused
    resourceVersion: "664"
    uid: 43a489cd-0b49-4997-9c89-ecd185981462
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: db-headless
    template:
      metadata:
        labels:
          app: db
          role: member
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
        partition: 1
      type: RollingUpdate
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 1
    currentRevision: db-568c57cd68
    observedGeneration: 4
    readyReplicas: 2
    replicas: 2
    updateRevision: db-7979c955cc
    updatedReplicas: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
            role: member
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
    creationTimestamp: "2026-12-26T09:20:08Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 568c57cd68
      role: member
    name: db-568c57cd68
    namespace: t008-recordobjects-format-1-paused
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 43a489cd-0b49-4997-9c89-ecd185981462
    resourceVersion: "320"
    uid: cc3f754a-6372-41a9-8994-d3075cb18020
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
            role: member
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
      resourceplugin.argoproj.io/original-metadata: '{"name":"db-568c57cd68","labels":{"app":"db","controller.kubernetes.io/hash":"568c57cd68","role":"member"}}'
      resourceplugin.argoproj.io/revision: 568c57cd68
    creationTimestamp: "2026-12-26T09:20:11Z"
    labels:
      resourceplugin.argoproj.io/owner: b1c0733a-954c-45ab-a750-24f0ffdaa9ca
    name: db-568c57cd68-saved-xrjoi2j3igc6
    namespace: t008-recordobjects-format-1-paused
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: b1c0733a-954c-45ab-a750-24f0ffdaa9ca
    resourceVersion: "550"
    uid: a843c873-f936-41c2-977b-24d24ec7d6a0
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
            role: member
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
    creationTimestamp: "2026-12-26T09:20:10Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7979c955cc
      role: member
    name: db-7979c955cc
    namespace: t008-recordobjects-format-1-paused
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 43a489cd-0b49-4997-9c89-ecd185981462
    resourceVersion: "493"
    uid: 20e8af34-7eca-4559-b33c-638a5b61ea2d
  revision: 2
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:08Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-568c57cd68
      role: member
      rollouts-pod-template-hash: 568c57cd68
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t008-recordobjects-format-1-paused
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 43a489cd-0b49-4997-9c89-ecd185981462
    resourceVersion: "511"
    uid: 6bbade13-594f-4364-b94c-34faadfe27d2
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
        name: kube-api-access-qq2d7
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: node-3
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
    - name: kube-api-access-qq2d7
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
      lastTransitionTime: "2026-12-26T09:20:08Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:09Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:09Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:09Z"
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
          startedAt: "2026-12-26T09:20:09Z"
    phase: Running
    podIP: 10.128.0.10
    podIPs:
    - ip: 10.128.0.10
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"role":"member","rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:12Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-7979c955cc
      role: canary
      rollouts-pod-template-hash: 7979c955cc
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t008-recordobjects-format-1-paused
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 43a489cd-0b49-4997-9c89-ecd185981462
    resourceVersion: "648"
    uid: d0e8a8fa-36a3-4df9-b112-a5f0b5c73d12
  spec:
    containers:
    - image: app:v2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4tbpx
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
    - name: kube-api-access-4tbpx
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
      lastTransitionTime: "2026-12-26T09:20:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:13Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:13Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:v2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-26T09:20:13Z"
    phase: Running
    podIP: 10.128.0.21
    podIPs:
    - ip: 10.128.0.21
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:12Z"
recordedAt: "2026-12-26T09:20:16Z"
