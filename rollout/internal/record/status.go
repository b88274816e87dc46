// Package record works out the status from a pass's Snapshot, Plan and Outcome, writes it once, and then sends the events.
package record

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// Result is all that a pass leaves behind.
type Result struct {
	// Rollout is a copy that has the next status.
	Rollout      *api.Rollout
	Events       []pass.Event
	RecheckAfter time.Duration
}

// Status changes none of its arguments. Each function that it calls fills in one part of the copy, and returns the
// events that go with that part.
func Status(snapshot pass.Snapshot, plan pass.Plan, outcome pass.Outcome) Result {
	next := snapshot.Rollout.DeepCopy()
	setPosition(next, plan.Position, outcome)
	setWorkload(next, snapshot)
	applicationRecheck := setApplication(next, snapshot, plan)
	routeEvents, untilDrained := setRoute(next, snapshot, plan, outcome.Route)
	events := slices.Concat(plan.Events, outcome.Events, routeEvents,
		setMoves(next, snapshot, plan, outcome), setWarnings(next, snapshot, outcome.Answer), setPhase(next, snapshot, plan, outcome))
	return Result{next, events, pass.Soonest(snapshot.RecheckAfter, plan.RecheckAfter, outcome.RecheckAfter, applicationRecheck, untilDrained)}
}

func setPosition(next *api.Rollout, position pass.Position, outcome pass.Outcome) {
	status, added, strategy := &next.Status, &next.PluginStatus, next.Spec.Strategy
	// The plugin's own state is kept by member in a list.
	if changesShape := (len(position.Members) > 0) != (len(added.Members) > 0); changesShape || position.New != status.CurrentPodHash {
		added.Moves = nil
	}
	added.Members, added.SettlingSince = position.Members, position.SettlingSince
	added.WorkloadUID, added.Revisions, added.Stage, added.StageSince = position.WorkloadUID, position.History, position.Stage, position.StageSince
	added.WorkloadName, added.KeptUnits, added.AbortedTemplate = position.WorkloadName, position.KeptUnits, position.AbortedTemplate
	status.StableRS, status.CurrentPodHash, status.CurrentStepHash = position.Stable, position.New, position.StepsHash
	status.CurrentStepIndex = nil
	if hasSteps := strategy.Canary != nil && len(strategy.Canary.Steps) > 0; position.Step > 0 || (hasSteps && position.New != "") {
		status.CurrentStepIndex = &position.Step
	}
	status.Abort, status.AbortedAt, status.PromoteFull = position.Aborted, position.AbortedAt, position.PromoteFull
	status.PauseConditions, status.ControllerPause = position.Pauses, len(position.Pauses) > 0 || position.Resumed
	status.BlueGreen.ScaleUpPreviewCheckPoint = position.Stage != pluginapi.StagePreview && strategy.BlueGreen != nil && strategy.BlueGreen.PreviewReplicaCount != nil
	added.Traffic, status.Canary.Weights, status.Canary.StablePingPong = position.Traffic, position.Weights, position.StablePingPong

	for _, kind := range pass.RunKinds {
		*kind.Field(status) = nil
		if started := outcome.Runs[kind]; started != "" {
			*kind.Field(status) = &v1alpha1.RolloutAnalysisRunStatus{Name: started, Status: v1alpha1.AnalysisPhasePending}
		} else if position.Analyses[kind].Name != "" {
			*kind.Field(status) = &position.Analyses[kind]
		}
	}
	status.Canary.CurrentExperiment, status.Canary.StepPluginStatuses = cmp.Or(outcome.Experiment, position.ExperimentName), position.StepPlugins
	if outcome.StepPlugins != nil {
		status.Canary.StepPluginStatuses = outcome.StepPlugins
	}
}

// setWorkload copies what the plugin has reported, and notes a spec that has passed every check.
func setWorkload(next *api.Rollout, snapshot pass.Snapshot) {
	status, workload := &next.Status, snapshot.Workload
	if !snapshot.Reported || status.CurrentPodHash == "" {
		return
	}
	status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas, status.HPAReplicas = 0, 0, 0, 0, 0
	for _, group := range workload.Groups {
		units := int32(len(group.Units))
		status.Replicas += units
		status.ReadyReplicas += group.Ready
		status.AvailableReplicas += group.Available
		if group.Revision == status.CurrentPodHash {
			status.UpdatedReplicas = max(status.UpdatedReplicas, units)
		}
		if !group.Temporary {
			status.HPAReplicas += units
		}
	}
	next.PluginStatus.DesiredReplicas, status.Selector = workload.Total, api.SelectorOf(workload).String()
	next.PluginStatus.Layout = workload.Layout
	if !snapshot.Sound() {
		return
	}
	next.PluginStatus.LastValidStrategy, next.PluginStatus.LastValidConfig = new(next.Spec.Strategy), next.Plugin.Config
	if next.Spec.Strategy.BlueGreen == nil {
		status.BlueGreen = v1alpha1.BlueGreenStatus{}
	}
	// Until the revision is known, an edit may still turn out to be an update.
	if workload.Revision != "" {
		status.ObservedGeneration = strconv.FormatInt(next.Generation, 10)
		status.WorkloadObservedGeneration = strconv.FormatInt(workload.Generation, 10)
	}
}
