// Package decide works out what a plugin Rollout should do next. It has no client and no clock: all that it knows
// is in the Snapshot, and all that it wants is in the Plan.
//
// There are three kinds of function here. A rule takes a state and returns the next one. A gate gives a reason to
// wait, or none. The rest answer questions about a state.
package decide

import (
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// state is the facts, and the position that the rules so far have reached. It is always passed by value.
type state struct {
	*pass.Snapshot
	pass.Position
	abortCause string
	events     []pass.Event
}

// rules bring the stored position up to date with what has happened since, in this order.
var rules = []func(state) state{
	leaveList,
	followMembers,
	followWorkload,
	adopt,
	followTemplate,
	endSettling,
	followSteps,
	followUser,
	skipToEnd,
	followAnalyses,
	followExperiment,
	abortIfAPluginFailed,
	followAbortedRevert,
	followTurns,
	advance,
	abortIfOverdue,
	rememberMembers,
}

// Decide returns what to do next.
func Decide(snapshot pass.Snapshot) pass.Plan {
	stored := pass.PositionOf(snapshot.Rollout)
	s := state{Snapshot: &snapshot, Position: stored}
	for _, rule := range rules {
		s = rule(s)
	}

	wait, route := firstWait(s), routeOf(s)
	progress, deadline := progressOf(s, wait)
	plan := pass.Plan{
		Position: s.Position, Moved: !s.SamePlace(stored), AbortCause: s.abortCause, Wait: wait, Progress: progress,
		Route: route, ReleaseServices: s.Sound() && route == nil, PodMetadata: podMetadata(s, route),
		StartRuns: slices.Concat(backgroundRunToStart(s), wait.StartRuns), Application: applicationPlan(s, wait), Events: s.events,
		RecheckAfter: pass.Soonest(wait.Until.Sub(s.Now), deadline.Sub(s.Now), untilRestart(s)),
	}
	if hasGoal(s) {
		plan.Goal = new(goalOf(s, route))
		plan.Goal.Permit, plan.Shares = plan.Application.Permit, sharesOf(s)
	}
	return plan
}

// hasGoal is always true of an abort. Anything else needs a report, and an update needs a strategy that has been valid.
// While something is wrong that update's goal is paused, which still has a lost unit come back on its own revision.
func hasGoal(s state) bool {
	knowsStrategy := s.Sound() || s.Stable == s.New || (s.Stable != "" && s.Rollout.PluginStatus.LastValidStrategy != nil)
	return s.RollingBack() || (s.Reported && s.New != "" && knowsStrategy)
}

func announce(s state, event pass.Event) state {
	s.events = append(slices.Clip(s.events), event)
	return s
}

func (s state) stableGroup() resourceplugin.Group { return s.Workload.Group(s.Stable) }
func (s state) newGroup() resourceplugin.Group    { return s.Workload.Group(s.New) }

func (s state) groupNamed(name string) resourceplugin.Group {
	return lists.Find(s.Workload.Groups, func(group resourceplugin.Group) bool { return group.Name == name })
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
