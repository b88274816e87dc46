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
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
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
// current one. It records the results in the decision.
func Drive(decision *decide.Decision, workload resourceplugin.WorkloadState) error {
	status := &decision.Rollout.Status
	current := ptr.Deref(status.CurrentStepIndex, 0)
	for _, earlier := range slices.Backward(slices.Clone(status.Canary.StepPluginStatuses)) {
		running := earlier.Phase == v1alpha1.StepPluginPhaseRunning
		var err error
		switch {
		case earlier.Operation != run.name || earlier.Disabled:
		case status.Abort && (running || earlier.Phase == v1alpha1.StepPluginPhaseSuccessful):
			err = perform(decision, workload, abort, earlier.Index)
		case running && earlier.Index != current:
			err = perform(decision, workload, terminate, earlier.Index)
		}
		if err != nil {
			return err
		}
	}
	if !decision.RunStepPlugin {
		return nil
	}
	return perform(decision, workload, run, current)
}

func perform(decision *decide.Decision, workload resourceplugin.WorkloadState, op operation, index int32) error {
	rollout := standin.Rollout(decision.Rollout, workload).DeepCopy()
	entries := &decision.Rollout.Status.Canary.StepPluginStatuses
	position := slices.IndexFunc(*entries, func(entry v1alpha1.StepPluginStatus) bool { return entry.Index == index && entry.Operation == op.name })
	canary := rollout.Spec.Strategy.Canary
	if canary == nil || int(index) >= len(canary.Steps) || canary.Steps[index].Plugin == nil || (position >= 0 && op.name != run.name) {
		return nil
	}
	step := *canary.Steps[index].Plugin
	var result *v1alpha1.StepPluginStatus
	resolved, err := plugin.NewResolver().Resolve(index, step, logutil.WithRollout(rollout))
	if err == nil {
		result, err = op.call(resolved, rollout)
	}
	if err != nil {
		return fmt.Errorf("calling %s of step plugin %s (step %d): %w", op.name, step.Name, index+1, err)
	}
	if result == nil {
		return nil
	}

	if position < 0 {
		position, *entries = len(*entries), append(*entries, v1alpha1.StepPluginStatus{})
	}
	// A run that succeeds is announced as a completed step.
	succeeded := op.name == run.name && result.Phase == v1alpha1.StepPluginPhaseSuccessful
	if result.Phase != (*entries)[position].Phase && !succeeded && !result.Disabled {
		decision.Events = append(decision.Events, decide.Event{
			Warning: result.Phase == v1alpha1.StepPluginPhaseError || result.Phase == v1alpha1.StepPluginPhaseFailed,
			Reason:  conditions.StepPluginTransitionReason, Message: fmt.Sprintf(op.message, step.Name, index+1, result.Phase),
		})
	}
	(*entries)[position] = *result
	if backoff, err := result.Backoff.Duration(); err == nil && result.UpdatedAt != nil {
		decision.After = decide.Sooner(decision.After, max(time.Until(result.UpdatedAt.Add(backoff)), time.Millisecond))
	}
	return nil
}
