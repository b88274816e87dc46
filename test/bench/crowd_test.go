package bench_test

import (
	"slices"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

const twoSteps = "steps: [{setWeight: 34}, {setWeight: 67}]"

// BenchmarkCrowd sets our controller against the released one, beside 3,000 pods that no Rollout manages.
func BenchmarkCrowd(b *testing.B) {
	s := newStage(b, cluster.Options{})
	s.deploy(workload{namespace: "bystanders", kind: statefulSet, copies: 30, pods: 100, node: "node-0"})
	s.run("Unused", s.unused)
	s.run("Fleet", s.updateFleets)
}

// unused shows what a cluster with only ordinary Rollouts pays for our controller.
func (s *stage) unused() {
	s.startController(released)
	f := s.deploy(workload{namespace: "unused", kind: ordinary, copies: 10, pods: 3, canary: twoSteps})
	observe := func(controller cluster.ControllerOptions) (watches requests, memory float64) {
		all := slices.Concat(s.startController(controller), f.update().requests)
		// The controller cannot learn that there is no RolloutPlugin without watching for one.
		return all.where(func(r cluster.Request) bool { return r.Verb == "watch" && r.ObjectRef.Resource != "rolloutplugins" }), s.peakMemory()
	}
	var releasedWatches, watches requests
	var releasedMemory, memory [rounds]float64
	for round := range rounds {
		releasedWatches, releasedMemory[round] = observe(released)
		watches, memory[round] = observe(ours)
	}
	s.Logf("released: %s", releasedWatches)
	s.Logf("ours: %s", watches)
	atMostTimes(s.B, "no plugin Rollout, against the released controller: watches", count, float64(len(watches)), float64(len(releasedWatches)), 1)
	atMostTimes(s.B, "no plugin Rollout: peak memory", mebibytes, median(memory[:]), median(releasedMemory[:]), 1.05)
	f.removeRollouts()
}

func (s *stage) updateFleets() {
	took, memory := s.updateFleet(ours, workload{namespace: "plugin", kind: statefulSet})
	baseline, releasedMemory := s.updateFleet(released, workload{namespace: "ordinary", kind: ordinary})
	atMostTimes(s.B, "200 Rollouts at once, against ordinary ones: time", seconds, took.seconds, baseline.seconds, 1)
	atMostTimes(s.B, "200 Rollouts at once: writes", count, took.requests.writes(), baseline.requests.writes(), 1)
	atMostTimes(s.B, "200 Rollouts at once: peak memory", mebibytes, memory, releasedMemory, 1.25)
}

func (s *stage) updateFleet(controller cluster.ControllerOptions, w workload) (took cost, memory float64) {
	w.copies, w.pods, w.canary = 200, 3, twoSteps
	s.startController(unthrottled(controller))
	f := s.deploy(w)
	s.settle()
	s.startController(controller)
	took, memory = f.update(), s.peakMemory()
	if w.kind != ordinary {
		f.removeRollouts()
	}
	return took, memory
}
