package live

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Snapshot is a Rollout and all that belongs to it. The objects in it may be a watch's own, and must not be changed.
type Snapshot struct {
	Rollout *api.Rollout
	// Members are the workloads, in the order of the update. There is at least one.
	Members []*Member

	// These have those of the whole namespace.
	Runs           []*v1alpha1.AnalysisRun
	Experiments    []*v1alpha1.Experiment
	ExperimentSets []*appsv1.ReplicaSet
	ExperimentPods []*corev1.Pod
}

// Member is one workload of a Rollout. An ordinary Rollout is its own only member.
type Member struct {
	Target
	// View is the Rollout as it would be if it had only this member.
	View *api.Rollout
	// NotAdopted is true of a list's member that the Rollout does not hold: it is missing or another Rollout's, or was
	// added during an update.
	NotAdopted bool
	// Workload is nil if it does not exist or is Unreadable.
	Workload *unstructured.Unstructured
	// Stable and New are the hashes of the member's two revisions, as the Rollout's status has them.
	Stable, New string
	// Templates are those that the workload has now, or none if it is not known where they are. It may have several,
	// as a leader and its workers do.
	Templates []corev1.PodTemplateSpec
	// Groups has the revisions that are kept or have pods, newest first.
	Groups []*Group
	// ShowsPods is false if the plugin does not say which pods its units have.
	ShowsPods bool

	// history is that of a built-in plugin's workload.
	history *workload.History
	// stored returns a revision's ControllerRevision, or nil if that is lost.
	stored func(hash string) *appsv1.ControllerRevision
}

// Group is the pods of one revision, or of a preview set.
type Group struct {
	// Name and Kind are those of the object that stands for the group, if there is one.
	Name, Kind string
	Created    metav1.Time
	Hash       string
	// Number is the one that `undo --to-revision` takes, or 0.
	Number int64
	// Templates are none if the revision is lost.
	Templates []corev1.PodTemplateSpec
	// Pods are sorted by node for a DaemonSet, and then by unit and name, with db-2 before db-10.
	Pods    []Pod
	Preview bool

	// edits take the workload back to this revision.
	edits []fieldEdit
}

// Pod is one of a member's pods.
type Pod struct {
	*corev1.Pod
	// Unit is what the plugin calls the unit that has the pod.
	Unit string
	// Ready is false for a pod that is shutting down.
	Ready bool
	// Role is leader, follower or unknown. It is empty unless the pod is ready and its role has been read.
	Role string
}

// Group returns the lasting group of a revision, or nil.
func (m *Member) Group(hash string) *Group {
	return lists.Find(m.Groups, func(g *Group) bool { return g.Hash == hash && !g.Preview })
}

// Ready counts the ready pods.
func (g *Group) Ready() (count int32) {
	for _, pod := range g.Pods {
		if pod.Ready {
			count++
		}
	}
	return count
}

// ActualWeight is the router's weight, or else the new revision's share of what is ready. Unlike upstream's, it
// is not full merely because the steps are over: pods may still be waiting their turn.
func (s *Snapshot) ActualWeight() int64 {
	status, full := s.Rollout.Status, int64(weightutil.MaxTrafficWeight(s.Rollout.Rollout))
	switch {
	case status.CurrentPodHash == "":
		return 0
	case status.CurrentPodHash == status.StableRS:
		return full
	case status.Canary.Weights != nil:
		return int64(status.Canary.Weights.Canary.Weight)
	}
	var updated, total int32
	for _, m := range s.Members {
		if m.Stable == m.New {
			continue
		}
		for _, g := range m.Groups {
			total += g.Ready()
			if g.Hash == m.New {
				updated += g.Ready()
			}
		}
	}
	if total == 0 && status.ReadyReplicas > 0 {
		// The units are not pods that we can read.
		updated, total = status.UpdatedReplicas, status.Replicas
	}
	return full * int64(updated) / int64(max(total, 1))
}
