package pass

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Outcome is what came of carrying out a Plan.
type Outcome struct {
	// Route is nil unless the plan's route is now in force.
	Route *AppliedRoute
	// Runs and Experiment hold the names of what was started. A name is stored one pass before its object is created.
	Runs       map[RunKind]string
	Experiment string
	// StepPlugins replaces the position's, unless it is nil.
	StepPlugins []v1alpha1.StepPluginStatus
	// Answer is nil unless the plugin was given the goal.
	Answer *Answer

	// Err is the first thing that went wrong.
	Err          error
	Events       []Event
	RecheckAfter time.Duration
}

// AppliedRoute is what the routers said of a route.
type AppliedRoute struct {
	// Verified is nil if no router can verify a weight.
	Verified *bool
	// AwaitedTargets says which AWS target group still lacks pods of the main group, if one does.
	AwaitedTargets string
	// ALB and ALBs are what that router has found out about its load balancers.
	ALB  *v1alpha1.ALBStatus
	ALBs []v1alpha1.ALBStatus
	At   time.Time
	// SettleDelay is how long a group keeps its last unit after losing its traffic.
	SettleDelay time.Duration
}

// Waiting is an error that is a normal part of an update. Its text, if it has any, is for status.message. Like any
// error it brings another pass after a back-off, but it is neither logged nor counted.
type Waiting string

func (w Waiting) Error() string { return string(w) }

// DecisiveAnswer returns the plugin's answer if it ends the plan's wait or fails the update, and else nil. Only
// decide moves an update, so such an answer goes into the Snapshot of another pass, which follows at once. If a
// restart loses it, the plugin is asked again.
func DecisiveAnswer(snapshot Snapshot, plan Plan, outcome Outcome) *Answer {
	answer := outcome.Answer
	if answer == nil || answer.Invalid != "" || !plan.Advancing() {
		return nil
	}
	endsWait := plan.Wait.ForGoal && answer.Phase == resourceplugin.PhaseSuccessful && snapshot.Workload.Revision == plan.New
	if !endsWait && answer.Phase != resourceplugin.PhaseFailed {
		return nil
	}
	// The next pass compares its own report with this pass's, to see whether a unit has failed in between.
	decisive := *answer
	decisive.Workload = snapshot.Workload
	return &decisive
}
