objects:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"statefulset","apiVersion":"apps/v1","kind":"StatefulSet","name":"db"}'
      rollout.argoproj.io/revision: "2"
    creationTimestamp: "2026-12-26T09:20:16Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 1
    name: db
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "1016"
    uid: 72f92440-3b16-41d4-ba4b-d30238c6e218
  spec:
    resourcePlugin:
      config:
        blueGreen: sideBySide
      name: statefulset
      workloadRef:
        apiVersion: apps/v1
        kind: StatefulSet
        name: db
    strategy:
      blueGreen:
        activeService: active
        autoPromotionEnabled: false
        previewService: preview
        scaleDownDelaySeconds: 0
  status:
    HPAReplicas: 2
    availableReplicas: 4
    blueGreen:
      activeSelector: 7c4d96768
      previewSelector: 687bf6b489
      resourcePluginStatus:
      - finishedAt: "2026-12-26T09:20:18Z"
        index: 0
        name: statefulset
        phase: Successful
        startedAt: "2026-12-26T09:20:17Z"
    canary: {}
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:16Z"
      lastUpdateTime: "2026-12-26T09:20:16Z"
      message: Rollout has minimum availability
      reason: AvailableReason
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T09:20:17Z"
      lastUpdateTime: "2026-12-26T09:20:17Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "False"
      type: Completed
    - lastTransitionTime: "2026-12-26T09:20:17Z"
      lastUpdateTime: "2026-12-26T09:20:17Z"
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: "False"
      type: Healthy
    - lastTransitionTime: "2026-12-26T09:20:18Z"
      lastUpdateTime: "2026-12-26T09:20:18Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: Unknown
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:18Z"
      lastUpdateTime: "2026-12-26T09:20:18Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: "True"
      type: Paused
    controllerPause: true
    currentPodHash: 687bf6b489
    message: BlueGreenPause
    observedGeneration: "1"
    pauseConditions:
    - reason: BlueGreenPause
      startTime: "2026-12-26T09:20:18Z"
    phase: Paused
    readyReplicas: 4
    replicas: 4
    resourcePlugin:
      desiredReplicas: 2
      revisions:
      - hash: 7c4d96768
        number: 1
        wasStable: true
      - hash: 687bf6b489
        number: 2
      target: 687bf6b489/0
      traffic:
        main: 7c4d96768
        serving:
        - 7c4d96768
        - preview-687bf6b489
        trial: preview-687bf6b489
      workloadUID: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
    selector: app=db
    stableRS: 7c4d96768
    updatedReplicas: 2
    workloadObservedGeneration: "3"
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-selector: '{"controller-revision-hash":null}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:15Z"
    name: active
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "862"
    uid: 33694bb9-d4c0-4f74-8ef7-1bf7e6a52510
  spec:
    clusterIP: 10.96.165.135
    clusterIPs:
    - 10.96.165.135
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 80
    selector:
      app: db
      controller-revision-hash: db-7c4d96768
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-selector: '{"controller-revision-hash":null}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:15Z"
    name: preview
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "997"
    uid: f7e0344a-f964-4885-8cd6-c97817920cb1
  spec:
    clusterIP: 10.96.55.133
    clusterIPs:
    - 10.96.55.133
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 80
    selector:
      app: db
      controller-revision-hash: db-preview-5956f4754f
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:15Z"
    generation: 3
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "890"
    uid: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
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
        partition: 1073741824
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: db-7c4d96768
    observedGeneration: 3
    readyReplicas: 2
    replicas: 2
    updateRevision: db-687bf6b489
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/revision: 687bf6b489
    creationTimestamp: "2026-12-26T09:20:17Z"
    generation: 1
    labels:
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    name: db-preview
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: 72f92440-3b16-41d4-ba4b-d30238c6e218
    resourceVersion: "1012"
    uid: 77c2e7f4-e9e7-4669-96a2-05adcd3ba4fc
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
        resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    serviceName: db-headless
    template:
      metadata:
        labels:
          app: db
          resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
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
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: db-preview-5956f4754f
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updateRevision: db-preview-5956f4754f
    updatedReplicas: 2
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
    creationTimestamp: "2026-12-26T09:20:17Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 687bf6b489
    name: db-687bf6b489
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
    resourceVersion: "884"
    uid: 8578fce0-19fa-45c8-9d70-cd9b9ad8fcdd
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
    creationTimestamp: "2026-12-26T09:20:15Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7c4d96768
    name: db-7c4d96768
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
    resourceVersion: "798"
    uid: 50b89a56-ff9d-442f-8ca9-0b4acdaf3186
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
    creationTimestamp: "2026-12-26T09:20:17Z"
    labels:
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    name: db-7c4d96768-saved-35umckwz781hc
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: 72f92440-3b16-41d4-ba4b-d30238c6e218
    resourceVersion: "909"
    uid: 6c62a34b-fc47-4a93-aa5d-1f14ee0c2782
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
            resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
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
      resourceplugin.argoproj.io/revision: 687bf6b489
    creationTimestamp: "2026-12-26T09:20:17Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 5956f4754f
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    name: db-preview-5956f4754f
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db-preview
      uid: 77c2e7f4-e9e7-4669-96a2-05adcd3ba4fc
    resourceVersion: "925"
    uid: 368fa9d6-939b-4e20-b2c9-2fc43ccae179
  revision: 1
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T09:20:15Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    name: data-db-0
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "813"
    uid: 6a2a01df-938b-4b45-b1a1-76101a5b9864
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
    volumeName: pvc-6a2a01df-938b-4b45-b1a1-76101a5b9864
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T09:20:15Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    name: data-db-1
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "824"
    uid: 24ae1237-4ad9-4177-8781-1f8aa93da2e6
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
    volumeName: pvc-24ae1237-4ad9-4177-8781-1f8aa93da2e6
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T09:20:17Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    name: data-db-preview-0
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "954"
    uid: c6c7c242-f90e-4dc4-8490-2124244f55cd
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
    volumeName: pvc-c6c7c242-f90e-4dc4-8490-2124244f55cd
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T09:20:17Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
    name: data-db-preview-1
    namespace: t010-recordobjects-format-1-blue-gr
    resourceVersion: "986"
    uid: f74a4e9b-687b-472b-a8d9-7a15234258c2
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
    volumeName: pvc-f74a4e9b-687b-472b-a8d9-7a15234258c2
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:15Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
    resourceVersion: "853"
    uid: a9f697e1-20c9-4f19-91a7-e66c5022102b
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
        name: kube-api-access-gnn4j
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
    - name: data
      persistentVolumeClaim:
        claimName: data-db-0
    - name: kube-api-access-gnn4j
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
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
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
          startedAt: "2026-12-26T09:20:16Z"
    phase: Running
    podIP: 10.128.0.29
    podIPs:
    - ip: 10.128.0.29
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:16Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:16Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: b8d3e0be-3b86-488a-b2f8-4c71dcb89e84
    resourceVersion: "858"
    uid: 06295f80-5de1-4dc1-87bd-66fd4b067215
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
        name: kube-api-access-n8q92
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
    - name: data
      persistentVolumeClaim:
        claimName: data-db-1
    - name: kube-api-access-n8q92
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
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:16Z"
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
          startedAt: "2026-12-26T09:20:16Z"
    phase: Running
    podIP: 10.128.0.30
    podIPs:
    - ip: 10.128.0.30
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:16Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:17Z"
    generateName: db-preview-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-preview-5956f4754f
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
      rollouts-pod-template-hash: 687bf6b489
      statefulset.kubernetes.io/pod-name: db-preview-0
    name: db-preview-0
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db-preview
      uid: 77c2e7f4-e9e7-4669-96a2-05adcd3ba4fc
    resourceVersion: "988"
    uid: bb6fe714-3460-4587-8a16-7aa4dc10e172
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
        name: kube-api-access-7zs54
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-preview-0
    nodeName: node-2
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
    - name: data
      persistentVolumeClaim:
        claimName: data-db-preview-0
    - name: kube-api-access-7zs54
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
    - image: app:v2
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
    podIP: 10.128.0.34
    podIPs:
    - ip: 10.128.0.34
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:18Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:17Z"
    generateName: db-preview-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-preview-5956f4754f
      resourceplugin.argoproj.io/owner: 72f92440-3b16-41d4-ba4b-d30238c6e218
      rollouts-pod-template-hash: 687bf6b489
      statefulset.kubernetes.io/pod-name: db-preview-1
    name: db-preview-1
    namespace: t010-recordobjects-format-1-blue-gr
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db-preview
      uid: 77c2e7f4-e9e7-4669-96a2-05adcd3ba4fc
    resourceVersion: "1008"
    uid: 6d709d3c-ce12-4084-ad8e-4c1c10a959ce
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
        name: kube-api-access-rbv9g
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-preview-1
    nodeName: node-0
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
    - name: data
      persistentVolumeClaim:
        claimName: data-db-preview-1
    - name: kube-api-access-rbv9g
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
    - image: app:v2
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
    podIP: 10.128.0.37
    podIPs:
    - ip: 10.128.0.37
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:18Z"
recordedAt: "2026-12-26T09:20:21Z"
