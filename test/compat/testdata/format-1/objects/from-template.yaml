objects:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"statefulset","name":"db","fromTemplate":true}'
      rollout.argoproj.io/revision: "2"
    creationTimestamp: "2026-12-26T09:20:08Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 2
    name: db
    namespace: t009-recordobjects-format-1-from-te
    resourceVersion: "667"
    uid: 25615bd0-d5b9-44b8-82de-334a4cf60244
  spec:
    replicas: 2
    resourcePlugin:
      name: statefulset
    selector:
      matchLabels:
        app: db
    strategy:
      canary:
        steps:
        - setWeight: 50
        - pause: {}
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - image: app:v2
          name: app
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
    currentPodHash: 687bf6b489
    currentStepHash: 757f5f97b
    currentStepIndex: 1
    message: CanaryPauseStep
    observedGeneration: "2"
    pauseConditions:
    - reason: CanaryPauseStep
      startTime: "2026-12-26T09:20:13Z"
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
      workloadUID: 2bb3d75b-6638-4900-867d-206eb40b0adf
    selector: app=db
    stableRS: 7c4d96768
    updatedReplicas: 1
    workloadObservedGeneration: "3"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/opened: '{"partition":1,"template":"w2a5yvhusxrw"}'
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate"}'
      resourceplugin.argoproj.io/rollout: db
      resourceplugin.argoproj.io/template-hash: w2a5yvhusxrw-194aahs51cvau
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 3
    labels:
      app: db
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: 25615bd0-d5b9-44b8-82de-334a4cf60244
    resourceVersion: "677"
    uid: 2bb3d75b-6638-4900-867d-206eb40b0adf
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
    serviceName: ""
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
    observedGeneration: 3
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
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate"}'
      resourceplugin.argoproj.io/rollout: db
      resourceplugin.argoproj.io/template-hash: w2a5yvhusxrw-194aahs51cvau
    creationTimestamp: "2026-12-26T09:20:10Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 687bf6b489
    name: db-687bf6b489
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 2bb3d75b-6638-4900-867d-206eb40b0adf
    resourceVersion: "509"
    uid: 44df7410-f60b-4ae8-b4f2-893ce04c73f1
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
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate"}'
      resourceplugin.argoproj.io/rollout: db
      resourceplugin.argoproj.io/template-hash: 2x4xtytb6i2on-2djcsmmw5pez7
    creationTimestamp: "2026-12-26T09:20:08Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7c4d96768
    name: db-7c4d96768
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 2bb3d75b-6638-4900-867d-206eb40b0adf
    resourceVersion: "362"
    uid: 0222f348-9ea3-4941-934a-028cba7de484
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
    creationTimestamp: "2026-12-26T09:20:11Z"
    labels:
      resourceplugin.argoproj.io/owner: 25615bd0-d5b9-44b8-82de-334a4cf60244
    name: db-7c4d96768-saved-g4d39ni9yz8v
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: 25615bd0-d5b9-44b8-82de-334a4cf60244
    resourceVersion: "558"
    uid: 74896080-0754-4351-b005-51c749057dfb
  revision: 1
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:09Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 2bb3d75b-6638-4900-867d-206eb40b0adf
    resourceVersion: "425"
    uid: c1a20621-f384-48b8-b55e-4a6bd40a7f35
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
        name: kube-api-access-5pzmt
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: node-4
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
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
    - name: kube-api-access-5pzmt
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
      lastTransitionTime: "2026-12-26T09:20:09Z"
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
    podIP: 10.128.0.16
    podIPs:
    - ip: 10.128.0.16
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:09Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:12Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-687bf6b489
      rollouts-pod-template-hash: 687bf6b489
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t009-recordobjects-format-1-from-te
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 2bb3d75b-6638-4900-867d-206eb40b0adf
    resourceVersion: "654"
    uid: 4c1fdfa9-b0b9-4d75-bf0b-5b3ef908add5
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
        name: kube-api-access-6fgmq
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: node-5
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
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
    - name: kube-api-access-6fgmq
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
    podIP: 10.128.0.22
    podIPs:
    - ip: 10.128.0.22
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:13Z"
recordedAt: "2026-12-26T09:20:16Z"
