objects:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-26T09:20:18Z"
    labels:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: t013-recordobjects-format-1-daemons-0000
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-a
    name: t013-recordobjects-format-1-daemons-0000
    resourceVersion: "1026"
    uid: 77602a32-0c5d-4c94-a642-ad1498773a3a
  spec:
    taints:
    - effect: NoSchedule
      key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
  status:
    allocatable:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    capacity:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-26T09:20:18Z"
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-26T09:20:18Z"
    labels:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: t013-recordobjects-format-1-daemons-0001
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-b
    name: t013-recordobjects-format-1-daemons-0001
    resourceVersion: "1027"
    uid: 9a4aa38f-696a-41d2-8591-d101d298165d
  spec:
    taints:
    - effect: NoSchedule
      key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
  status:
    allocatable:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    capacity:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-26T09:20:18Z"
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-26T09:20:18Z"
    labels:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: t013-recordobjects-format-1-daemons-0002
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-c
    name: t013-recordobjects-format-1-daemons-0002
    resourceVersion: "1025"
    uid: 01e29d0a-1220-4c5b-ba6c-2f06d16692d5
  spec:
    taints:
    - effect: NoSchedule
      key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
  status:
    allocatable:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    capacity:
      cpu: 10k
      ephemeral-storage: 100Ti
      memory: 100Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-26T09:20:18Z"
      lastTransitionTime: "2026-12-26T09:20:18Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      resourceplugin.argoproj.io/claim: '{"plugin":"daemonset","apiVersion":"apps/v1","kind":"DaemonSet","name":"db"}'
      rollout.argoproj.io/revision: "2"
    creationTimestamp: "2026-12-26T09:20:19Z"
    finalizers:
    - resourceplugin.argoproj.io/release-workload
    generation: 1
    name: db
    namespace: t013-recordobjects-format-1-daemons
    resourceVersion: "1261"
    uid: 13174126-0a05-4c59-a945-c006ffd1982f
  spec:
    resourcePlugin:
      name: daemonset
      workloadRef:
        apiVersion: apps/v1
        kind: DaemonSet
        name: db
    strategy:
      canary:
        steps:
        - setWeight: 100
        - pause: {}
  status:
    HPAReplicas: 3
    abort: true
    abortedAt: "2026-12-26T09:20:23Z"
    availableReplicas: 2
    blueGreen: {}
    canary:
      resourcePluginStatus:
      - finishedAt: "2026-12-26T09:20:22Z"
        index: 0
        name: daemonset
        phase: Successful
        startedAt: "2026-12-26T09:20:20Z"
      - index: 2
        message: waiting for pod db-jrpz8 to shut down on node t013-recordobjects-format-1-daemons-0001;
          revert the template, because new nodes still start on it
        name: daemonset
        phase: Running
        startedAt: "2026-12-26T09:20:23Z"
    conditions:
    - lastTransitionTime: "2026-12-26T09:20:20Z"
      lastUpdateTime: "2026-12-26T09:20:20Z"
      message: RolloutCompleted
      reason: RolloutCompleted
      status: "False"
      type: Completed
    - lastTransitionTime: "2026-12-26T09:20:20Z"
      lastUpdateTime: "2026-12-26T09:20:20Z"
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: "False"
      type: Healthy
    - lastTransitionTime: "2026-12-26T09:20:23Z"
      lastUpdateTime: "2026-12-26T09:20:23Z"
      message: Rollout aborted update to revision 2
      reason: RolloutAborted
      status: "False"
      type: Progressing
    - lastTransitionTime: "2026-12-26T09:20:23Z"
      lastUpdateTime: "2026-12-26T09:20:23Z"
      message: Rollout is paused
      reason: RolloutPaused
      status: "False"
      type: Paused
    - lastTransitionTime: "2026-12-26T09:20:25Z"
      lastUpdateTime: "2026-12-26T09:20:25Z"
      message: Rollout does not have minimum availability
      reason: AvailableReason
      status: "False"
      type: Available
    currentPodHash: 77666f655b
    currentStepHash: b7b9ddbd8
    currentStepIndex: 0
    message: 'RolloutAborted: Rollout aborted update to revision 2 (waiting for pod
      db-jrpz8 to shut down on node t013-recordobjects-format-1-daemons-0001; revert
      the template, because new nodes still start on it)'
    observedGeneration: "1"
    phase: Degraded
    readyReplicas: 2
    replicas: 3
    resourcePlugin:
      desiredReplicas: 3
      remaining: 2
      revisions:
      - hash: 57c9894bcf
        number: 1
        wasStable: true
      - hash: 77666f655b
        number: 2
      target: 77666f655b/0
      workloadUID: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    selector: app=db
    stableRS: 57c9894bcf
    updatedReplicas: 1
    workloadObservedGeneration: "3"
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "2"
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":1,"maxSurge":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:18Z"
    generation: 3
    labels:
      resourceplugin.argoproj.io/managed: "true"
    name: db
    namespace: t013-recordobjects-format-1-daemons
    resourceVersion: "1256"
    uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
  spec:
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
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
        nodeSelector:
          kubelet.test/pool: t013-recordobjects-format-1-daemons
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 3600
        tolerations:
        - key: kubelet.test/pool
          value: t013-recordobjects-format-1-daemons
    updateStrategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
      type: OnDelete
  status:
    currentNumberScheduled: 3
    desiredNumberScheduled: 3
    numberAvailable: 3
    numberMisscheduled: 0
    numberReady: 3
    observedGeneration: 3
    updatedNumberScheduled: 2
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
          nodeSelector:
            kubelet.test/pool: t013-recordobjects-format-1-daemons
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 3600
          tolerations:
          - key: kubelet.test/pool
            value: t013-recordobjects-format-1-daemons
  kind: ControllerRevision
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "1"
    creationTimestamp: "2026-12-26T09:20:18Z"
    labels:
      app: db
      controller-revision-hash: 57c9894bcf
    name: db-57c9894bcf
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1034"
    uid: acdf8398-10fb-44d8-ab63-116ea8afdbbd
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
          nodeSelector:
            kubelet.test/pool: t013-recordobjects-format-1-daemons
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 3600
          tolerations:
          - key: kubelet.test/pool
            value: t013-recordobjects-format-1-daemons
  kind: ControllerRevision
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-metadata: '{"name":"db-57c9894bcf","labels":{"app":"db","controller-revision-hash":"57c9894bcf"}}'
      resourceplugin.argoproj.io/revision: 57c9894bcf
    creationTimestamp: "2026-12-26T09:20:20Z"
    labels:
      resourceplugin.argoproj.io/owner: 13174126-0a05-4c59-a945-c006ffd1982f
    name: db-57c9894bcf-saved-3p1p0y2p7maup
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: db
      uid: 13174126-0a05-4c59-a945-c006ffd1982f
    resourceVersion: "1151"
    uid: f4e93f84-0de9-4e24-98ff-29b8ea720b5d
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
          nodeSelector:
            kubelet.test/pool: t013-recordobjects-format-1-daemons
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 3600
          tolerations:
          - key: kubelet.test/pool
            value: t013-recordobjects-format-1-daemons
  kind: ControllerRevision
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "2"
      resourceplugin.argoproj.io/original-update-strategy: '{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":1,"maxSurge":0}}'
      resourceplugin.argoproj.io/rollout: db
    creationTimestamp: "2026-12-26T09:20:20Z"
    labels:
      app: db
      controller-revision-hash: 77666f655b
    name: db-77666f655b
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1114"
    uid: e442af08-eb5a-43f0-b4b6-ba092d220719
  revision: 2
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      kubelet.test/termination: 1h
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:21Z"
    deletionGracePeriodSeconds: 3600
    deletionTimestamp: "2026-12-26T10:20:23Z"
    generateName: db-
    generation: 2
    labels:
      app: db
      controller-revision-hash: 77666f655b
      pod-template-generation: "2"
      rollouts-pod-template-hash: 77666f655b
    name: db-jrpz8
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1258"
    uid: c174cdca-ddf2-487d-a721-f75b74320bb2
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - t013-recordobjects-format-1-daemons-0001
    containers:
    - image: app:v2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-bkr6c
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: t013-recordobjects-format-1-daemons-0001
    nodeSelector:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 3600
    tolerations:
    - key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-bkr6c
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
      lastTransitionTime: "2026-12-26T09:20:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:21Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:21Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:21Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:23Z"
      message: 'Eviction API: evicting'
      reason: EvictionByEvictionAPI
      status: "True"
      type: DisruptionTarget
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
          startedAt: "2026-12-26T09:20:21Z"
    phase: Running
    podIP: 10.128.0.45
    podIPs:
    - ip: 10.128.0.45
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:21Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:23Z"
    generation: 2
    labels:
      app: db
      controller-revision-hash: 57c9894bcf
      rollouts-pod-template-hash: 57c9894bcf
    name: db-7cde8dd4
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1255"
    uid: cb9a8b2b-9119-48a1-bfe9-e5cd35b114a2
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - t013-recordobjects-format-1-daemons-0000
    containers:
    - image: app:v1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-knbk9
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: t013-recordobjects-format-1-daemons-0000
    nodeSelector:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 3600
    tolerations:
    - key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-knbk9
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
      lastTransitionTime: "2026-12-26T09:20:23Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:23Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:23Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:23Z"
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
          startedAt: "2026-12-26T09:20:23Z"
    phase: Running
    podIP: 10.128.0.47
    podIPs:
    - ip: 10.128.0.47
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:23Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:23Z"
    generation: 1
    labels:
      app: db
      controller-revision-hash: 57c9894bcf
      rollouts-pod-template-hash: 57c9894bcf
    name: db-c174cdca
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1260"
    uid: 2250c90e-a61d-4ce9-84b5-6dace13e0074
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - t013-recordobjects-format-1-daemons-0001
    containers:
    - image: app:v1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-z86qb
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeSelector:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    schedulingGates:
    - name: resourceplugin.argoproj.io/await-predecessor
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 3600
    tolerations:
    - key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-z86qb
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
      lastTransitionTime: "2026-12-26T09:20:23Z"
      message: Scheduling is blocked due to non-empty scheduling gates
      reason: SchedulingGated
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      resourceplugin.argoproj.io/original-pod-metadata: '{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}'
    creationTimestamp: "2026-12-26T09:20:22Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      controller-revision-hash: 77666f655b
      pod-template-generation: "2"
      rollouts-pod-template-hash: 77666f655b
    name: db-rdt4l
    namespace: t013-recordobjects-format-1-daemons
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: db
      uid: dd155f02-e7c9-4c93-a41c-67c8d7551e2a
    resourceVersion: "1234"
    uid: ff1823c8-3cd9-4cd8-845f-a17aff2b9687
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - t013-recordobjects-format-1-daemons-0002
    containers:
    - image: app:v2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-2rzvp
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: t013-recordobjects-format-1-daemons-0002
    nodeSelector:
      kubelet.test/pool: t013-recordobjects-format-1-daemons
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 3600
    tolerations:
    - key: kubelet.test/pool
      value: t013-recordobjects-format-1-daemons
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-2rzvp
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
      lastTransitionTime: "2026-12-26T09:20:22Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:22Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:22Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T09:20:22Z"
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
          startedAt: "2026-12-26T09:20:22Z"
    phase: Running
    podIP: 10.128.0.46
    podIPs:
    - ip: 10.128.0.46
    qosClass: BestEffort
    startTime: "2026-12-26T09:20:22Z"
recordedAt: "2026-12-26T09:20:27Z"
