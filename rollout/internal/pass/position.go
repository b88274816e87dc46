package pass

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Position is where an update stands: the part of the status that decisions depend on. It is a value, so what its
// slices and pointers refer to is replaced and never edited.
type Position struct {
	WorkloadUID, WorkloadName string
	// Stable is empty until the workload has been adopted. New is the same as Stable at rest.
	Stable, New string
	History     []pluginapi.Revision
	// Members are those of a list. SettlingSince is set from a change of their templates until the update begins.
	Members       []pluginapi.MemberStatus
	SettlingSince *metav1.MicroTime

	// StepsHash identifies the canary steps that Step counts.
	StepsHash string
	Step      int32
	// KeptUnits is the fewest units that any step has, after an edit of the steps.
	KeptUnits int32
	// Stage is how far a blue-green update has come.
	Stage      pluginapi.Stage
	StageSince *metav1.MicroTime

	// Aborted is set by the user or by us. AbortedAt is set once the abort is bound to the new revision. Until
	// then, AbortedTemplate may say which template the user meant.
	Aborted         bool
	AbortedAt       *metav1.Time
	AbortedTemplate string
	PromoteFull     bool
	Pauses          []v1alpha1.PauseCondition
	// Resumed says that the user has cleared our pauses, and that no step has ended because of it yet.
	Resumed bool

	// Analyses holds the current run of each kind. An entry without a name stands for none.
	Analyses       [len(RunKinds)]v1alpha1.RolloutAnalysisRunStatus
	ExperimentName string
	StepPlugins    []v1alpha1.StepPluginStatus

	// Turns and Delay are where the application's handover and actions stand.
	Turns []pluginapi.Turn
	Delay *pluginapi.Delay
	// RevertAbortedAt keeps an abort in force for the application after the template has been reverted.
	RevertAbortedAt *metav1.Time

	// Traffic and Weights are the route in force.
	Traffic        *pluginapi.Traffic
	Weights        *v1alpha1.TrafficWeights
	StablePingPong v1alpha1.PingPongType
}

// PositionOf reads a Rollout's position from its status.
func PositionOf(rollout *api.Rollout) Position {
	status, added := &rollout.Status, rollout.PluginStatus
	position := Position{
		WorkloadUID: added.WorkloadUID, WorkloadName: added.WorkloadName, Stable: status.StableRS, New: status.CurrentPodHash, History: added.Revisions,
		Members: added.Members, SettlingSince: added.SettlingSince,
		StepsHash: status.CurrentStepHash, Step: ptr.Deref(status.CurrentStepIndex, 0), KeptUnits: added.KeptUnits,
		Stage: added.Stage, StageSince: added.StageSince,
		Aborted: status.Abort, AbortedAt: status.AbortedAt, AbortedTemplate: added.AbortedTemplate, PromoteFull: status.PromoteFull,
		Pauses: status.PauseConditions, Resumed: status.ControllerPause && len(status.PauseConditions) == 0,
		ExperimentName: status.Canary.CurrentExperiment, StepPlugins: status.Canary.StepPluginStatuses,
		Turns: rollout.ApplicationStatus().Turns, Delay: rollout.ApplicationStatus().Delay, RevertAbortedAt: rollout.ApplicationStatus().RevertAbortedAt,
		Traffic: added.Traffic, Weights: status.Canary.Weights, StablePingPong: status.Canary.StablePingPong,
	}
	for _, kind := range RunKinds {
		position.Analyses[kind] = ptr.Deref(*kind.Field(status), v1alpha1.RolloutAnalysisRunStatus{})
	}
	return position
}

// Updating is true from a new revision's arrival until it is promoted, also while it is aborted.
func (p Position) Updating() bool { return p.Stable != "" && p.Stable != p.New }

// Advancing is true during an update that is not aborted, also while it is paused.
func (p Position) Advancing() bool { return p.Updating() && !p.Aborted }

// RollingBack is true during an update that is aborted.
func (p Position) RollingBack() bool { return p.Updating() && p.Aborted }

// SamePlace reports whether two positions call for the same units and traffic.
func (p Position) SamePlace(other Position) bool {
	return p.Stable == other.Stable && p.New == other.New && p.StepsHash == other.StepsHash && p.Step == other.Step &&
		p.Stage == other.Stage && p.KeptUnits == other.KeptUnits && p.WorkloadUID == other.WorkloadUID && (p.AbortedAt == nil) == (other.AbortedAt == nil) &&
		(p.SettlingSince == nil) == (other.SettlingSince == nil) && slices.EqualFunc(p.Members, other.Members, sameMemberPlace)
}

func sameMemberPlace(a, b pluginapi.MemberStatus) bool {
	return a.Name == b.Name && a.UID == b.UID && a.StableRevision == b.StableRevision && a.NewRevision == b.NewRevision && a.KeptUnits == b.KeptUnits
}

// Pause returns the pause with this reason, and whether there is one.
func (p Position) Pause(reason v1alpha1.PauseReason) (v1alpha1.PauseCondition, bool) {
	if i := slices.IndexFunc(p.Pauses, func(pause v1alpha1.PauseCondition) bool { return pause.Reason == reason }); i >= 0 {
		return p.Pauses[i], true
	}
	return v1alpha1.PauseCondition{}, false
}

// AppliedTraffic is Traffic, which is empty until a route has been applied.
func (p Position) AppliedTraffic() pluginapi.Traffic {
	return ptr.Deref(p.Traffic, pluginapi.Traffic{})
}

// AwaitedTargets says which AWS target group the update is waiting for, or is empty.
func (p Position) AwaitedTargets() string { return p.AppliedTraffic().AwaitedTargets }

// RevisionNumber is the number that users know the new revision by.
func (p Position) RevisionNumber() int64 {
	return pluginapi.Progress{Revisions: p.History}.RevisionNumber(p.New)
}

// RunKind is the part of a strategy that an AnalysisRun belongs to.
type RunKind int

// The kinds of AnalysisRun.
const (
	StepRun RunKind = iota
	BackgroundRun
	PrePromotionRun
	PostPromotionRun
)

// RunKinds lists them.
var RunKinds = [...]RunKind{StepRun, BackgroundRun, PrePromotionRun, PostPromotionRun}

// String is the run's rollout-type label.
func (k RunKind) String() string {
	return []string{v1alpha1.RolloutTypeStepLabel, v1alpha1.RolloutTypeBackgroundRunLabel, v1alpha1.RolloutTypePrePromotionLabel, v1alpha1.RolloutTypePostPromotionLabel}[k]
}

// Field is the field of the status that names the current run of this kind.
func (k RunKind) Field(status *v1alpha1.RolloutStatus) **v1alpha1.RolloutAnalysisRunStatus {
	return []**v1alpha1.RolloutAnalysisRunStatus{
		&status.Canary.CurrentStepAnalysisRunStatus, &status.Canary.CurrentBackgroundAnalysisRunStatus,
		&status.BlueGreen.PrePromotionAnalysisRunStatus, &status.BlueGreen.PostPromotionAnalysisRunStatus,
	}[k]
}
