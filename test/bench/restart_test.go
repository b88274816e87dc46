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
	took, memory := restartOver(b, ours, workload{namespace: "plugin", kind: statefulSet, copies: size})
	baseline, releasedMemory := restartOver(b, released, workload{namespace: "ordinary", kind: ordinary, copies: size})
	subject := fmt.Sprintf("start over %d Rollouts, against ordinary ones: ", size)
	atMostTimes(b, subject+"time until a change is acted on", seconds, took, baseline, 1)
	atMostTimes(b, subject+"peak memory", mebibytes, memory, releasedMemory, 1)
}

// restartOver returns the seconds until every changed Rollout has a pod of its new image, and the peak memory.
func restartOver(b *testing.B, controller cluster.ControllerOptions, w workload) (took, memory float64) {
	s := newStage(b, cluster.Options{Kubelet: instantPods})
	defer s.cluster.Stop()
	w.pods, w.canary, w.node = 1, pausing, "node-0"
	s.startController(unthrottled(controller))
	f := s.deploy(w)
	s.settle()
	s.stopController()

	// A controller hears of Rollouts in the order of their names, so these are its first, middle and last.
	names := slices.Sorted(slices.Values(f.names()))
	f.only = []string{names[0], names[len(names)/2], names[len(names)-1]}
	f.changeImage()
	s.measure(w.namespace, func() {
		pending := sets.New(f.only...)
		var start time.Time
		launch := func() { s.launchController(controller); start = time.Now() }
		f.awaitPods("app in ("+strings.Join(f.only, ",")+")", launch, func(pod *corev1.Pod) bool {
			if pod.Spec.Containers[0].Image == f.image() {
				pending.Delete(pod.Labels["app"])
				took = time.Since(start).Seconds()
			}
			return pending.Len() == 0
		})
	})
	return took, s.peakMemory()
}
