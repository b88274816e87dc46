package view

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Facts is what has been read about a Rollout, alike for an ordinary one and a plugin's. A row of the list has only
// the first group. Runs, Events and Budgets may include those of others.
type Facts struct {
	Rollout  *api.Rollout
	IsPlugin bool
	// IsThirdParty is true of a plugin that is not built in, whose units need not be pods.
	IsThirdParty bool
	Phase        v1alpha1.RolloutPhase
	Message      string
	// Workload says what runs the pods, as in "StatefulSet db".
	Workload string
	Desired  int32

	Members []Member
	Pods    []PodFacts
	// Zones has the zone of each node.
	Zones   map[string]string
	Runs    []*v1alpha1.AnalysisRun
	Events  []*corev1.Event
	Budgets []*policyv1.PodDisruptionBudget
	Gaps    Gaps
}

// Member is a workload. An ordinary Rollout is its own.
type Member struct {
	Kind, Name string
	// NotHeld is true of a list's member that the Rollout has yet to adopt, and that no action changes.
	NotHeld bool
	// Templates are what it asks for now. A third party's kind may have several.
	Templates []corev1.PodTemplateSpec
	Revisions []RevisionFacts
}

// RevisionFacts is a member's part of one of the Rollout's revisions.
type RevisionFacts struct {
	Number  int64
	Side    Side
	Created time.Time
	// Templates is empty if they are no longer kept.
	Templates []corev1.PodTemplateSpec
}

// PodFacts is a pod and its place in the update.
type PodFacts struct {
	*corev1.Pod
	Member   string
	Unit     string
	Revision int64
	Side     Side
	Role     string
	Preview  bool
}

// SideOf tells the part of a revision from the hashes of the stable and the newest one.
func SideOf(hash, stable, newest string) Side {
	switch {
	case hash == stable, hash == newest && stable == "":
		return Stable
	case hash == newest:
		return New
	}
	return Old
}

// unit is the word for what the Rollout's status counts.
func (f Facts) unit() string {
	if f.IsThirdParty {
		return "unit"
	}
	return "pod"
}

func (f Facts) isUpdating() bool {
	status := f.Rollout.Status
	return status.StableRS != "" && status.CurrentPodHash != status.StableRS
}

// updated counts the pods on the new revision.
func (f Facts) updated() int32 {
	if !f.isUpdating() {
		return 0
	}
	return f.Rollout.Status.UpdatedReplicas
}

// toUpdate leaves out the units of members that the update does not change.
func (f Facts) toUpdate() int32 {
	count := f.Desired
	for _, member := range f.Rollout.PluginStatus.Members {
		if member.StableRevision == member.NewRevision {
			count -= member.DesiredReplicas
		}
	}
	return count
}

func (m Member) revision(matches func(RevisionFacts) bool) []corev1.PodTemplateSpec {
	for _, revision := range m.Revisions {
		if matches(revision) {
			return revision.Templates
		}
	}
	return nil
}

func (m Member) stableTemplates() []corev1.PodTemplateSpec {
	return m.revision(func(r RevisionFacts) bool { return r.Side == Stable })
}

func (m Member) templatesOf(number int64) []corev1.PodTemplateSpec {
	return m.revision(func(r RevisionFacts) bool { return r.Number == number })
}

func (m Member) currentTemplates() []corev1.PodTemplateSpec { return m.Templates }
