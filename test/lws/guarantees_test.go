// The guarantee watcher knows StatefulSets, and a LeaderWorkerSet's leaders are one. So the history is retold as that of a
// Rollout over the leaders' StatefulSet, in which a leader is ready only while its whole group is.

package lws_test

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func checkGuarantees(h *harness.H) {
	for _, violation := range guarantee.Check(asLeaders(h.History())).Violations {
		h.T.Error(violation)
	}
}

func asLeaders(history guarantee.History) guarantee.History {
	hashes, groups := leaderHashes(history.Changes), map[string]*group{}
	var retold []guarantee.Change
	for _, change := range history.Changes {
		switch object := change.Object.(type) {
		case *api.Rollout:
			change.Object = overLeaders(object, hashes)
		case *corev1.Pod:
			index, isInGroup := object.Labels[groupLabel]
			if !isInGroup {
				break
			}
			if groups[index] == nil {
				groups[index] = &group{workers: map[types.UID]*corev1.Pod{}}
			}
			// When a user removes a worker, LeaderWorkerSet removes its leader.
			if leader := groups[index].leader; leader != nil && history.DeletedByTest.Has(object.UID) && object.DeletionTimestamp != nil {
				history.DeletedByTest.Insert(leader.UID)
			}
			if change = groups[index].follow(change, object); change.Object == nil {
				continue
			}
		}
		retold = append(retold, change)
	}
	history.Changes = retold
	return history
}

// leaderHashes maps each revision of the LeaderWorkerSet to that of the leaders' StatefulSet.
func leaderHashes(changes []guarantee.Change) map[string]string {
	hashes := map[string]string{}
	for _, change := range changes {
		if revision, isRevision := change.Object.(*appsv1.ControllerRevision); isRevision && revision.Labels[workerLabel] == "0" {
			hashes[revision.Labels[revisionKey]] = workload.HashOf(revision.Name)
		}
	}
	return hashes
}

func overLeaders(original *api.Rollout, hashes map[string]string) *api.Rollout {
	rollout := original.DeepCopy()
	rollout.Plugin.WorkloadRef.APIVersion, rollout.Plugin.WorkloadRef.Kind = "apps/v1", "StatefulSet"
	rollout.PluginStatus.WorkloadUID = ""
	status := &rollout.Status
	for _, revision := range []*string{&status.StableRS, &status.CurrentPodHash, &status.BlueGreen.ActiveSelector, &status.BlueGreen.PreviewSelector} {
		*revision = hashes[*revision]
	}
	return rollout
}

type group struct {
	leader  *corev1.Pod
	workers map[types.UID]*corev1.Pod
}

// follow returns the change to the leader that a change to any pod of the group amounts to. It has no Object if there is none.
func (g *group) follow(change guarantee.Change, pod *corev1.Pod) guarantee.Change {
	isLeader := pod.Labels[workerLabel] == "0"
	switch {
	case isLeader && change.Deleted:
		g.leader = nil
		return change
	case isLeader:
		g.leader = pod
	case change.Deleted:
		delete(g.workers, pod.UID)
	default:
		g.workers[pod.UID] = pod
	}
	if g.leader == nil {
		return guarantee.Change{}
	}
	leader, ready := g.leader.DeepCopy(), 1
	for _, worker := range g.workers {
		if isReady(worker) && worker.Labels[revisionKey] == leader.Labels[revisionKey] {
			ready++
		}
	}
	if size, _ := strconv.Atoi(leader.Annotations["leaderworkerset.sigs.k8s.io/size"]); ready < size {
		leader.Status.Conditions = slices.DeleteFunc(leader.Status.Conditions, func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodReady })
	}
	leader.ResourceVersion = pod.ResourceVersion
	return guarantee.Change{Object: leader, Seen: change.Seen}
}
