package pass

import (
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Plan is what has been decided: where the update stands now, and what to do about it.
type Plan struct {
	Position
	// Moved says that this is not the stored position. It must be stored before anything is done about it, so that
	// no unit is taken for a step that a crash or the user's own write then takes back.
	Moved bool
	// AbortCause is set if this plan aborts the update of its own accord.
	AbortCause string
	// Wait is the first reason why the update does not advance.
	Wait     Wait
	Progress Progress

	// Goal is for the plugin's Abort if the update is aborted, and else for its Run. Nil means no call.
	Goal *resourceplugin.Goal
	// Shares splits the goal's NewUnits among the members of a list, by their names.
	Shares map[string]int32
	// Route is nil if the traffic is to be left as it is.
	Route *Route
	// ReleaseServices says that no Service should be narrowed.
	ReleaseServices bool
	// PodMetadata is what the strategy wants on each group's pods, by group name.
	PodMetadata map[string]*v1alpha1.PodTemplateMetadata
	StartRuns   []RunKind
	Application ApplicationPlan

	// Events are to be sent once the status is stored.
	Events []Event
	// RecheckAfter is when time alone will change the plan, or 0.
	RecheckAfter time.Duration
}

// Wait is a reason not to advance. The zero value stands for none.
type Wait struct {
	// Gate is for metrics, and Reason for status.message.
	Gate   Gate
	Reason string
	// Until is when the wait ends by itself, if it does.
	Until time.Time
	// StopsDeadline says that this wait does not count toward the progress deadline.
	StopsDeadline bool

	// At most one of the following says what has to happen for the wait to end.
	Pause           v1alpha1.PauseReason
	StartRuns       []RunKind
	StartExperiment bool
	RunStepPlugin   bool
	ForGoal         bool
	ForApplication  bool
}

// Progress is how the Rollout is doing against its progress deadline.
type Progress struct {
	// Target names what is being worked toward, and Fewest is the fewest units that have been out of place for it.
	Target string
	Fewest int32
	// Remaining counts the units that are not yet available where they belong, and Shortfall describes them.
	Remaining int32
	Shortfall string
	// Made says that the deadline starts again now, and TimedOut that it has passed.
	Made, TimedOut bool
	// Crashes names a unit on the new revision that is unsteady, if there is one.
	Crashes string
	// RunsInPause says that the deadline runs although the update is in a pause.
	RunsInPause bool
}

// Event is a Kubernetes event on the Rollout.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Normalf returns an event that is no warning.
func Normalf(reason, format string, args ...any) Event {
	return Event{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning event.
func Warningf(reason, format string, args ...any) Event {
	return Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// WithDetail joins two parts of a message with a colon. Either may be empty.
func WithDetail(message, detail string) string {
	if message == "" || detail == "" {
		return message + detail
	}
	return message + ": " + detail
}

// AtOnce, as a delay, brings a second pass in the same turn, and after that puts the Rollout at the back of its queue.
const AtOnce = time.Nanosecond

// Soonest returns the shortest of the delays, where 0 and less mean never.
func Soonest(delays ...time.Duration) time.Duration {
	var soonest time.Duration
	for _, delay := range delays {
		if delay > 0 && (soonest == 0 || delay < soonest) {
			soonest = delay
		}
	}
	return soonest
}

// PausedByUser is the reason to wait that spec.paused gives.
const PausedByUser = "manually paused"
