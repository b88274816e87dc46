package harness

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// poolKey is the label and the taint of a test's own nodes. Their value is the test's namespace.
const poolKey = "kubelet.test/pool"

// Pods returns every pod of the namespace.
func (h *H) Pods() []corev1.Pod {
	h.T.Helper()
	list, err := h.Kube.CoreV1().Pods(h.Namespace).List(h.Ctx, metav1.ListOptions{})
	require.NoError(h.T, err)
	return list.Items
}

// Pod reads a pod.
func (h *H) Pod(name string) *corev1.Pod {
	h.T.Helper()
	pod, err := h.Kube.CoreV1().Pods(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
	require.NoError(h.T, err)
	return pod
}

// DeletePod deletes a pod, as a user would. It does not wait.
func (h *H) DeletePod(name string) {
	h.T.Helper()
	require.NoError(h.T, h.Kube.CoreV1().Pods(h.Namespace).Delete(h.Ctx, name, metav1.DeleteOptions{}))
}

// Linger keeps a pod from going away once it is deleted, until the function is called.
func (h *H) Linger(name string) (letGo func()) {
	h.T.Helper()
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	h.Patch(pods, name, "metadata: {finalizers: [example.com/linger]}")
	return func() { h.Patch(pods, name, "metadata: {finalizers: null}") }
}

// SetPodState breaks or mends a running pod, and waits until that shows or the pod has been replaced.
func (h *H) SetPodState(name string, state kubelet.PodState) {
	h.T.Helper()
	uid := h.Pod(name).UID
	require.NoError(h.T, h.Cluster.Kubelet.SetPodState(h.Ctx, h.Namespace, name, state))
	h.Eventually(func() error {
		for _, pod := range h.Pods() {
			if pod.UID == uid {
				return Equal(name+" is ready", kubelet.HasCondition(&pod.Status, corev1.PodReady), state == kubelet.Healthy)
			}
		}
		return nil
	})
}

// Service creates a Service on port 80 for the pods labelled app=<app>.
func (h *H) Service(name, app string) {
	h.T.Helper()
	_, err := h.Kube.CoreV1().Services(h.Namespace).Create(h.Ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
	}, metav1.CreateOptions{})
	require.NoError(h.T, err)
}

// Endpoints returns the names of the ready pods behind a Service, in order.
func (h *H) Endpoints(service string) []string {
	h.T.Helper()
	list, err := h.Kube.DiscoveryV1().EndpointSlices(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	require.NoError(h.T, err)
	var pods []string
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				pods = append(pods, endpoint.TargetRef.Name)
			}
		}
	}
	slices.SortFunc(pods, compareNumbered)
	return slices.Compact(pods)
}

// WaitEndpoints waits until exactly these pods are behind a Service.
func (h *H) WaitEndpoints(service string, pods ...string) {
	h.T.Helper()
	want := fmt.Sprint(slices.SortedFunc(slices.Values(pods), compareNumbered))
	h.Eventually(func() error { return Equal("endpoints of "+service, fmt.Sprint(h.Endpoints(service)), want) })
}

// Nodes returns the names of the test's own nodes, oldest first.
func (h *H) Nodes() []string {
	h.T.Helper()
	list, err := h.Kube.CoreV1().Nodes().List(h.Ctx, metav1.ListOptions{LabelSelector: poolKey + "=" + h.Namespace})
	require.NoError(h.T, err)
	names := make([]string, len(list.Items))
	for i, node := range list.Items {
		names[i] = node.Name
	}
	return names
}

// AddNodes adds nodes, dealt over three zones, that only this test's pods use. It returns their names.
func (h *H) AddNodes(count int, edits ...func(*corev1.Node)) []string {
	h.T.Helper()
	var names []string
	var nodes []*corev1.Node
	for range count {
		index := int(h.nodesAdded.Add(1)) - 1
		node := kubelet.Node(fmt.Sprintf("%s-%04d", h.Namespace, index), kubelet.Zone(index))
		node.Labels[poolKey] = h.Namespace
		node.Spec.Taints = []corev1.Taint{{Key: poolKey, Value: h.Namespace, Effect: corev1.TaintEffectNoSchedule}}
		for _, edit := range edits {
			edit(node)
		}
		names, nodes = append(names, node.Name), append(nodes, node)
	}
	require.NoError(h.T, h.Cluster.Kubelet.AddNodes(h.Ctx, nodes...))
	return names
}

// OnOwnNodes confines pods to the test's own nodes.
func (h *H) OnOwnNodes(spec *corev1.PodSpec) {
	spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{poolKey: h.Namespace})
	spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: poolKey, Value: h.Namespace})
}

// SetNodeReady sets the Ready condition of one of the test's own nodes. See kubelet.Kubelet.SetNodeReady.
func (h *H) SetNodeReady(name string, status corev1.ConditionStatus) {
	h.T.Helper()
	require.NoError(h.T, h.Cluster.Kubelet.SetNodeReady(h.Ctx, name, status))
}

// RemoveNode deletes one of the test's own nodes. Its pods follow.
func (h *H) RemoveNode(name string) {
	h.T.Helper()
	require.NoError(h.T, h.Cluster.Kubelet.RemoveNode(h.Ctx, name))
}
