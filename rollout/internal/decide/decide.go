// Package decide works out what a plugin Rollout should do next. It has no client and no clock: everything
// it knows is in its Input, and everything it wants is in its Decision.
package decide

import (
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Input is what has been observed.
type Input struct {
	Rollout *api.Rollout
	// Workload is the plugin's report, or nil if it could not give one. Trouble then says why.
	Workload *resourceplugin.WorkloadState
	// Outcome is the plugin's answer to a goal, if it has just been given one.
	Outcome *Outcome
	// Trouble is a passing fault to tell the user about.
	Trouble string
	// Runs are the AnalysisRuns that the status names, and Experiment its Experiment, where they exist.
	Runs       map[string]Run
	Experiment *Run
	Warnings   []resourceplugin.Warning
	Now        time.Time
}

// Outcome is a goal and what the plugin said to it.
type Outcome struct {
	Goal    resourceplugin.Goal
	Phase   resourceplugin.Phase
	Message string
	Status  map[string]any
}

// Decision is the next status and the actions that go with it.
type Decision struct {
	Rollout *api.Rollout
	// Goal is for the plugin's Abort if Abort is set, and else for its Run. It is nil if there is no report.
	Goal  *resourceplugin.Goal
	Abort bool
	// Route is nil if the strategy has neither Services nor a router.
	Route *Route
	// StartRuns are the analyses to start. Any run that the status does not name is to be stopped.
	StartRuns       []RunKind
	StartExperiment bool
	// RunStepPlugin says to run the current step's plugin.
	RunStepPlugin bool
	// PodMetadata is what the strategy wants on each group's pods, by group name.
	PodMetadata map[string]*v1alpha1.PodTemplateMetadata
	// Events are to be sent once the status is stored.
	Events []Event
	// After is when time alone will change the decision, or 0.
	After time.Duration
}

// Event is a Kubernetes event on the Rollout.
type Event struct {
	Warning         bool
	Reason, Message string
}

// decider holds one decision while it is made.
type decider struct {
	Decision
	in       Input
	workload resourceplugin.WorkloadState
	spec     *v1alpha1.RolloutSpec
	status   *v1alpha1.RolloutStatus
	progress *api.PluginStatus
	now      metav1.Time

	// resumed says that the user has cleared a pause that we set.
	resumed bool
	// abortCause is set if this decision is what aborts the update.
	abortCause string
	// awaited is what the strategy is waiting for, apart from the workload.
	awaited string
	// untimed says that this wait does not count toward the progress deadline.
	untimed bool
}

// Decide returns what to do next. It does not change its input.
func Decide(in Input) Decision {
	d := newDecider(in)
	if in.Workload == nil || (d.workload.Revision == "" && d.status.CurrentPodHash == "") {
		d.followUser()
		d.summariseBlind()
		return d.Decision
	}
	d.followRevision()
	d.followUser()
	if outcome := in.Outcome; outcome != nil && outcome.Phase == resourceplugin.PhaseFailed && d.advancing() {
		d.abort("the resource plugin failed: " + outcome.Message)
	}
	d.recordOutcome()
	if d.advancing() && d.spec.Strategy.BlueGreen != nil {
		d.advanceBlueGreen()
	} else if d.advancing() {
		d.advanceCanary()
	}
	d.watchDeadline(d.remaining(d.goal()))

	d.Route = d.route()
	d.Goal, d.Abort = new(d.goal()), d.status.Abort
	d.recordMove()
	d.choosePodMetadata()
	d.warn()
	d.summarise()
	return d.Decision
}

func newDecider(in Input) *decider {
	next := in.Rollout.DeepCopy()
	d := &decider{
		Decision: Decision{Rollout: next}, in: in,
		spec: &next.Spec, status: &next.Status, progress: &next.PluginStatus,
		now: metav1.NewTime(in.Now),
	}
	if in.Workload != nil {
		d.workload = *in.Workload
	}
	return d
}

// updating is true from a new revision's arrival until it is promoted, also while it is aborted.
func (d *decider) updating() bool {
	return d.status.StableRS != "" && d.status.StableRS != d.status.CurrentPodHash
}

func (d *decider) advancing() bool { return d.updating() && !d.status.Abort }

func (d *decider) stable() resourceplugin.Group { return d.workload.Group(d.status.StableRS) }
func (d *decider) target() resourceplugin.Group { return d.workload.Group(d.status.CurrentPodHash) }

func (d *decider) event(reason, format string, args ...any) {
	d.Events = append(d.Events, Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (d *decider) warningEvent(reason, message string) {
	d.Events = append(d.Events, Event{Warning: true, Reason: reason, Message: message})
}

// elapsed reports whether a moment has come, and if not asks to be woken then.
func (d *decider) elapsed(moment time.Time) bool {
	remaining := moment.Sub(d.in.Now)
	d.After = Sooner(d.After, remaining)
	return remaining <= 0
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
