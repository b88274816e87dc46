// Package act carries out a Plan, and says what came of it. It decides nothing, and does not write the status.
package act

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/appcall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/stepplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// Actor acts for one Rollout.
type Actor struct {
	Store     *store.Store
	Plugins   plugincall.Caller
	Analyses  *analysis.Runner
	Calls     *appcall.Caller
	Router    *traffic.Router
	Labeller  *podlabels.Labeller
	Confirmer *Confirmer
}

// Act goes on after a fault, so that no failing part keeps an abort from the plugin.
func (a Actor) Act(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) pass.Outcome {
	replicasErr := a.defaultReplicas(ctx, snapshot)
	if plan.Moved {
		return pass.Outcome{Err: replicasErr}
	}
	callsErr := a.CallApplication(ctx, snapshot, plan)
	// Pods are labelled first, because a mesh may select on those labels.
	pods, metadata := podsToMark(snapshot, plan)
	labelled, labelErr := a.Labeller.Mark(ctx, snapshot.Rollout, pods, metadata)
	labels := pass.Outcome{Err: labelErr}
	if !labelled && labelErr == nil {
		labels.RecheckAfter = pass.AtOnce
	}
	route := pass.Outcome{Err: cmp.Or[error](labelErr, pass.Waiting(""))}
	if labelled || !traffic.SelectsOnHash(snapshot.Rollout.Rollout) {
		route = contained("routing traffic", func() pass.Outcome { return a.Router.Apply(ctx, snapshot, plan) })
	}
	// Neither an analysis nor the pods may run ahead of the traffic.
	var runs pass.Outcome
	if route.Err == nil {
		runs = contained("starting an analysis or experiment", func() pass.Outcome { return a.startRuns(ctx, snapshot, plan) })
	}
	steps := contained("calling a step plugin", func() pass.Outcome { return stepplugin.Drive(snapshot, plan) })
	units := a.moveUnits(ctx, snapshot, plan, route.Err != nil)
	tidyErr := panics.Catch(func() error { return a.Analyses.Tidy(ctx, snapshot.Rollout) })

	return pass.Outcome{
		Route: route.Route, Runs: runs.Runs, Experiment: runs.Experiment, StepPlugins: steps.StepPlugins, Answer: units.Answer,
		Err:          cmp.Or(route.Err, units.Err, runs.Err, steps.Err, callsErr, labels.Err, tidyErr, replicasErr),
		Events:       slices.Concat(route.Events, runs.Events, steps.Events),
		RecheckAfter: pass.Soonest(labels.RecheckAfter, route.RecheckAfter, runs.RecheckAfter, steps.RecheckAfter, units.RecheckAfter),
	}
}

// CallApplication has the plan's calls under way, and no others. It waits for none of them.
func (a Actor) CallApplication(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) error {
	spec, calls := snapshot.Application.Spec, plan.Application.Calls
	a.Calls.Sync(ctx, spec, calls)
	return panics.Catch(func() error { return a.Analyses.SyncCalls(ctx, snapshot.Rollout, spec, calls) })
}

// contained makes a panic in a part that runs upstream's code a fault like any other.
func contained(doing string, part func() pass.Outcome) (outcome pass.Outcome) {
	if err := panics.Catch(func() error { outcome = part(); return nil }); err != nil {
		return pass.Outcome{Err: fmt.Errorf("%s: %w", doing, err)}
	}
	return outcome
}

// defaultReplicas writes the field, because the scale subresource fails without it.
func (a Actor) defaultReplicas(ctx context.Context, snapshot pass.Snapshot) error {
	if !snapshot.Sound() || !snapshot.Workload.UsesReplicas || snapshot.Rollout.Spec.Replicas != nil {
		return nil
	}
	return a.Store.Patch(ctx, store.Patch{Spec: store.Spec{Replicas: 1}})
}

// moveUnits lets an abort go on even if the traffic is behind, since the goal protects every side that may have some.
func (a Actor) moveUnits(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan, trafficIsBehind bool) pass.Outcome {
	if plan.Goal == nil || snapshot.Claim == nil {
		return pass.Outcome{}
	}
	plan.Goal = new(*plan.Goal)
	plan.Goal.Paused = plan.Goal.Paused || (trafficIsBehind && !plan.RollingBack())
	var answer pass.Answer
	if snapshot.HasList() {
		answer = a.moveMembers(ctx, snapshot, plan)
	} else {
		answer = a.Plugins.Call(methodFor(plan.RollingBack()), snapshot.Rollout, *snapshot.Claim, plan.Goal)
	}
	return pass.Outcome{Answer: &answer, Err: answer.Err, RecheckAfter: answer.RequeueAfter}
}

func methodFor(aborting bool) plugincall.Method {
	if aborting {
		return resourceplugin.ResourcePlugin.Abort
	}
	return resourceplugin.ResourcePlugin.Run
}
