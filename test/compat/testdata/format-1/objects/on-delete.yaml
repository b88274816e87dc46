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
    namespace: t004-recordobjects-format-1-on-dele
    resourceVersion: "696"
    uid: f977aeff-b6fa-4ba7-8603-94664f8c6c12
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
        - setWeight: 67
        - pause: {}
  status:
    HPAReplicas: 3
    availableReplicas: 2
    blueGreen: {}
    canary:
      resourcePluginStatus:
      - index: 0
        message: waiting for pod db-1 to become ready
        name: statefulset
        phase: Running
        startedAt: "2026-12-26T09:20:11Z"
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:10Z"
      lastUpdateTime: "2026-12-26T09:20:10Z"
      message: Rollout does not have minimum availability
      reason: AvailableReason
      status: "False"
      type: Available
    - lastTransitionTime: "2026-12-26T09:20:10Z"
      lastUpdateTime: "2026-12-26T09:20:10Z"
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: "False"
      type: Healthy
    - lastTransitionTime: "2026-12-26T09:20:09Z"
      lastUpdateTime: "2026-12-26T09:20:11Z"
      message: Rollout "db" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:11Z"
      lastUpdateTime: "2026-12-26T09:20:11Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "False"
      type: Completed
    currentPodHash: 6568d4f5
    currentStepHash: cd449746
    currentStepIndex: 0
    message: waiting for pod db-1 to become ready
    observedGeneration: "1"
    phase: Progressing
    readyReplicas: 2
    replicas: 3
    resourcePlugin:
      desiredReplicas: 3
      remaining: 2
      revisions:
      - hash: 588bbc964b
        number: 1
        wasStable: true
      - hash: 6568d4f5
        number: 2
      target: 6568d4f5/0
      workloadUID: d316364e-24ff-4bf6-b619-f108406401b7
    selector: app=db
    stableRS: 588bbc964b
    workloadObservedGeneration: "3"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/opened: '{"partition":1,"rescue":true,"template":"1on5tzob1bnou"}'
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 4
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t004-recordobjects-format-1-on-dele
    resourceVersion: "1144"
    uid: d316364e-24ff-4bf6-b619-f108406401b7
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 3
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
        terminationGracePeriodSeconds: 3600
    updateStrategy:
      type: OnDelete
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: db-588bbc964b
    observedGeneration: 4
    readyReplicas: 2
    replicas: 3
    updateRevision: db-6568d4f5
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
          terminationGracePeriodSeconds: 3600
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-26T09:20:08Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 588bbc964b
    name: db-588bbc964b
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: d316364e-24ff-4bf6-b619-f108406401b7
    resourceVersion: "299"
    uid: 38c58c08-07d4-498c-9abf-f018dde2da47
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
          terminationGracePeriodSeconds: 3600
  kind: ControllerRevision
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-metadata: '{"name":"db-588bbc964b","labels":{"app":"db","controller.kubernetes.io/hash":"588bbc964b"}}'
      resourceplugin.argoproj.io/revision: 588bbc964b
    creationTimestamp: "2026-12-26T09:20:11Z"
    labels:
      resourceplugin.argoproj.io/owner: f977aeff-b6fa-4ba7-8603-94664f8c6c12
    name: db-588bbc964b-saved-1hemqkd83nqsa
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: f977aeff-b6fa-4ba7-8603-94664f8c6c12
    resourceVersion: "556"
    uid: 5cf75e11-17c6-4dd3-8ffb-827eea541ea5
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
          terminationGracePeriodSeconds: 3600
  kind: ControllerRevision
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:11Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 6568d4f5
    name: db-6568d4f5
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: d316364e-24ff-4bf6-b619-f108406401b7
    resourceVersion: "522"
    uid: 592cad0d-4e7d-4e02-89b3-c4da1734f04e
  revision: 2
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      kubelet.test/state: unready
      kubelet.test/termination: 1h
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:08Z"
    deletionGracePeriodSeconds: 3600
    deletionTimestamp: "2026-12-26T10:20:20Z"
    generateName: db-
    generation: 2
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-588bbc964b
      rollouts-pod-template-hash: 588bbc964b
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: d316364e-24ff-4bf6-b619-f108406401b7
    resourceVersion: "1137"
    uid: c1adbe93-a060-4373-bb4c-dbd0594af7a1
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
        name: kube-api-access-h5wds
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: node-3
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db-headless
    terminationGracePeriodSeconds: 3600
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
    - name: kube-api-access-h5wds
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
      lastTransitionTime: "2026-12-26T09:20:10Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:10Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: app:v1
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-26T09:20:08Z"
    phase: Running
    podIP: 10.128.0.9
    podIPs:
    - ip: 10.128.0.9
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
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
      controller-revision-hash: db-588bbc964b
      rollouts-pod-template-hash: 588bbc964b
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: d316364e-24ff-4bf6-b619-f108406401b7
    resourceVersion: "485"
    uid: 12d70fe1-3a41-4cd1-8ea5-ade15b814856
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
        name: kube-api-access-k9gf4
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
    subdomain: db-headless
    terminationGracePeriodSeconds: 3600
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
    - name: kube-api-access-k9gf4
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
          startedAt: "2026-12-26T09:20:08Z"
    phase: Running
    podIP: 10.128.0.7
    podIPs:
    - ip: 10.128.0.7
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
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
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: db-588bbc964b
      rollouts-pod-template-hash: 588bbc964b
      statefulset.kubernetes.io/pod-name: db-2
    name: db-2
    namespace: t004-recordobjects-format-1-on-dele
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: d316364e-24ff-4bf6-b619-f108406401b7
    resourceVersion: "512"
    uid: a9f2a681-08b1-485f-936f-64366643df21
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
        name: kube-api-access-nbzb8
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-2
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db-headless
    terminationGracePeriodSeconds: 3600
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
    - name: kube-api-access-nbzb8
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
          startedAt: "2026-12-26T09:20:08Z"
    phase: Running
    podIP: 10.128.0.8
    podIPs:
    - ip: 10.128.0.8
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
recordedAt: "2026-12-26T09:20:22Z"
