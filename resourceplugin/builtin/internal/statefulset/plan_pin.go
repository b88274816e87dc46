// A pod below the partition comes back on the revision that status.currentRevision names. An abort relies on
// that being the stable revision, but the StatefulSet controller sets it to the new one as soon as every pod is
// new and ready, even if the Rollout has steps left. On a set that was adopted from OnDelete it may be long out
// of date. To pin is to write the stable revision into that field.
//
// While every pod has the new revision's label, the controller would overwrite the pin at its next sync. So
// going back from 100% takes three moves: relabel one pod (see relabel.go), pin once the controller has counted
// that, and then remove the pod. From then on a stable pod exists, and the pin stays.

package statefulset

import "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"

// pin is the rule that makes a pod below the partition come back on the stable revision.
func (p planner) pin() *move {
	size, allBelongOnNew := len(p.pods), p.firstNew == 0
	alreadyPinned := p.current == p.goal.StableRevision && !p.currentMayAdvance()
	if size == 0 || alreadyPinned {
		return nil
	}
	wouldDowngradePods := p.countOn(p.current) > 0 && (allBelongOnNew || p.oneWay)
	noPodBelowPartition := allBelongOnNew && p.lowestSafe().Partition == 0
	if wouldDowngradePods || noPodBelowPartition {
		return nil
	}
	atRest := p.goal.StableRevision == p.goal.NewRevision
	someLabelDiffers := p.count(func(pod *workload.Pod) bool { return pod.Label == p.updateLabel }) < size
	switch {
	case atRest, someLabelDiffers && p.countedAsUpdated < size:
		return &move{action: pinStable, message: "making revision " + p.goal.StableRevision + " the StatefulSet's current one"}
	case someLabelDiffers:
		return new(waitFor("the StatefulSet controller to count its pods"))
	case p.goal.Paused, allBelongOnNew, p.oneWay:
		// No pod is going back, so none is relabelled.
		return nil
	}
	return p.relabelFirstPod()
}

// currentMayAdvance reports whether the StatefulSet controller may see every pod updated and ready, and so make
// the new revision the current one.
func (p planner) currentMayAdvance() bool {
	return p.goal.StableRevision != p.goal.NewRevision && p.count(func(pod *workload.Pod) bool {
		relabelNotSeenYet := isRelabelled(pod, p.name) && p.countedAsUpdated >= len(p.pods)
		return pod.Ready && (pod.Label == p.updateLabel || relabelNotSeenYet)
	}) == len(p.pods)
}
