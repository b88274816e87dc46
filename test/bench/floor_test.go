package bench_test

// This file has the experiments for the targets that are missed. In each, the benchmark itself makes the requests that
// the guarantees call for, with no rate limit and nothing to decide.

import (
	"fmt"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// updateByScript makes only the writes of a fleet's update, between two bare updates.
func (c *crowd) updateByScript() {
	c.deployBaselines()
	before, writes, after := c.bare.update(), c.scripted.runScript(onlyWrites, 1), c.bare.update()
	subject := fmt.Sprintf("floor: a script that makes only our writes, against the %d bare StatefulSets: ", c.bare.copies)
	compare(c.B, subject+"time", seconds, writes.seconds, (before.seconds+after.seconds)/2)
	compare(c.B, subject+"everyone's requests", count, writes.load(), (before.load()+after.load())/2)
}

// abortByScript closes the partition and evicts a pod. In between it waits until the StatefulSet controller has seen
// the partition, or that could create the pod from the aborted template again.
func (f *fleet) abortByScript(name string) {
	closed, err := f.workloads().Patch(f.Context(), name, types.JSONPatchType, []byte(partitionPatch(closedPartition)), metav1.PatchOptions{})
	require.NoError(f, err)
	one := *f
	one.only = []string{name}
	one.awaitAll(f.workloads(), func(set *unstructured.Unstructured) bool {
		return statusOf(set, "observedGeneration") == strconv.FormatInt(closed.GetGeneration(), 10)
	})
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name + "-0", Namespace: f.namespace}}
	require.NoError(f, f.cluster.Kube.CoreV1().Pods(f.namespace).EvictV1(f.Context(), eviction))
}

// lowerPartitionByAStep tries the one way to update with fewer writes than two a pod: Kubernetes is left to replace the
// step's pods. Another pod fails while the first of them starts.
func (s *stage) lowerPartitionByAStep() {
	const size, step = 10, 2
	f := s.deploy(workload{namespace: "by-step", kind: statefulSet, pods: size, startup: "2s"})
	name := f.names()[0]
	podName := func(ordinal int) string { return fmt.Sprint(name, "-", ordinal) }
	f.patchAll(f.workloads(), partitionPatch(size-step))
	f.awaitPods("app="+name, f.changeImage, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	failOther := func() {
		require.NoError(s, s.cluster.Kubelet.SetPodState(s.Context(), f.namespace, podName(0), kubelet.Unready))
	}
	f.awaitPods("app="+name, failOther, f.isUpdated)
	time.Sleep(quietPeriod)

	pods, err := s.cluster.Kube.CoreV1().Pods(f.namespace).List(s.Context(), metav1.ListOptions{})
	require.NoError(s, err)
	down := size
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && kubelet.HasCondition(&pod.Status, corev1.PodReady) {
			down--
		}
	}
	compare(s.B, "floor: one write of the partition for a step, while a pod fails: pods down, against maxUnavailable", count, float64(down), 1)
}
