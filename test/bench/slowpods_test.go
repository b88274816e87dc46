package bench_test

import (
	"fmt"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// BenchmarkSlowPods is about 60 pods that start in 2 s. Kubernetes alone replaces them one at a time. So it does for
// three StatefulSets that must never be down together, since those take one plain rolling update after another.
func BenchmarkSlowPods(b *testing.B) {
	s := newStage(b, cluster.Options{})
	s.startController(ours)
	const startup, zones = "2s", 3
	pods := sized(60)
	bare := s.deploy(workload{namespace: "plain", kind: statefulSet, pods: pods, startup: startup}).update()

	s.run("Parallel", func() {
		took := s.deploy(workload{namespace: "parallel", kind: statefulSet, pods: pods, startup: startup,
			canary: "steps: [{setWeight: 50}]", settings: "config: {maxUnavailable: 10}"}).update()
		atMostTimes(s.B, fmt.Sprintf("%d pods, ten at a time, against no Rollout: time", pods), seconds, took.seconds, bare.seconds, 0.15)
	})
	// This includes the default wait for the templates to settle.
	s.run("Zones", func() {
		took := s.deploy(workload{namespace: "zones", kind: statefulSet, copies: zones, pods: pods / zones, startup: startup, asOne: true,
			canary: twoSteps, settings: "config: {maxUnavailable: 100%}"}).update()
		atMostTimes(s.B, fmt.Sprintf("%d pods, a zone at a time, against no Rollout: time", pods), seconds, took.seconds, bare.seconds, 0.2)
	})
}
