objects:
- apiVersion: argoproj.io/v1alpha1
  kind: RolloutPlugin
  metadata:
    creationTimestamp: "2026-12-26T09:20:10Z"
    generation: 1
    name: db
    namespace: t003-recordobjects-format-1-rollout
    resourceVersion: "714"
    uid: a8bd0822-827c-4ffc-856c-1eb5f3bd6d4b
  spec:
    plugin:
      name: statefulset-plugin
    strategy:
      canary:
        steps:
        - setWeight: 50
        - pause: {}
    workloadRef:
      apiVersion: apps/v1
      kind: StatefulSet
      name: db
  status:
    availableReplicas: 2
    currentStepIndex: 1
    message: CanaryPauseStep
    observedGeneration: 1
    phase: Paused
    readyReplicas: 2
    replicas: 2
    stableRevision: 7c4d96768
    updatedReplicas: 1
    updatedRevision: 687bf6b489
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
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: RolloutPlugin
      name: db
      uid: a8bd0822-827c-4ffc-856c-1eb5f3bd6d4b
    resourceVersion: "709"
    uid: d56ea011-3ba2-45d8-8df9-5a5296f42253
  spec:
    resourcePlugin:
      name: statefulset-plugin
      workloadRef:
        apiVersion: apps/v1
        kind: StatefulSet
        name: db
    strategy:
      canary:
        steps:
        - setWeight: 50
        - pause: {}
  status:
    HPAReplicas: 2
    availableReplicas: 2
    blueGreen: {}
    canary:
      resourcePluginStatus:
      - finishedAt: "2026-12-26T09:20:14Z"
        index: 0
        name: statefulset-plugin
        phase: Successful
        startedAt: "2026-12-26T09:20:12Z"
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:11Z"
      lastUpdateTime: "2026-12-26T09:20:11Z"
      message: Rollout has minimum availability
      reason: AvailableReason
      status: "True"
      type: Available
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
    - lastTransitionTime: "2026-12-26T09:20:14Z"
      lastUpdateTime: "2026-12-26T09:20:14Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: Unknown
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:14Z"
      lastUpdateTime: "2026-12-26T09:20:14Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: "True"
      type: Paused
    controllerPause: true
    currentPodHash: 687bf6b489
    currentStepHash: 757f5f97b
    currentStepIndex: 1
    message: CanaryPauseStep
    observedGeneration: "1"
    pauseConditions:
    - reason: CanaryPauseStep
      startTime: "2026-12-26T09:20:14Z"
    phase: Paused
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
      target: 687bf6b489/1
      workloadUID: c3fb193a-5d9b-4575-945c-344f764f6e70
    selector: app=db
    stableRS: 7c4d96768
    updatedReplicas: 1
    workloadObservedGeneration: "4"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/opened: '{"partition":1,"template":"w2a5yvhusxrw"}'
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 4
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t003-recordobjects-format-1-rollout
    resourceVersion: "713"
    uid: c3fb193a-5d9b-4575-945c-344f764f6e70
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
    currentRevision: db-7c4d96768
    observedGeneration: 4
    readyReplicas: 2
    replicas: 2
    updateRevision: db-687bf6b489
    updatedReplicas: 1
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
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: c3fb193a-5d9b-4575-945c-344f764f6e70
    resourceVersion: "578"
    uid: a76c0572-2fca-4f60-8caf-b51466df74e4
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
    creationTimestamp: "2026-12-26T09:20:08Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7c4d96768
    name: db-7c4d96768
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: c3fb193a-5d9b-4575-945c-344f764f6e70
    resourceVersion: "300"
    uid: 8bdc2c52-9f17-4cfe-b8d8-168345d51485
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
      resourceplugin.argoproj.io/owner: d56ea011-3ba2-45d8-8df9-5a5296f42253
    name: db-7c4d96768-saved-lrmga26hsn0u
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: d56ea011-3ba2-45d8-8df9-5a5296f42253
    resourceVersion: "608"
    uid: 092e5437-b15e-4fd2-a083-039795d60d08
  revision: 1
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
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: c3fb193a-5d9b-4575-945c-344f764f6e70
    resourceVersion: "555"
    uid: 6101d586-8818-46cd-bfb3-3b3fc0217abb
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
        name: kube-api-access-pg6w8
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
    - name: kube-api-access-pg6w8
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
      lastTransitionTime: "2026-12-26T09:20:08Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:08Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:08Z"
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
          startedAt: "2026-12-26T09:20:08Z"
    phase: Running
    podIP: 10.128.0.5
    podIPs:
    - ip: 10.128.0.5
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:13Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-687bf6b489
      rollouts-pod-template-hash: 687bf6b489
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t003-recordobjects-format-1-rollout
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: c3fb193a-5d9b-4575-945c-344f764f6e70
    resourceVersion: "705"
    uid: 348833b2-90d2-46c2-8fbe-4c0344f2ec4d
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
        name: kube-api-access-7dxx4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: node-4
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
    - name: kube-api-access-7dxx4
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
      lastTransitionTime: "2026-12-26T09:20:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:14Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:14Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:14Z"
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
          startedAt: "2026-12-26T09:20:14Z"
    phase: Running
    podIP: 10.128.0.24
    podIPs:
    - ip: 10.128.0.24
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:13Z"
recordedAt: "2026-12-26T09:20:17Z"
