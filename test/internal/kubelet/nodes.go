package kubelet

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
)

// Nodes returns nodes named prefix-0 and up, padded so that they sort, and dealt over zone-a, zone-b and zone-c.
func Nodes(prefix string, count int) []*corev1.Node {
	nodes := make([]*corev1.Node, count)
	for i := range nodes {
		nodes[i] = Node(fmt.Sprintf("%s-%0*d", prefix, len(strconv.Itoa(count-1)), i), Zone(i))
	}
	return nodes
}

// Zone returns the zone of the node with this index.
func Zone(index int) string { return fmt.Sprintf("zone-%c", 'a'+index%3) }

// Node returns a ready node with room for any pod.
func Node(name, zone string) *corev1.Node {
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("10000"),
		corev1.ResourceMemory:           resource.MustParse("100Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("10000"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:     name,
			corev1.LabelTopologyZone: zone,
			corev1.LabelOSStable:     "linux",
			corev1.LabelArchStable:   runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{Capacity: room, Allocatable: room, Conditions: readiness(corev1.ConditionTrue)},
	}
}

func readiness(status corev1.ConditionStatus) []corev1.NodeCondition {
	now := metav1.Now()
	return []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: now, LastTransitionTime: now}}
}

// NodeReadiness returns the status of a node's Ready condition.
func NodeReadiness(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// AddNodes registers the nodes.
func (k *Kubelet) AddNodes(ctx context.Context, nodes ...*corev1.Node) error {
	errs := make([]error, len(nodes))
	workqueue.ParallelizeUntil(ctx, workers, len(nodes), func(i int) {
		_, errs[i] = k.client.CoreV1().Nodes().Create(ctx, nodes[i], metav1.CreateOptions{})
	})
	return errors.Join(append(errs, ctx.Err())...)
}

// RemoveNode deletes a node. Its pods follow.
func (k *Kubelet) RemoveNode(ctx context.Context, name string) error {
	return k.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
}

var readinessTaints = map[corev1.ConditionStatus]string{
	corev1.ConditionFalse:   corev1.TaintNodeNotReady,
	corev1.ConditionUnknown: corev1.TaintNodeUnreachable,
}

// SetNodeReady sets a node's Ready condition and the taints that go with it. With False its kubelet carries on.
// With Unknown its pods turn unready, and neither start nor finish terminating.
func (k *Kubelet) SetNodeReady(ctx context.Context, name string, status corev1.ConditionStatus) error {
	nodes := k.client.CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Status.Conditions = readiness(status)
		if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
		})
		if key, tainted := readinessTaints[status]; tainted {
			now := metav1.Now()
			node.Spec.Taints = append(node.Spec.Taints,
				corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule},
				corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute, TimeAdded: &now})
		}
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
