package bench_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// pluginInstance keeps the plugin Rollouts from the released controller.
const pluginInstance = "plugin"

var oursForFleet = cluster.ControllerOptions{Args: []string{"--instance-id=" + pluginInstance}}

// crowd is a cluster with 3,000 pods that no Rollout manages.
type crowd struct {
	*stage
	// These fleets of StatefulSets exist once a row has needed them. Our controller updates sets, Kubernetes alone
	// updates bare, and a script updates scripted.
	sets, bare, scripted *fleet
}

func newCrowd(b *testing.B) *crowd {
	c := &crowd{stage: newStage(b, cluster.Options{})}
	c.deploy(workload{namespace: "bystanders", kind: statefulSet, copies: sized(30), pods: 100, node: "node-0"})
	return c
}

func BenchmarkCrowd(b *testing.B) {
	c := newCrowd(b)
	c.run("Unused", c.unused)
	c.run("Fleet", c.updateFleets)
	c.run("Abort", c.abortAmidUpdates)
	c.run("Floor", c.updateByScript)
}

// unused shows what a cluster with only ordinary Rollouts pays for our controller.
func (s *stage) unused() {
	s.startController(released)
	f := s.deploy(workload{namespace: "unused", kind: ordinary, copies: 10, pods: 3, canary: twoSteps})
	observe := func(controller cluster.ControllerOptions) (watches requests, memory float64) {
		all := slices.Concat(s.startController(controller), f.update().requests.ofController())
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
	s.stopController()
	require.NoError(s, f.rollouts().DeleteCollection(s.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func fleetOf(namespace, kind, canary string) workload {
	return workload{namespace: namespace, kind: kind, copies: sized(200), pods: 3, canary: canary}
}

// deployFleet leaves no controller running.
func (s *stage) deployFleet(controller cluster.ControllerOptions, w workload) *fleet {
	s.startController(unthrottled(controller))
	defer s.stopController()
	f := s.deploy(w)
	s.settle()
	return f
}

func (c *crowd) deploySets() {
	if w := fleetOf("plugin", statefulSet, twoSteps); c.sets == nil {
		w.instanceID = pluginInstance
		c.sets = c.deployFleet(oursForFleet, w)
	}
}

func (c *crowd) deployBaselines() {
	if c.stopController(); c.bare == nil {
		c.bare, c.scripted = c.deploy(fleetOf("bare", statefulSet, "")), c.deployForScript(fleetOf("scripted", statefulSet, twoSteps))
	}
}

// updateWith has a controller that has just started update the fleet, and also returns that one's peak memory.
func (f *fleet) updateWith(controller cluster.ControllerOptions) (cost, float64) {
	f.startController(controller)
	defer f.stopController()
	return f.update(), f.peakMemory()
}

// updateFleets has the fleets take turns, so that a machine whose speed drifts is as slow for one as for the others.
func (c *crowd) updateFleets() {
	c.deploySets()
	c.deployBaselines()
	// In the same cluster, our controller would cache the ReplicaSets of these too.
	others := newCrowd(c.B).deployFleet(released, fleetOf("ordinary", ordinary, twoSteps))
	var bare, script, took, baseline [rounds]cost
	var memory, releasedMemory [rounds]float64
	for round := range rounds {
		bare[round], script[round] = c.bare.update(), c.scripted.runScript(allRequests, 1)
		took[round], memory[round] = c.sets.updateWith(oursForFleet)
		baseline[round], releasedMemory[round] = others.updateWith(released)
	}
	c.Logf("peak memory: ours %.0f MiB; released %.0f MiB", memory, releasedMemory)

	subject := fmt.Sprint(c.sets.copies, " Rollouts at once, against ")
	atMostTimes(c.B, subject+"the bare StatefulSets: time", seconds, medianOf(took[:], cost.time), medianOf(bare[:], cost.time), 1.5)
	compare(c.B, subject+"the bare StatefulSets: everyone's requests", count, medianOf(took[:], cost.load), medianOf(bare[:], cost.load))
	atMostTimes(c.B, subject+"ordinary ones: time", seconds, medianOf(took[:], cost.time), medianOf(baseline[:], cost.time), 0.8)
	atMostTimes(c.B, subject+"ordinary ones: writes", count, medianOf(took[:], cost.writes), medianOf(baseline[:], cost.writes), 0.65)
	compare(c.B, subject+"ordinary ones: everyone's requests", count, medianOf(took[:], cost.load), medianOf(baseline[:], cost.load))
	atMostTimes(c.B, subject+"ordinary ones: peak memory", mebibytes, median(memory[:]), median(releasedMemory[:]), 1.1)
	subject = "floor: a script that makes our requests, against "
	compare(c.B, subject+"the bare StatefulSets: time", seconds, medianOf(script[:], cost.time), medianOf(bare[:], cost.time))
	compare(c.B, subject+"ordinary Rollouts: time", seconds, medianOf(script[:], cost.time), medianOf(baseline[:], cost.time))
}
