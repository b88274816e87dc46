package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// pluginInstance keeps the plugin Rollouts from the released controller.
const pluginInstance = "plugin"

var oursForFleet = cluster.ControllerOptions{Args: []string{"--instance-id=" + pluginInstance}}

// crowd is a cluster with 3,000 pods that no Rollout manages.
type crowd struct {
	*stage
	// sets are the fleet's StatefulSets, once a row has needed them.
	sets *fleet
}

func BenchmarkCrowd(b *testing.B) {
	c := &crowd{stage: newStage(b, cluster.Options{})}
	c.deploy(workload{namespace: "bystanders", kind: statefulSet, copies: sized(30), pods: 100, node: "node-0"})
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

func fleetOf(namespace, kind string) workload {
	return workload{namespace: namespace, kind: kind, copies: sized(200), pods: 3}
}

func (c *crowd) deploySets() {
	w := fleetOf("plugin", statefulSet)
	w.instanceID = pluginInstance
	c.sets = c.deploy(w)
}

// manageSets leaves a controller running that has only just started, as it is for the baseline.
func (c *crowd) manageSets() {
	c.startController(unthrottled(oursForFleet))
	c.sets.manage(twoSteps)
	c.settle()
	c.startController(oursForFleet)
}

// updateFleets updates the same StatefulSets without Rollouts and with them, and then as many ordinary Rollouts.
func (c *crowd) updateFleets() {
	c.stopController()
	c.deploySets()
	bare := c.sets.update()
	c.manageSets()
	took, memory := c.sets.update(), c.peakMemory()

	c.startController(unthrottled(released))
	w := fleetOf("ordinary", ordinary)
	w.canary = twoSteps
	f := c.deploy(w)
	c.settle()
	c.startController(released)
	baseline, releasedMemory := f.update(), c.peakMemory()

	subject := fmt.Sprint(w.copies, " Rollouts at once, against ")
	atMostTimes(c.B, subject+"the bare StatefulSets: time", seconds, took.seconds, bare.seconds, 1.5)
	compare(c.B, subject+"the bare StatefulSets: everyone's requests", count, took.load(), bare.load())
	atMostTimes(c.B, subject+"ordinary ones: time", seconds, took.seconds, baseline.seconds, 0.8)
	atMostTimes(c.B, subject+"ordinary ones: writes", count, took.writes(), baseline.writes(), 0.65)
	compare(c.B, subject+"ordinary ones: everyone's requests", count, took.load(), baseline.load())
	atMostTimes(c.B, subject+"ordinary ones: peak memory", mebibytes, memory, releasedMemory, 1.1)
}

func (c *crowd) abortAmidUpdates() {
	if c.sets == nil {
		c.deploySets()
		c.manageSets()
	} else {
		c.startController(oursForFleet)
	}
	pausedIn := func(namespace string) *fleet {
		f := c.deploy(workload{namespace: namespace, kind: statefulSet, copies: 7, pods: 3, canary: pausing, instanceID: pluginInstance})
		f.pause()
		return f
	}
	first, second := pausedIn("abort-idle"), pausedIn("abort-busy")
	c.compareAborts("abort to the first pod taken", first, second, (*fleet).abort, func(measure string, busy, idle float64) {
		atMostTimes(c.B, measure, milliseconds, busy, idle, 3)
	})

	bareIn := func(namespace string) *fleet {
		return c.deploy(workload{namespace: namespace, kind: statefulSet, copies: 7, pods: 3})
	}
	c.compareAborts("floor: a script's abort", bareIn("script-idle"), bareIn("script-busy"), (*fleet).abortByScript, func(measure string, busy, idle float64) {
		compare(c.B, measure, milliseconds, busy, idle)
	})
}

// compareAborts aborts the first fleet while nothing else happens, and the second while all the StatefulSets update.
func (c *crowd) compareAborts(subject string, first, second *fleet, abort func(*fleet, string), report func(measure string, busy, idle float64)) {
	c.settle()
	idle := first.abortEach(abort)
	c.sets.changeImage()
	busy := second.abortEach(abort)
	require.Less(c, c.sets.countUpdated(), c.sets.copies*c.sets.pods, "the other updates must outlast the aborts")
	c.sets.awaitNewRevision()
	c.Logf("idle: %.0f ms; busy: %.0f ms", idle, busy)
	report(fmt.Sprintf("%s amid %d updates, against idle: median", subject, c.sets.copies), median(busy), median(idle))
}

// abortEach aborts one workload after another, and returns the milliseconds until each had a pod shutting down.
func (f *fleet) abortEach(abort func(*fleet, string)) (delays []float64) {
	for _, name := range f.names() {
		// The previous abort has ended by then, so that an idle controller is idle.
		time.Sleep(time.Second / time.Duration(*shrink))
		var start time.Time
		f.awaitPods("app="+name, func() { start = time.Now(); abort(f, name) }, func(pod *corev1.Pod) bool {
			if pod.DeletionTimestamp != nil {
				delays = append(delays, time.Since(start).Seconds()*1000)
			}
			return pod.DeletionTimestamp != nil
		})
	}
	return delays
}
