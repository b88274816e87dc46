// Package stepplugin calls upstream's step plugins for a plugin Rollout.
package stepplugin

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/steps/plugin"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	logutil "github.com/argoproj/argo-rollouts/utils/log"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

type operation struct {
	name    v1alpha1.StepPluginOperation
	call    func(plugin.StepPlugin, *v1alpha1.Rollout) (*v1alpha1.StepPluginStatus, error)
	message string
}

var (
	run       = operation{v1alpha1.StepPluginOperationRun, plugin.StepPlugin.Run, conditions.StepPluginTransitionRunMessage}
	terminate = operation{v1alpha1.StepPluginOperationTerminate, plugin.StepPlugin.Terminate, conditions.StepPluginTransitionTerminateMessage}
	abort     = operation{v1alpha1.StepPluginOperationAbort, plugin.StepPlugin.Abort, conditions.StepPluginTransitionAbortMessage}
)

// Drive undoes the steps of an aborted update, ends those that were left behind while running, and runs the
// current one. It stops at the first error.
func Drive(snapshot pass.Snapshot, plan pass.Plan) pass.Outcome {
	outcome := pass.Outcome{StepPlugins: slices.Clone(plan.StepPlugins)}
	for _, earlier := range slices.Backward(plan.StepPlugins) {
		running := earlier.Phase == v1alpha1.StepPluginPhaseRunning
		switch {
		case outcome.Err != nil || earlier.Operation != run.name || earlier.Disabled:
		case plan.Aborted && (running || earlier.Phase == v1alpha1.StepPluginPhaseSuccessful):
			outcome = perform(snapshot, outcome, abort, earlier.Index)
		case running && earlier.Index != plan.Step:
			outcome = perform(snapshot, outcome, terminate, earlier.Index)
		}
	}
	if outcome.Err == nil && plan.Wait.RunStepPlugin {
		return perform(snapshot, outcome, run, plan.Step)
	}
	return outcome
}

// perform makes one call, and returns the outcome with its result added.
func perform(snapshot pass.Snapshot, outcome pass.Outcome, op operation, index int32) pass.Outcome {
	rollout := standin.Rollout(snapshot.Rollout, snapshot.Workload).DeepCopy()
	rollout.Status.Canary.StepPluginStatuses = slices.Clone(outcome.StepPlugins)
	entry := slices.IndexFunc(outcome.StepPlugins, func(entry v1alpha1.StepPluginStatus) bool { return entry.Index == index && entry.Operation == op.name })
	canary := rollout.Spec.Strategy.Canary
	isPluginStep := canary != nil && index >= 0 && int(index) < len(canary.Steps) && canary.Steps[index].Plugin != nil
	if doneAlready := entry >= 0 && op.name != run.name; doneAlready || !isPluginStep {
		return outcome
	}
	step := *canary.Steps[index].Plugin
	var result *v1alpha1.StepPluginStatus
	resolved, err := plugin.NewResolver().Resolve(index, step, logutil.WithRollout(rollout))
	if err == nil {
		result, err = op.call(resolved, rollout)
	}
	if err != nil {
		outcome.Err = fmt.Errorf("calling %s of step plugin %s (step %d): %w", op.name, step.Name, index+1, err)
		outcome.Events = append(outcome.Events, pass.Warningf(conditions.RolloutReconciliationErrorReason, conditions.RolloutReconciliationErrorMessage, outcome.Err))
	}
	if err != nil || result == nil {
		return outcome
	}

	if entry < 0 {
		entry, outcome.StepPlugins = len(outcome.StepPlugins), append(outcome.StepPlugins, v1alpha1.StepPluginStatus{})
	}
	// A run that succeeds is announced as a completed step.
	succeeded := op.name == run.name && result.Phase == v1alpha1.StepPluginPhaseSuccessful
	if result.Phase != outcome.StepPlugins[entry].Phase && !succeeded && !result.Disabled {
		outcome.Events = append(outcome.Events, pass.Event{
			Warning: result.Phase == v1alpha1.StepPluginPhaseError || result.Phase == v1alpha1.StepPluginPhaseFailed,
			Reason:  conditions.StepPluginTransitionReason, Message: fmt.Sprintf(op.message, step.Name, index+1, result.Phase),
		})
	}
	outcome.StepPlugins[entry] = *result
	if backoff, err := result.Backoff.Duration(); err == nil && result.UpdatedAt != nil {
		outcome.RecheckAfter = pass.Soonest(outcome.RecheckAfter, max(time.Until(result.UpdatedAt.Add(backoff)), time.Millisecond))
	}
	return outcome
}
