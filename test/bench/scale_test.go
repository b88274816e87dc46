package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const small, large = 100, 1000

// instantPods shorten the benchmarks that measure no time.
var instantPods = kubelet.Options{Startup: time.Millisecond, Termination: time.Millisecond}

func BenchmarkLargeStatefulSet(b *testing.B) {
	compareSizes(b, "pods", workload{kind: statefulSet, canary: fiveSteps, node: "node-0"})
}

func BenchmarkLargeDaemonSet(b *testing.B) {
	compareSizes(b, "nodes", workload{kind: daemonSet, canary: "maxUnavailable: 10%, " + fiveSteps})
}

// updateAt returns what updating a workload of this size costs in a new cluster, and its Rollout's largest status.
func updateAt(b *testing.B, size int, w workload) (cost, int) {
	w.namespace, w.pods = fmt.Sprint("size-", size), size
	options := cluster.Options{Kubelet: instantPods}
	if w.kind == daemonSet {
		options.Nodes = size
	}
	s := newStage(b, options)
	defer s.cluster.Stop()
	s.startController(unthrottled(ours))
	f := s.deploy(w)
	s.settle()
	s.startController(ours)
	took := f.update()
	return took, f.largestStatus
}

func compareSizes(b *testing.B, noun string, w workload) {
	smaller, _ := updateAt(b, small, w)
	larger, status := updateAt(b, large, w)
	subject := fmt.Sprintf("%d %s, against %d: ", large, noun, small)
	atMostTimes(b, subject+"writes", count, larger.requests.writes(), smaller.requests.writes(), 12)
	atMostTimes(b, subject+"CPU per pod", milliseconds, larger.cpuSeconds*1000/large, smaller.cpuSeconds*1000/small, 3)
	atMost(b, fmt.Sprintf("%d %s: largest status", large, noun), kibibytes, float64(status)/1024, 16)
}
