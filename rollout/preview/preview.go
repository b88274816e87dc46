// Package preview predicts an update for the CLI's plan, by making the controller's passes over workloads in memory.
// It is the one way into the reconciler's decisions from outside, and its types are internal to this module.
package preview

import (
	"fmt"

	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// Predict changes none of its input. The cluster is asked only by a workload's pre-flight check.
func Predict(input forecast.Input) forecast.Plan {
	w := newWorld(input)
	w.catchUp()
	plan := forecast.Plan{
		Rollout: input.Rollout.Name, Namespace: input.Rollout.Namespace,
		// No list is nil, so that a script finds [] in the JSON.
		Blockers: []forecast.Blocker{}, Warnings: []string{}, Checks: []string{}, Before: []string{}, After: []string{}, Steps: []forecast.Step{},
	}
	position := pass.PositionOf(w.rollout)
	plan.AbortNow = w.abort()
	switch {
	case input.Restart:
		plan.Subject = forecast.Restart
		w.rollout.Spec.RestartAt = new(metav1.NewTime(w.now))
		moves, blockers := w.settle()
		plan.Steps = append(plan.Steps, w.describe(forecast.Step{Name: "Restart", Moves: moves}))
		return withBlockers(plan, "Restart", blockers)
	case len(input.Changes) > 0:
		plan.Subject = forecast.NextChange
		w.changeTemplates(input.Changes)
	case position.RollingBack():
		plan.Subject = forecast.Retry
		w.settle()
		w.rollout.Status.Abort = false
	case position.Stable != position.New:
		plan.Subject = forecast.Update
	default:
		plan.Subject = forecast.NextChange
		changes := map[string]string{}
		for name := range input.Workloads {
			changes[name] = forecast.NextRevision
		}
		w.changeTemplates(changes)
	}
	return w.update(plan)
}

// update takes the world through its steps, and adds each to the plan.
func (w *world) update(plan forecast.Plan) forecast.Plan {
	w.catchUp()
	var abort *forecast.Abort
	for {
		from := pass.PositionOf(w.rollout)
		step := w.stepAt(from)
		moves, blockers, end := w.finishStep()
		step.Moves = moves
		step = end.describe(step)
		// An abort does the same for as long as no pod and no traffic has moved.
		if abort == nil || !sameState(plan.Steps[len(plan.Steps)-1], step) {
			abort = end.abort()
		}
		step.Abort = abort
		plan = withBlockers(plan, step.Name, blockers)
		plan.Steps = append(plan.Steps, step)
		if w.isStuck || !from.Updating() {
			return plan
		}
		// Steps that need nothing are passed in the same decision as the one before them.
		to := pass.PositionOf(w.rollout)
		for from.Step++; w.rollout.Spec.Strategy.Canary != nil && from.Step < to.Step; from.Step++ {
			passed := w.stepAt(from)
			passed.Abort = abort
			plan.Steps = append(plan.Steps, end.describe(passed))
		}
		if !to.Updating() {
			return plan
		}
	}
}

func withBlockers(plan forecast.Plan, step string, messages []string) forecast.Plan {
	for _, message := range messages {
		plan.Blockers = append(plan.Blockers, forecast.Blocker{Step: step, Message: message})
	}
	return plan
}

// stepAt names the step of a position.
func (w *world) stepAt(position pass.Position) forecast.Step {
	steps := api.Canary(w.rollout.Spec.Strategy).Steps
	step := forecast.Step{Moves: []forecast.Move{}}
	switch index := position.Step; {
	case position.Stable == "":
		step.Name = "No steps, since no revision has a ready pod to keep"
	case !position.Updating():
		step.Name = "Back to the stable revision, with no steps"
	case w.rollout.Spec.Strategy.BlueGreen != nil && position.Stage == pluginapi.StagePreview:
		step.Name = "Preview"
	case w.rollout.Spec.Strategy.BlueGreen != nil:
		step.Name = string(position.Stage)
	case int(index) < len(steps):
		step.Index, step.Name = &index, fmt.Sprintf("Step %d/%d, %s", index+1, len(steps), rolloututil.CanaryStepString(steps[index]))
	default:
		step.Name = "Finish"
	}
	return step
}
