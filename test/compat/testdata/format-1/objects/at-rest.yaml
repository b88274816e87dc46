objects:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"statefulset","apiVersion":"apps/v1","kind":"StatefulSet","name":"db"}'
      rollout.argoproj.io/revision: "1"
    creationTimestamp: "2026-12-26T09:20:09Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 1
    name: db
    namespace: t002-recordobjects-format-1-at-rest
    resourceVersion: "469"
    uid: 6dec6412-d8fa-443d-86c9-1afad5841e06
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
        - setWeight: 50
        - pause: {}
  status:
    HPAReplicas: 2
    availableReplicas: 2
    blueGreen: {}
    canary: {}
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:09Z"
      lastUpdateTime: "2026-12-26T09:20:09Z"
      message: Revision "7c4d96768" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:09Z"
      lastUpdateTime: "2026-12-26T09:20:09Z"
      message: Rollout has minimum availability
      reason: AvailableReason
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T09:20:09Z"
      lastUpdateTime: "2026-12-26T09:20:09Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "True"
      type: Completed
    - lastTransitionTime: "2026-12-26T09:20:09Z"
      lastUpdateTime: "2026-12-26T09:20:09Z"
      message: Rollout is healthy
      reason: RolloutHealthy
      status: "True"
      type: Healthy
    currentPodHash: 7c4d96768
    currentStepHash: 757f5f97b
    currentStepIndex: 2
    observedGeneration: "1"
    phase: Healthy
    readyReplicas: 2
    replicas: 2
    resourcePlugin:
      desiredReplicas: 2
      revisions:
      - hash: 7c4d96768
        number: 1
        wasStable: true
      target: 7c4d96768/2
      workloadUID: 7f750199-ccad-4118-90db-d56c92dec4e3
    selector: app=db
    stableRS: 7c4d96768
    updatedReplicas: 2
    workloadObservedGeneration: "2"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"OnDelete"}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:08Z"
    generation: 2
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t002-recordobjects-format-1-at-rest
    resourceVersion: "451"
    uid: 7f750199-ccad-4118-90db-d56c92dec4e3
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
    updateStrategy:
      rollingUpdate:
        partition: 1073741824
      type: RollingUpdate
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: db-7c4d96768
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    updateRevision: db-7c4d96768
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
    namespace: t002-recordobjects-format-1-at-rest
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 7f750199-ccad-4118-90db-d56c92dec4e3
    resourceVersion: "295"
    uid: 0b7a15d3-e9e7-417e-b8c4-79b0ba592949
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
    namespace: t002-recordobjects-format-1-at-rest
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 7f750199-ccad-4118-90db-d56c92dec4e3
    resourceVersion: "482"
    uid: 68bb692a-10d5-4653-92eb-89e2a8c2ce71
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
        name: kube-api-access-5l6tw
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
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
    - name: kube-api-access-5l6tw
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
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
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
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-7c4d96768
      rollouts-pod-template-hash: 7c4d96768
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: t002-recordobjects-format-1-at-rest
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 7f750199-ccad-4118-90db-d56c92dec4e3
    resourceVersion: "489"
    uid: c5126899-b9cb-4aaf-97f4-4d645087c16d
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
        name: kube-api-access-vkf75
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
    - name: kube-api-access-vkf75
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
    podIP: 10.128.0.11
    podIPs:
    - ip: 10.128.0.11
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:08Z"
recordedAt: "2026-12-26T09:20:14Z"
