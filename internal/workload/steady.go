// A pod that keeps crashing is Ready for a while after each restart, and each of those moments would let the update
// take another pod. So once a pod on the new revision has crashed, it is unsteady, and not available, until it has
// stayed ready for longer than the run that crashed. All of this is read from the pod's status: nothing is remembered.

package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	defaultSteadySeconds = 60
	// longestWaitForRun caps the part of the wait that depends on the run that crashed.
	longestWaitForRun = 5 * time.Minute
)

// crashes is what a pod's status says of its containers' crashes.
type crashes struct {
	restarts int32
	// last is when the latest crash happened, and restarted when the latest restart did.
	last, restarted time.Time
	// wait is how long the pod must stay ready. It is zero if no container has crashed.
	wait time.Duration
	// repeated says that a container has crashed again, and may not have been steady in between.
	repeated bool
}

// MarkUnsteady takes the availability from those pods on the new revision that have not stayed ready for long enough
// since a crash. That only slows an update's advance, so it does nothing at rest, after a revert or in an abort.
func (c *Call) MarkUnsteady(pods []*Pod, newRevision string) {
	status, least := c.Rollout.Status, c.Settings.steadyTime()
	advancing := status.StableRS != "" && status.StableRS != newRevision && !status.Abort && !c.Aborting
	if !advancing || least == 0 {
		return
	}
	updated := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return pod.Revision != newRevision || pod.Terminating })
	if onlyRestarts := c.Goal != nil && c.Goal.RestartAt != nil && len(updated) >= int(c.Goal.NewUnits); onlyRestarts {
		return
	}
	for _, pod := range withFollowers(updated) {
		crashed := crashesOf(pod.Pod, least)
		if crashed.wait == 0 {
			continue
		}
		// A pod that is down is given as long to come back as it will then have to stay ready.
		since := crashed.last
		if pod.Ready {
			// A container can restart so fast that the pod is never reported as unready.
			since = later(pod.Since, crashed.restarted)
		}
		remaining := crashed.wait - c.Now.Sub(since)
		if pod.Ready && remaining <= 0 {
			continue
		}
		c.LookAgainIn(remaining)
		pod.Available, pod.steadyAfter = false, crashed.wait
		pod.Unsteady = &resourceplugin.UnsteadyUnit{Name: pod.Name, Restarts: crashed.restarts, Recovering: !crashed.repeated && remaining > 0}
	}
}

// crashesOf counts any end of a container that should keep running, since a failed liveness probe can end one with code 0.
// Init containers that have completed are not among a cached pod's statuses.
func crashesOf(pod *corev1.Pod, least time.Duration) crashes {
	var all crashes
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		run := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if run == nil && container.RestartCount == 0 {
			continue
		}
		// The kubelet forgets the last run once it has removed that container, and gives no start for one that failed to start.
		var length time.Duration
		if run != nil {
			all.last = later(all.last, run.FinishedAt.Time)
			if run.StartedAt.Unix() > 0 {
				length = min(max(run.FinishedAt.Sub(run.StartedAt.Time), 0), max(least, longestWaitForRun))
			}
		}
		if running := container.State.Running; running != nil {
			all.restarted = later(all.restarted, running.StartedAt.Time)
		}
		wasSteady := length == max(least, longestWaitForRun)
		all.restarts += container.RestartCount
		all.wait = max(all.wait, least, min(2*length, longestWaitForRun))
		all.repeated = all.repeated || (container.RestartCount > 1 && !wasSteady)
	}
	return all
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
