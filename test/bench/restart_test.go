package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// BenchmarkRestart starts a controller over 2,000 Rollouts at rest, of which a few have changed while it was down.
func BenchmarkRestart(b *testing.B) {
	size := sized(2000)
	plugin := deployAtRest(b, ours, workload{namespace: "plugin", kind: statefulSet, copies: size})
	baseline := deployAtRest(b, released, workload{namespace: "ordinary", kind: ordinary, copies: size})
	// The two take turns, so that a machine whose speed drifts is as slow for one as for the other.
	var took, memory, baselineTook, baselineMemory [restartRounds]float64
	for round := range restartRounds {
		took[round], memory[round] = plugin.restart(ours, round)
		baselineTook[round], baselineMemory[round] = baseline.restart(released, round)
	}
	b.Logf("ours: %.2f s, %.0f MiB; released: %.2f s, %.0f MiB", took, memory, baselineTook, baselineMemory)
	subject := fmt.Sprintf("start over %d Rollouts, against ordinary ones: ", size)
	atMostTimes(b, subject+"time until a change is acted on", seconds, median(took[:]), median(baselineTook[:]), 1)
	atMostTimes(b, subject+"peak memory", mebibytes, median(memory[:]), median(baselineMemory[:]), 1)
}

const restartRounds = 7

// deployAtRest has a cluster of its own, in which it leaves no controller running.
func deployAtRest(b *testing.B, controller cluster.ControllerOptions, w workload) *fleet {
	s := newStage(b, cluster.Options{Kubelet: instantPods})
	w.pods, w.canary, w.node = 1, pausing, "node-0"
	s.startController(unthrottled(controller))
	f := s.deploy(w)
	s.settle()
	s.stopController()
	return f
}

// restart returns the seconds until every changed Rollout has a pod of its new image, and the peak memory.
func (f *fleet) restart(controller cluster.ControllerOptions, round int) (took, memory float64) {
	// A controller hears of Rollouts in the order of their names, so these are among its first, middle and last.
	f.only = nil
	names := slices.Sorted(slices.Values(f.names()))
	f.only = []string{names[round], names[len(names)/2+round], names[len(names)-1-round]}
	f.changeImage()
	defer f.stopController()
	f.measure(f.namespace, func() {
		pending := sets.New(f.only...)
		var start time.Time
		launch := func() { f.launchController(controller); start = time.Now() }
		f.awaitPods("app in ("+strings.Join(f.only, ",")+")", launch, func(pod *corev1.Pod) bool {
			if pod.Spec.Containers[0].Image == f.image() {
				pending.Delete(pod.Labels["app"])
				took = time.Since(start).Seconds()
			}
			return pending.Len() == 0
		})
	})
	return took, f.peakMemory()
}
