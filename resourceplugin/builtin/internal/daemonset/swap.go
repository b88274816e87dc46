// The DaemonSet controller creates pods only from the current template, so to put a node back on the stable
// revision we create the pod ourselves (pods.go). Under OnDelete the controller keeps whatever lone pod it finds on
// a node, and creates none while one is still shutting down. So the swap is:
//
//  1. Check with a dry run that the stable pod would be accepted.
//  2. Remove the node's pod.
//  3. While that shuts down, create the stable pod, with a scheduling gate so that the two never run together.
//  4. Lift the gate once the old pod is gone (schedulinggate.go).
//
// A node that has lost its pod needs only the last two steps. quota.go is for a quota with no room for step 3.
//
// If the old pod is gone before step 3, the controller may get there first. The node then starts the new revision
// once more, and the swap is tried again, with a backoff.

package daemonset

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/quota"
)

// minGracePeriod is the least time, in seconds, that a pod is given to shut down in a swap. With none it would
// vanish at once, and the DaemonSet controller would get there first.
const minGracePeriod int64 = 2

// act makes one move.
func (d driver) act(call *workload.Call, seen observation, budgets workload.Budgets, next move) error {
	n := next.target
	if !next.createStable {
		return call.Remove(n.pod, budgets, nil)
	}
	maker, known := newPodMaker(call, seen.held.Object, seen.history, hashInUse(seen.pods, call.Goal.StableRevision), seen.diversion.Copies, n.node)
	d.retries.GC()
	switch {
	case !known:
		return nil
	case next.remove:
		return d.swap(call, maker, n.pod, budgets)
	case d.raceOn(maker.key()) != nil:
		call.LookAgainIn(time.Second)
		return nil
	case n.terminating != nil:
		return d.succeed(call, maker, n.terminating)
	}
	return d.refill(call, maker)
}

// hashInUse returns the hash that a revision's pods carry, which is not its name if it has a duplicate.
func hashInUse(pods []*workload.Pod, revision string) string {
	if i := slices.IndexFunc(pods, func(pod *workload.Pod) bool { return pod.Revision == revision }); i >= 0 {
		return pods[i].Label
	}
	return revision
}

// swap replaces a node's pod with a stable one.
func (d driver) swap(call *workload.Call, maker podMaker, old *workload.Pod, budgets workload.Budgets) error {
	attempt := maker.key() + "/" + call.Goal.NewRevision
	if !old.Ready && d.retries.IsInBackOffSinceUpdate(attempt, call.Now) {
		call.LookAgainIn(time.Second)
		return nil
	}
	remove := func() error {
		var gracePeriod *int64
		if own := old.Spec.TerminationGracePeriodSeconds; own != nil && *own < minGracePeriod {
			gracePeriod = new(minGracePeriod)
		}
		err := call.Remove(old, budgets, gracePeriod)
		if err == nil {
			d.retries.Next(attempt, call.Now)
		}
		return err
	}
	// If the stable pod would be refused, the node is better off with the one it has.
	pod := successorOf(call, maker, old)
	err := maker.dryRun(call.Ctx, pod)
	if quota.FitsInPlaceOf(call, old, err) {
		pod = maker.placeholder(old.UID)
		if maker.dryRun(call.Ctx, pod) != nil {
			return d.raceForRoom(call, maker, old, maker.gated(old.UID), remove)
		}
	} else if err != nil {
		return err
	}
	if err := remove(); err != nil {
		return err
	}
	return call.Once("create/"+pod.Name, func() error { return d.createSuccessor(call, maker, pod, old) })
}

// successorOf builds the gated pod with its revision's label on, which spares the abort a write for each node.
func successorOf(call *workload.Call, maker podMaker, old *workload.Pod) *corev1.Pod {
	pod := maker.gated(old.UID)
	marks := podlabels.WithRevision(pod, call.Rollout.Name, call.Goal.StableRevision)
	pod.Labels, pod.Annotations = marks.Labels, marks.Annotations
	return pod
}

// succeed creates the stable pod for a node whose pod is already shutting down.
func (d driver) succeed(call *workload.Call, maker podMaker, old *workload.Pod) error {
	pod := successorOf(call, maker, old)
	return call.Once("create/"+pod.Name, func() error {
		if err := d.createSuccessor(call, maker, pod, old); !quota.FitsInPlaceOf(call, old, err) {
			return err
		}
		if maker.create(call.Ctx, maker.placeholder(old.UID)) == nil {
			return nil
		}
		return d.raceForRoom(call, maker, old, pod, func() error { return nil })
	})
}

// refill creates the stable pod for a node that has no pod, as when the new revision's pods are refused. The
// backoff is for a node on which every pod fails or is deleted.
func (d driver) refill(call *workload.Call, maker podMaker) error {
	attempt := maker.key() + "/refill"
	call.LookAgainIn(time.Second)
	if d.retries.IsInBackOffSinceUpdate(attempt, call.Now) {
		return nil
	}
	err := maker.create(call.Ctx, maker.gated(maker.node.UID))
	if err == nil {
		d.retries.Next(attempt, call.Now)
	}
	return err
}
