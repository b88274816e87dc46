package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// step is a part of a rule.
type step func(*host, context.Context) error

type rule struct {
	// id names the subtest, and name completes "the plugin ...".
	id, name string
	// given brings a new workload to where check starts.
	given, check step
	// unless, if set, returns a reason why the rule does not apply to the plugin, or "".
	unless       func(resourceplugin.WorkloadState) string
	onlyWithPods bool
}

// rules are in the order of Check, which does without given: each rule that needs no pods starts from where the one
// before left the workload.
var rules = []rule{
	{id: "Report", name: "reports the workload", given: untouched, check: (*host).adopts},
	{id: "Hold", name: "holds when it has no goal", given: atRest, check: (*host).holdsFirstUpdate},
	{id: "StaleGoal", name: "moves nothing for a goal that does not fit", given: pending, check: (*host).ignoresStaleGoals},
	{id: "Pause", name: "takes no unit while paused", given: pending, check: (*host).respectsPause},
	{id: "Converge", name: "converges", given: pending, check: (*host).movesOneUnit},
	{id: "Repeat", name: "is harmless when a call is repeated", given: oneMoved, check: (*host).repeatsHarmlessly},
	{id: "PauseInAbort", name: "takes no unit while paused", given: oneMoved, check: (*host).respectsPauseInAbort, unless: cannotRevert, onlyWithPods: true},
	{id: "Labels", name: "gives labels that select each group's pods", given: pending, check: (*host).labelsSelectGroups, unless: noLabels, onlyWithPods: true},
	{id: "Layout", name: "gives a layout that fits the pods", given: oneMoved, check: (*host).layoutFits, unless: noLayout, onlyWithPods: true},
	{id: "Readiness", name: "calls a unit ready only when all of its pods are", given: oneMoved, check: (*host).seesEveryPod, onlyWithPods: true},
	{id: "OneAtATime", name: "takes no unit while another is down", given: oneMoved, check: (*host).waitsForDownUnit, onlyWithPods: true},
	{id: "Budget", name: "keeps to a PodDisruptionBudget", given: oneMoved, check: (*host).updatesWithinBudgets, onlyWithPods: true},
	{id: "BudgetInAbort", name: "keeps to a PodDisruptionBudget", given: oneMoved, check: (*host).abortsWithinBudgets, unless: cannotRevert, onlyWithPods: true},
	{id: "Abort", name: "aborts from any point", given: oneMoved, check: (*host).abortsFromOneUnit},
	{id: "AbortMidMove", name: "aborts from any point", given: pending, check: (*host).abortsMidMove, unless: cannotRevert},
	{id: "AbortFromFull", name: "aborts from any point", given: pending, check: (*host).abortsFromFull, unless: cannotRevert},
	{id: "Serving", name: "never empties a serving group", given: pending, check: (*host).keepsServing},
	{id: "LostStatus", name: "survives a restart and the loss of its Status", given: pending, check: (*host).survivesRestarts},
	{id: "HoldAgain", name: "holds again after an update", given: pending, check: (*host).holdsSecondUpdate},
	{id: "Permit", name: "takes no ready unit without a permit", given: pending, check: (*host).waitsForPermit, unless: noPermits},
	{id: "Proposals", name: "proposes the units that it would take", given: pending, check: (*host).proposes, unless: noPermits},
	{id: "PermitOrder", name: "updates in the permit's order", given: pending, check: (*host).updatesInOrder, unless: noPermits},
	{id: "PermitOrderInAbort", name: "aborts in the permit's order", given: allMoved, check: (*host).abortsInOrder, unless: noPermits},
	{id: "Terminate", name: "terminates twice without error", given: pending, check: (*host).terminatesTwice},
	{id: "TerminateMidUpdate", name: "finishes no update by terminating", given: oneMoved, check: (*host).terminatesMidUpdate, onlyWithPods: true},
	{id: "Release", name: "releases a workload at rest", given: atRest, check: (*host).releases, onlyWithPods: true},
}

// These are where a rule can start.
var (
	untouched step = func(*host, context.Context) error { return nil }
	atRest    step = (*host).adopts
	edited         = atRest.then(func(h *host, ctx context.Context) error { return h.edit(ctx, "v2") })
	pending        = edited.then(func(h *host, ctx context.Context) error { return h.awaitRevision(ctx, "v2") })
	oneMoved       = pending.then((*host).movesOneUnit)
	allMoved       = pending.then(func(h *host, ctx context.Context) error { return h.moveTo(ctx, h.total) })
)

func (first step) then(second step) step {
	return func(h *host, ctx context.Context) error {
		if err := first(h, ctx); err != nil {
			return err
		}
		return second(h, ctx)
	}
}

func (r rule) whyNot(h *host) string {
	if r.unless == nil {
		return ""
	}
	return r.unless(h.state)
}

func (r rule) brokenBy(err error) error {
	name := r.name
	if errors.Is(err, errRefused) {
		name = "gives replies that make sense"
	}
	return fmt.Errorf("the plugin broke the rule %q: %w", name, err)
}

func noPermits(state resourceplugin.WorkloadState) string {
	return reasonIf(!state.ObeysPermit, "the plugin does not report ObeysPermit")
}

func cannotRevert(state resourceplugin.WorkloadState) string {
	return reasonIf(state.CannotRevert, "the plugin reports CannotRevert")
}

func noLayout(state resourceplugin.WorkloadState) string {
	return reasonIf(state.Layout == nil, "the plugin reports no Layout")
}

func noLabels(state resourceplugin.WorkloadState) string {
	hasLabels := slices.ContainsFunc(state.Groups, func(group resourceplugin.Group) bool { return len(group.Labels) > 0 })
	return reasonIf(!hasLabels, "the plugin reports no Labels, so its Rollouts can name no Service")
}

func reasonIf(applies bool, reason string) string {
	if applies {
		return reason
	}
	return ""
}
