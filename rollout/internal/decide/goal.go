package decide

// This file says what the workload should look like at a position.

import (
	"cmp"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// unitsOf is the part of the goal that says how many units belong on each revision.
func unitsOf(s state) resourceplugin.Goal {
	total := s.Workload.Total
	goal := resourceplugin.Goal{StableRevision: cmp.Or(s.Stable, s.New), NewRevision: s.New, NewUnits: total}
	if s.Updating() {
		goal.NewUnits = withKeptUnits(s)
	}
	goal.SideBySide = s.Advancing() && s.Rollout.Spec.Strategy.BlueGreen != nil && s.Workload.SideBySide && s.Stage != pluginapi.StageReplacing
	goal.StableUnits = total
	if !goal.SideBySide {
		// A missing member has a share of the new units, and no part in the total.
		goal.StableUnits = max(total-goal.NewUnits, 0)
	}
	return goal
}

// unitsOnNew is how many units the update should have moved by now. It is 0 at rest and after an abort.
func unitsOnNew(s state) int32 {
	switch {
	case !s.Advancing() || keepsLoneUnit(s):
		return 0
	case isFrozen(s):
		return min(s.KeptUnits, s.weighedUnits())
	case s.Rollout.Spec.Strategy.BlueGreen != nil:
		return blueGreenUnits(s, s.Stage)
	}
	return s.canary().unitsAt(s.step())
}

// keepsLoneUnit is true if a canary has been scaled down to one stable unit during a pause. Following the count
// would replace all that is left of the workload, which no one has approved.
func keepsLoneUnit(s state) bool {
	return s.weighedUnits() == 1 && len(s.newGroup().Units) == 0 && len(s.stableGroup().Units) == int(s.Workload.Total) && s.Rollout.Spec.Strategy.BlueGreen == nil &&
		(s.currentStep().Pause != nil || isFrozen(s))
}

func goalOf(s state, route *pass.Route) resourceplugin.Goal {
	goal := unitsOf(s)
	goal.Paused, goal.Serving = pausesPlugin(s), servingGroups(s, route)
	if s.Sound() && pass.RestartDue(s.Rollout, s.Now) && !restartWouldEmptyASide(s, goal.Serving) {
		goal.RestartAt = s.Rollout.Spec.RestartAt
	}
	return goal
}

// pausesPlugin is true while the user, a result that needs the user, or a fault stops the update where it is.
func pausesPlugin(s state) bool {
	steps, step := s.canary(), s.step()
	// At a step that moves nothing there is nothing to stop, and the count goes on following the replicas.
	betweenMoves := s.Advancing() && step < steps.length() && steps.unitsAt(step) == steps.unitsAt(step-1)
	stopped := !betweenMoves && firstClosed(s, []gate{notPausedByUser, nothingNeedsTheUser}) != nil
	return !s.Aborted && (stopped || isSettling(s) || (s.Advancing() && !s.Sound()))
}

// servingGroups lists the groups that have traffic, had it a moment ago or are about to get it.
func servingGroups(s state, route *pass.Route) []string {
	names := s.AppliedTraffic().Serving
	if route != nil {
		names = pass.Union(names, route.Serving)
	}
	if s.Workload.Total > 1 {
		return names
	}
	// A lone unit has to go even though it serves.
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.groupNamed(name).Temporary })
}

func restartWouldEmptyASide(s state, serving []string) bool {
	return s.Updating() && slices.ContainsFunc(s.Workload.Groups, func(group resourceplugin.Group) bool {
		return len(group.Units) == 1 && !group.Temporary && slices.Contains(serving, group.Name)
	})
}

func untilRestart(s state) time.Duration {
	if at := s.Rollout.Spec.RestartAt; at != nil {
		return at.Sub(s.Now)
	}
	return 0
}

func podMetadata(s state, route *pass.Route) map[string]*v1alpha1.PodTemplateMetadata {
	byGroup, strategy := map[string]*v1alpha1.PodTemplateMetadata{}, s.Rollout.Spec.Strategy
	for _, group := range s.Workload.Groups {
		switch isNew := s.Updating() && group.Revision == s.New; {
		case strategy.BlueGreen != nil && route != nil && group.Name == route.Main.Name:
			byGroup[group.Name] = strategy.BlueGreen.ActiveMetadata
		case strategy.BlueGreen != nil && isNew:
			byGroup[group.Name] = strategy.BlueGreen.PreviewMetadata
		case isNew:
			byGroup[group.Name] = s.canary().CanaryMetadata
		case group.Revision == s.Stable:
			byGroup[group.Name] = s.canary().StableMetadata
		}
	}
	return byGroup
}
