package bench_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// instantPods shorten the benchmarks that measure no time.
var instantPods = kubelet.Options{Startup: time.Millisecond, Termination: time.Millisecond}

func BenchmarkLargeStatefulSet(b *testing.B) {
	compareSizes(b, sized(1000), "pods", workload{kind: statefulSet, canary: fiveSteps, node: "node-0"})
}

func BenchmarkLargeDaemonSet(b *testing.B) {
	smaller, larger := compareSizes(b, sized(5000), "nodes", workload{kind: daemonSet, canary: "maxUnavailable: 10%, " + fiveSteps})
	atMostTimes(b, fmt.Sprintf("%d nodes, against %d: memory per pod", larger.pods, smaller.pods), kibibytes, larger.memoryPerPod(), smaller.memoryPerPod(), 1.2)
}

// BenchmarkDaemonSetAbort takes every node to the new revision, and then back.
func BenchmarkDaemonSetAbort(b *testing.B) {
	nodes := sized(1000)
	s := newStage(b, cluster.Options{Nodes: nodes})
	f := s.deployLarge(workload{namespace: "abort", kind: daemonSet, pods: nodes, canary: "maxUnavailable: 10%, steps: [{setWeight: 100}, {pause: {}}]"})
	update := s.measure("update", f.pause)
	f.requireUpdated()
	abort := s.measure("abort", func() {
		f.abort(f.names()[0])
		f.awaitAll(f.workloads(), func(set *unstructured.Unstructured) bool {
			return statusOf(set, "updatedNumberScheduled") == "" && statusOf(set, "numberAvailable") == strconv.Itoa(nodes)
		})
	})
	f.version--
	f.requireUpdated()
	subject := fmt.Sprintf("abort of %d daemon pods, against their update: ", nodes)
	atMostTimes(b, subject+"time", seconds, abort.seconds, update.seconds, 1.2)
	compare(b, subject+"everyone's requests", count, abort.load(), update.load())
}

// deployLarge leaves a controller running that has only just started.
func (s *stage) deployLarge(w workload) *fleet {
	s.startController(unthrottled(ours))
	f := s.deploy(w)
	s.settle()
	// A pass that read each pod by itself while the caches filled would keep an abort waiting.
	reads := s.startController(ours).where(func(r cluster.Request) bool { return r.Verb == "get" && r.ObjectRef.Resource == "pods" })
	require.Less(s, len(reads), 10, "pods read one by one at start-up")
	return f
}

// sizedCost is what updating a workload of one size costs.
type sizedCost struct {
	cost
	pods, largestStatus int
	// addedMemory is the peak, less that of a controller with no Rollout, in MiB.
	addedMemory float64
}

func (c sizedCost) cpuPerPod() float64    { return c.cpuSeconds * 1000 / float64(c.pods) }
func (c sizedCost) memoryPerPod() float64 { return c.addedMemory * 1024 / float64(c.pods) }

// updateAt has a cluster of its own.
func updateAt(b *testing.B, size int, w workload) sizedCost {
	w.namespace, w.pods = fmt.Sprint("size-", size), size
	options := cluster.Options{Kubelet: instantPods}
	if w.kind == daemonSet {
		options.Nodes = size
	}
	s := newStage(b, options)
	defer s.cluster.Stop()
	s.startController(ours)
	unused := s.peakMemory()
	f := s.deployLarge(w)
	took := f.update()
	return sizedCost{took, size, f.largestStatus, s.peakMemory() - unused}
}

// compareSizes sets a size against a tenth of it. That is updated before and after, and its CPU time is the mean of
// both, since one short update could fall in a moment when the machine is slow or fast.
func compareSizes(b *testing.B, size int, noun string, w workload) (smaller, larger sizedCost) {
	smaller, larger = updateAt(b, size/10, w), updateAt(b, size, w)
	smaller.cpuSeconds = (smaller.cpuSeconds + updateAt(b, size/10, w).cpuSeconds) / 2
	subject := fmt.Sprintf("%d %s, against %d: ", larger.pods, noun, smaller.pods)
	atMostTimes(b, subject+"writes", count, larger.writes(), smaller.writes(), 12)
	atMostTimes(b, subject+"CPU per pod", milliseconds, larger.cpuPerPod(), smaller.cpuPerPod(), 1.2)
	atMost(b, fmt.Sprintf("%d %s: largest status", size, noun), kibibytes, float64(larger.largestStatus)/1024, 16)
	return smaller, larger
}
