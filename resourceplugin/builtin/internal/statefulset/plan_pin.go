// A missing pod below the partition comes back on the revision that status.currentRevision names. To pin is to write
// a revision into that field, which needs no write to the spec. There is one pin for the whole set. It rests on the
// stable revision, and points at a newer one in three cases: while a broken pod is replaced out of turn
// (plan_broken.go), while a pod goes forward under a permit (plan_permit.go), and while a pod below the partition must
// not be downgraded (plan_oneway.go).
//
// Kubernetes moves the field too. It names the template's revision on a set that has just been created again, and as
// soon as every pod is new and ready, even if the Rollout has steps left. On a set that was adopted from OnDelete it
// may be long out of date. So every plan begins by comparing it with wantedPin.
//
// While every pod has the new revision's label, the controller would overwrite the pin at its next sync. So
// going back from 100% takes three moves: relabel one pod (see relabel.go), pin once the controller has counted
// that, and then remove the pod. From then on a stable pod exists, and the pin stays.

package statefulset

import "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"

func pinTo(revision string) *move {
	return &move{action: pinRevision, revision: revision, message: "making revision " + revision + " the StatefulSet's current one"}
}

// wantedPin is the revision that a missing pod below the partition should come back on.
func (p planner) wantedPin() string {
	allBelongOnNew := p.firstNew == 0
	noPodBelowPartition := allBelongOnNew && p.lowestSafe().Partition == 0
	// After a second change at 100%, a lost pod is better off on the revision it has than on one that no pod runs.
	allHaveLeftStable := allBelongOnNew && p.pods.CountOn(p.stable) == 0 && p.pods.CountOn(p.current) > 0
	switch {
	case p.needsForwardPin():
		return p.template
	case p.oneWay:
		return p.newestRunBelow(p.strategy.Partition)
	case noPodBelowPartition, allHaveLeftStable:
		return p.current
	}
	return p.stable
}

// pin is the rule that keeps the current revision at wantedPin.
func (p planner) pin() *move { return p.keepPinAt(p.wantedPin(), p.firstToGoBack) }

// pinPromotedWithoutPods is the rule for a set with no replicas, whose current revision the hold policy keeps Kubernetes
// from moving. It comes before the partition closes, or a scale-up in between would start pods on the earlier revision.
func (p planner) pinPromotedWithoutPods() *move {
	if len(p.pods) > 0 || p.stable != p.template || p.current == p.template || !p.canPin(p.template) {
		return nil
	}
	return pinTo(p.template)
}

// keepPinAt returns the next move toward a pin. firstToGoBack gives the removal, or the wait, that would come next.
func (p planner) keepPinAt(wanted string, firstToGoBack func() *move) *move {
	size := len(p.pods)
	// A derived revision is another one to the StatefulSet controller, also at rest.
	isTemplate := wanted == p.template && (wanted != p.stable || !p.diversion.IsOn())
	mustGoBack := p.firstNew > 0 && wanted == p.stable && !isTemplate
	alreadyPinned := p.current == wanted && !p.pinIsOutdated && (!mustGoBack || !p.currentMayAdvance())
	if size == 0 || alreadyPinned || !p.canPin(wanted) {
		return nil
	}
	// A pod that was scaled away may have run the current revision, so it must be above the partition first.
	if p.oneWay && p.strategy.Partition > size && p.isNewer(p.current, wanted) {
		return &move{action: setStrategy, strategy: strategy{Partition: size}, message: "opening the partition"}
	}
	someLabelDiffers := p.pods.Count(func(pod *workload.Pod) bool { return pod.Label == p.updateLabel }) < size
	switch {
	case isTemplate, someLabelDiffers && p.countedAsUpdated < size:
		return pinTo(wanted)
	case someLabelDiffers:
		return new(waitFor("the StatefulSet controller to count its pods"))
	case p.goal.Paused, !mustGoBack, p.oneWay:
		// No pod is going back, so none is relabelled.
		return nil
	}
	return relabelInstead(firstToGoBack())
}

// currentMayAdvance reports whether the StatefulSet controller may see every pod updated and ready, and so make
// the new revision the current one.
func (p planner) currentMayAdvance() bool {
	return p.pods.Count(func(pod *workload.Pod) bool {
		relabelNotSeenYet := pod.IsRelabelled(p.name) && p.countedAsUpdated >= len(p.pods)
		return pod.Ready && (pod.Label == p.updateLabel || relabelNotSeenYet)
	}) == len(p.pods)
}
