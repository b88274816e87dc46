# Process 1 of a node, which also reaps containerd's shims. Its arguments are the routes to the other nodes' pods.
set -euo pipefail

until ip link set eth0 up 2>/dev/null; do sleep 0.1; done
ip link set lo up
ip address add "$ADDRESS/24" dev eth0
ip route add default via "$GATEWAY"
for route; do ip route add $route; done
echo 1 >/proc/sys/net/ipv4/ip_forward

usr='{"destination": "/usr", "source": "/usr", "type": "bind", "options": ["bind", "ro"]}'
ctr oci spec | sed "s|\"mounts\": \[|&$usr,|" >/etc/containerd/container.json
containerd &
until ctr version >/dev/null 2>&1; do sleep 0.1; done
for image in /images/*; do ctr --namespace k8s.io images import "$image" >/dev/null; done

kubeconfig=/etc/kubernetes/kubeconfig
/opt/kubernetes/kubelet --kubeconfig $kubeconfig --config /etc/kubernetes/kubelet.yaml --node-ip "$ADDRESS" &
# The zeros keep kube-proxy from changing what is machine-wide.
/opt/kubernetes/kube-proxy --kubeconfig $kubeconfig --cluster-cidr "$POD_RANGE" --bind-address "$ADDRESS" --oom-score-adj 0 \
	--conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 &

# The node goes down with the first of its programs, so that the failure is seen.
wait -n
