package bench_test

import (
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// abortsPerRun is how many aborts a median is taken of.
const abortsPerRun = 7

// aborter has StatefulSets that are yet to be aborted, and a way to abort one.
type aborter struct {
	*fleet
	abort func(f *fleet, name string)
}

func (c *crowd) abortAmidUpdates() {
	c.deploySets()
	c.deployBaselines()
	c.startController(oursForFleet)
	byController := func(namespace string) aborter {
		f := c.deploy(workload{namespace: namespace, kind: statefulSet, copies: abortsPerRun, pods: 3, canary: pausing, instanceID: pluginInstance})
		f.pause()
		return aborter{f, (*fleet).abort}
	}
	byScript := func(namespace string) aborter {
		return aborter{c.deploy(workload{namespace: namespace, kind: statefulSet, copies: abortsPerRun, pods: 3}), (*fleet).abortByScript}
	}

	idle := byController("abort-idle").whenIdle()
	subject := fmt.Sprintf("abort to the first pod taken amid %d updates, against idle: median", c.sets.copies)
	atMostTimes(c.B, subject, milliseconds, byController("abort-busy").amid(c.sets), idle, 3)
	compare(c.B, "floor: a script's abort amid the same updates, against our idle one", milliseconds, byScript("script-busy").amid(c.sets), idle)
	c.stopController()
	compare(c.B, "floor: a script's abort amid the bare updates, against our idle one", milliseconds, byScript("script-bare").amid(c.bare), idle)
}

// whenIdle aborts one workload after another, and returns the median delay.
func (a aborter) whenIdle() float64 {
	var delays []float64
	for _, name := range a.names() {
		a.settle()
		delays = append(delays, a.timeAbort(name))
	}
	a.Logf("%s: %.0f ms", a.namespace, delays)
	return median(delays)
}

// amid spreads the aborts evenly over the other fleet's update, however long that takes, and returns the median delay.
func (a aborter) amid(others *fleet) float64 {
	a.settle()
	names, delays := a.names(), make([]float64, a.copies)
	podsPerAbort := others.copies * others.pods / (a.copies + 1)
	updated, started := sets.New[string](), 0
	var aborts sync.WaitGroup
	others.awaitPods("", others.changeImage, func(pod *corev1.Pod) bool {
		if others.isUpdated(pod) {
			updated.Insert(pod.Name)
		}
		if next := started; updated.Len() >= (next+1)*podsPerAbort {
			aborts.Go(func() { delays[next] = a.timeAbort(names[next]) })
			started++
		}
		return started == a.copies
	})
	others.awaitNewRevision()
	aborts.Wait()
	a.Logf("%s: %.0f ms", a.namespace, delays)
	return median(delays)
}

// timeAbort returns the milliseconds until the workload has a pod shutting down.
func (a aborter) timeAbort(name string) float64 {
	var start time.Time
	var delay time.Duration
	a.awaitPods("app="+name, func() { start = time.Now(); a.abort(a.fleet, name) }, func(pod *corev1.Pod) bool {
		delay = time.Since(start)
		return pod.DeletionTimestamp != nil
	})
	return delay.Seconds() * 1000
}
