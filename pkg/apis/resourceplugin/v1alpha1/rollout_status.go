package v1alpha1

import (
	rollouts "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Every object of the status keeps unknown fields and requires none, so that the schema of one release stores
// whatever the controller of another writes.

// RolloutStatus is what is added to a Rollout's status.
type RolloutStatus struct {
	// ResourcePlugin is what the controller remembers about a Rollout that has a resource plugin.
	ResourcePlugin Progress `json:"resourcePlugin"`
	// Canary is what is added to the status of a canary update.
	Canary StrategyStatus `json:"canary,omitzero"`
	// BlueGreen is what is added to the status of a blue-green update.
	BlueGreen StrategyStatus `json:"blueGreen,omitzero"`
}

// StrategyStatus is what is added to status.canary and to status.blueGreen.
type StrategyStatus struct {
	// ResourcePluginStatus has one entry for each step that has moved the workload during this update.
	ResourcePluginStatus []ResourceStatus `json:"resourcePluginStatus,omitempty"`
}

// ResourceStatus is an entry of a Rollout's resourcePluginStatus: one step that moved the workload.
// +kubebuilder:pruning:PreserveUnknownFields
type ResourceStatus struct {
	// Index is the step's, counted from 0. A move outside the steps has the index after the last.
	// +kubebuilder:validation:Format=int32
	Index int `json:"index"`
	// Name is the plugin's name.
	Name string `json:"name"`
	// Phase says how far the move got: Running, Successful, Failed or Error.
	Phase Phase `json:"phase"`
	// Message is what the plugin last said about the move.
	Message string `json:"message,omitempty"`
	// StartedAt is when the move began.
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// FinishedAt is when the move ended.
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	// Status is the plugin's own state. Only the last entry has it.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Status map[string]any `json:"status,omitempty"`
}

// Phase says how far a call to a plugin got. Package resourceplugin names its values.
type Phase string

// Progress is a Rollout's status.resourcePlugin.
// +kubebuilder:pruning:PreserveUnknownFields
type Progress struct {
	// WorkloadUID identifies the adopted workload.
	WorkloadUID string `json:"workloadUID,omitempty"`
	// WorkloadName is its name, which stays the same if it is created again.
	WorkloadName string `json:"workloadName,omitempty"`
	// Members are the adopted workloads of spec.resourcePlugin.workloadRefs, in the order that is in force.
	Members []MemberStatus `json:"members,omitempty"`
	// SettlingSince is when a member's template last changed, until spec.resourcePlugin.settle has passed.
	SettlingSince *metav1.MicroTime `json:"settlingSince,omitempty"`
	// AbortedTemplate is written by the CLI along with status.abort. It is the fingerprint of the pod template that
	// the user meant, and is cleared once the controller has taken the abort in.
	AbortedTemplate string `json:"abortedTemplate,omitempty"`
	// KeptUnits is how many units had been moved when the steps were edited. No step of this update has fewer.
	KeptUnits int32 `json:"keptUnits,omitempty"`
	// DesiredReplicas is how many units (pods, or groups of pods) the workload should have.
	DesiredReplicas int32 `json:"desiredReplicas,omitempty"`
	// Layout is what a third party's plugin has said about its workload's templates and pods, for the CLI.
	Layout *Layout `json:"layout,omitempty"`
	// Revisions are the ones seen lately, in the order they first appeared.
	Revisions []Revision `json:"revisions,omitempty"`
	// Stage is how far a blue-green update has come: empty during the preview, then Promoting, Switched and Replacing.
	Stage Stage `json:"stage,omitempty"`
	// StageSince is when the update reached its stage.
	StageSince *metav1.MicroTime `json:"stageSince,omitempty"`
	// Traffic is where requests go.
	Traffic *Traffic `json:"traffic,omitempty"`
	// Remaining is the fewest units that have been out of place while working toward the target. Only a new low
	// is progress, so a pod that keeps crashing and recovering does not put off the deadline.
	Remaining int32 `json:"remaining,omitempty"`
	// Target identifies what the update is working toward. When it changes, the progress deadline starts again.
	Target string `json:"target,omitempty"`
	// Warned identifies the warnings that have had their event.
	Warned []string `json:"warned,omitempty"`
	// LastValidStrategy is the last spec.strategy that passed every check. While the Rollout is invalid, an abort
	// and the repair of traffic follow this one.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	LastValidStrategy *rollouts.RolloutStrategy `json:"lastValidStrategy,omitempty"`
	// LastValidConfig is spec.resourcePlugin.config as it was at the same time.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	LastValidConfig Object `json:"lastValidConfig,omitempty"`
	// Application is where the handover, the checks and the actions of spec.resourcePlugin.application stand.
	Application *ApplicationStatus `json:"application,omitempty"`
}

// RevisionNumber is the number of the revision with this hash, or 0.
func (p Progress) RevisionNumber(hash string) int64 {
	for _, revision := range p.Revisions {
		if revision.Hash == hash {
			return revision.Number
		}
	}
	return 0
}

// Revision is one version of the workload's template.
// +kubebuilder:pruning:PreserveUnknownFields
type Revision struct {
	// Hash identifies the template.
	Hash string `json:"hash"`
	// Number is what the annotation rollout.argoproj.io/revision was when this revision was last the current one.
	Number int64 `json:"number"`
	// WasStable is true if an update to this revision has ever been completed.
	WasStable bool `json:"wasStable,omitempty"`
	// Members has each workload's own revision, by its name, if this is a revision of a list of workloads.
	// +kubebuilder:pruning:PreserveUnknownFields
	Members map[string]string `json:"members,omitempty"`
}

// Stage is a part of a blue-green update.
type Stage string

const (
	// StagePreview runs the preview, its analysis and the pause.
	StagePreview Stage = ""
	// StagePromoting grows the new side until it can take the traffic.
	StagePromoting Stage = "Promoting"
	// StageSwitched has the active Service on the new side, with the old one kept to go back to.
	StageSwitched Stage = "Switched"
	// StageReplacing replaces what is left of the old side.
	StageReplacing Stage = "Replacing"
)

// Traffic is where requests go. Groups of pods are named as the plugin names them.
// +kubebuilder:pruning:PreserveUnknownFields
type Traffic struct {
	// Main is the group of pods behind the stable or active Service.
	Main string `json:"main,omitempty"`
	// Trial is the group of pods behind the canary or preview Service.
	Trial string `json:"trial,omitempty"`
	// Serving are the groups that have traffic or lost it too recently to be emptied.
	Serving []string `json:"serving,omitempty"`
	// DrainingSince is when the traffic left a group that is still listed as serving.
	DrainingSince *metav1.MicroTime `json:"drainingSince,omitempty"`
	// AwaitedTargets says which AWS target group still lacks pods of the main group, if one does.
	AwaitedTargets string `json:"awaitedTargets,omitempty"`
	// RouteSteps are the indexes of the header and mirror steps in force.
	RouteSteps []int32 `json:"routeSteps,omitempty"`
	// Groups are those that have traffic or may get it. They let traffic be moved while the plugin gives no report.
	Groups []Group `json:"groups,omitempty"`
}

// Group is the pods on one revision.
// +kubebuilder:pruning:PreserveUnknownFields
type Group struct {
	// Name is the plugin's name for the group.
	Name string `json:"name"`
	// Revision is the hash of the pods' revision.
	Revision string `json:"revision"`
	// Labels tell the group's pods from the workload's others.
	// +kubebuilder:pruning:PreserveUnknownFields
	Labels map[string]string `json:"labels,omitempty"`
	// Temporary is true for the preview of a side-by-side blue-green update.
	Temporary bool `json:"temporary,omitempty"`
}
