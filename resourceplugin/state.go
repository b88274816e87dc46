package resourceplugin

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// WorkloadState is a plugin's report. A unit is whatever the plugin moves between revisions, and need not
// be a pod. A revision is a short name that is valid as a label value and inside an object's name.
type WorkloadState struct {
	// UID changes when the workload is deleted and created again. An update carries on if the new workload
	// has its template or its units, and otherwise the workload is adopted afresh.
	UID string `json:"uid,omitempty"`
	// Generation is the workload's metadata.generation.
	Generation int64 `json:"generation,omitempty"`
	// Total is how many units the workload should have, not counting a temporary group.
	Total int32 `json:"total"`
	// Revision is the one the workload's template asks for. It is empty while that is not known yet.
	Revision string `json:"revision,omitempty"`
	// StableRevision is the one the workload ran before any pending update. It is read on adoption only;
	// empty means Revision.
	StableRevision string `json:"stableRevision,omitempty"`
	// Checkpoint is the last ResourceContext.Checkpoint, which may be empty. It is nil if the plugin keeps none.
	Checkpoint *string `json:"checkpoint,omitempty"`
	// Groups has every unit that exists. It also has a group, empty if need be, for Revision and for
	// the Rollout's status.stableRS.
	Groups []Group `json:"groups,omitempty"`
	// AwaitingRestart counts the units created before the Rollout's spec.restartAt. Each time it falls, the
	// restart has made progress, which resets the progress deadline.
	AwaitingRestart int32 `json:"awaitingRestart,omitempty"`
	// Selector selects all of the workload's units, where they have labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// UnitsArePods lets the controller label the units with their revision and the strategy's metadata.
	UnitsArePods bool `json:"unitsArePods,omitempty"`
	// ObeysPermit says that the plugin follows Goal.Permit and fills in ResourceResult.Proposed. With UnitsArePods, it
	// lets a Rollout have spec.resourcePlugin.application.
	ObeysPermit bool `json:"obeysPermit,omitempty"`
	// UsesReplicas says that the Rollout's spec.replicas sets Total.
	UsesReplicas bool `json:"usesReplicas,omitempty"`
	// CannotRevert says that units stay on the new revision when the update is aborted.
	CannotRevert bool `json:"cannotRevert,omitempty"`
	// SideBySide says that blue-green runs both revisions at full size, and so allows Goal.SideBySide.
	SideBySide bool `json:"sideBySide,omitempty"`
	// ProtectedServices must keep selecting every unit, so a strategy may not name them.
	ProtectedServices []string `json:"protectedServices,omitempty"`
	// Layout lets the CLI show the workload's pods, set its images and undo an update.
	Layout *Layout `json:"layout,omitempty"`
}

// Layout says where a workload keeps its pod templates and how its pods form units.
type Layout = pluginapi.Layout

// Group is the units on one revision. A revision has two groups while a temporary one exists.
type Group struct {
	// Name is unique in the workload and stays the same between calls.
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Labels are added to a Service's selector to narrow it to this group. The workload's own controller
	// should be what sets them, so that a unit re-created while Argo Rollouts is down gets its traffic.
	Labels map[string]string `json:"labels,omitempty"`
	// Units are the names of the units that exist and are not shutting down.
	Units []string `json:"units,omitempty"`
	// Ready units can take traffic. Available ones have been ready for minReadySeconds.
	Ready     int32 `json:"ready"`
	Available int32 `json:"available"`
	Temporary bool  `json:"temporary,omitempty"`
	// Unsteady are the units that have crashed and have not stayed ready for long enough since. They are not Available.
	// While the new revision has one, no step ends and nothing is promoted. A plugin may leave this out.
	Unsteady []UnsteadyUnit `json:"unsteady,omitempty"`
	// Template is the revision's pod template, where there is one.
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
}

// UnsteadyUnit is a unit that has crashed, whether it is ready again or still down.
type UnsteadyUnit struct {
	Name     string `json:"name"`
	Restarts int32  `json:"restarts"`
	// Recovering says that this was a single crash, and that the unit is expected to become available. The progress
	// deadline does not pass while that is true of every unsteady unit.
	Recovering bool `json:"recovering,omitempty"`
}

// Group returns the lasting group of a revision, or a zero Group if there is none.
func (s WorkloadState) Group(revision string) Group {
	for _, group := range s.Groups {
		if group.Revision == revision && !group.Temporary {
			return group
		}
	}
	return Group{}
}
