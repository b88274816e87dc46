apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# Only the sandbox can reach the node.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# A heartbeat every 3 s, so that a failed node is noticed within the test cluster's short grace period.
nodeLeaseDurationSeconds: 12
nodeStatusUpdateFrequency: 3s
# The memory, swap and disk are the machine's, and not for this kubelet to manage.
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 0%}
failSwapOn: false
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: /var/lib/volume-plugins
