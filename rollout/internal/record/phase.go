package record

// This file sums the rest of the status up: in upstream's conditions, the phase and the message.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func setPhase(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan, outcome pass.Outcome) []pass.Event {
	status, now := &next.Status, snapshot.Now
	if invalid := cmp.Or(snapshot.Invalid, cmp.Or(outcome.Answer, &pass.Answer{}).Invalid); invalid != "" {
		events := setAborted(next, snapshot, plan)
		setInvalid(next, invalid, now)
		if plan.RollingBack() {
			status.Message += " (" + pass.WithDetail("the update is aborted", cmp.Or(faultOf(outcome), plan.Application.Waiting, pluginMessage(plan, outcome))) + ")"
		}
		return events
	}
	conditions.RemoveRolloutCondition(status, v1alpha1.InvalidSpec)
	settled, pause := isSettled(next, snapshot, plan), pauseOf(next)
	setProgressing(next, now, plan, settled, pause != "" && !plan.Progress.RunsInPause)
	events := slices.Concat(setAborted(next, snapshot, plan), setCompleted(next, snapshot, plan), setPaused(next, snapshot, plan, pause != ""))
	setHealthy(next, now, settled && pause == "")

	// The plugin can say more closely than a gate what the units are waiting for.
	reason := plan.Wait.Reason
	if reason == pause {
		reason = ""
	}
	fault := cmp.Or(snapshot.Unknown, faultOf(outcome))
	detail := pass.WithDetail(plan.Progress.Crashes, cmp.Or(fault, plan.Application.Waiting, plan.AwaitedTargets(), pluginMessage(plan, outcome), reason, plan.Progress.Shortfall))
	if plan.SettlingSince != nil && plan.Advancing() {
		detail = cmp.Or(fault, reason, detail)
	}
	if snapshot.WaitingEdit != "" {
		detail = strings.TrimPrefix(detail+"; "+snapshot.WaitingEdit, "; ")
	}
	switch progressing := pass.Condition(status, v1alpha1.RolloutProgressing); {
	case progressing.Status == corev1.ConditionFalse:
		status.Phase, status.Message = v1alpha1.RolloutPhaseDegraded, bracketDetail(pass.WithDetail(progressing.Reason, progressing.Message), detail)
	case pause != "":
		status.Phase, status.Message = v1alpha1.RolloutPhasePaused, bracketDetail(pause, detail)
	case settled:
		status.Phase, status.Message = v1alpha1.RolloutPhaseHealthy, fault
	default:
		status.Phase, status.Message = v1alpha1.RolloutPhaseProgressing, cmp.Or(detail, "waiting for all steps to complete")
	}
	return events
}

// setInvalid keeps the position, so that the Rollout carries on once it is corrected.
func setInvalid(next *api.Rollout, reason string, now time.Time) {
	message := fmt.Sprintf("The Rollout %q is invalid: %s", next.Name, reason)
	cause := conditions.InvalidSpecReason
	if next.Plugin == nil {
		cause = api.PluginMissingReason
	}
	setCondition(next, now, v1alpha1.InvalidSpec, corev1.ConditionTrue, cause, message)
	setHealthy(next, now, false)
	next.Status.Phase, next.Status.Message = v1alpha1.RolloutPhaseDegraded, pass.WithDetail(string(v1alpha1.InvalidSpec), message)
	next.Status.ObservedGeneration = strconv.FormatInt(next.Generation, 10)
	// Time spent invalid does not count toward the progress deadline.
	next.PluginStatus.Target = ""
}

// faultOf leaves out conflicts, which the next pass gets past.
func faultOf(outcome pass.Outcome) string {
	if outcome.Err == nil || apierrors.IsConflict(outcome.Err) {
		return ""
	}
	return outcome.Err.Error()
}

func pluginMessage(plan pass.Plan, outcome pass.Outcome) string {
	if answer := outcome.Answer; answer != nil && (answer.Phase != resourceplugin.PhaseSuccessful || plan.RollingBack()) {
		return answer.Message
	}
	return ""
}

// pauseOf says why the Rollout is paused, or is empty.
func pauseOf(rollout *api.Rollout) string {
	if rollout.Spec.Paused {
		return pass.PausedByUser
	}
	if pauses := rollout.Status.PauseConditions; len(pauses) > 0 {
		return string(pauses[0].Reason)
	}
	return ""
}

// isSettled is true at rest, with every unit available on the stable revision and the traffic going there.
func isSettled(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan) bool {
	if plan.Stable == "" || plan.Updating() || pass.RestartDue(next, snapshot.Now) || len(plan.Turns) > 0 {
		return false
	}
	if !snapshot.Reported {
		return pass.Condition(&next.Status, v1alpha1.RolloutProgressing).Reason == conditions.NewRSAvailableReason
	}
	hasOtherUnits := slices.ContainsFunc(snapshot.Workload.Groups, func(group resourceplugin.Group) bool {
		return len(group.Units) > 0 && (group.Temporary || group.Revision != plan.Stable)
	})
	activeOnStable := next.Spec.Strategy.BlueGreen == nil || next.Status.BlueGreen.ActiveSelector == plan.Stable
	routeInForce := !next.MovesTraffic() || next.PluginStatus.Traffic != nil
	return plan.Progress.Remaining == 0 && !hasOtherUnits && activeOnStable && routeInForce
}

func setProgressing(next *api.Rollout, now time.Time, plan pass.Plan, settled, paused bool) {
	const kind = v1alpha1.RolloutProgressing
	next.PluginStatus.Target, next.PluginStatus.Remaining = plan.Progress.Target, plan.Progress.Fewest
	switch before := pass.Condition(&next.Status, kind).Reason; {
	case plan.RollingBack():
	case settled:
		setCondition(next, now, kind, corev1.ConditionTrue, conditions.NewRSAvailableReason, fmt.Sprintf("Revision %q has successfully progressed.", plan.New))
	case paused:
		setCondition(next, now, kind, corev1.ConditionUnknown, conditions.RolloutPausedReason, conditions.RolloutPausedMessage)
	case plan.Progress.Made:
		reason := conditions.ReplicaSetUpdatedReason
		if wasComplete := before == conditions.NewRSAvailableReason || before == conditions.ReplicaSetNotAvailableReason; wasComplete && !plan.Updating() {
			reason = conditions.ReplicaSetNotAvailableReason
		}
		setCondition(next, now, kind, corev1.ConditionTrue, reason, fmt.Sprintf(conditions.RolloutProgressingMessage, next.Name)).LastUpdateTime = metav1.NewTime(now)
	case plan.Progress.TimedOut:
		setCondition(next, now, kind, corev1.ConditionFalse, conditions.TimedOutReason, fmt.Sprintf(conditions.RolloutTimeOutMessage, next.Name))
	}
}

func setAborted(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan) []pass.Event {
	// The abort of a list goes on through changes of its new revision.
	stored := snapshot.Rollout.Status
	isSameAbort := stored.CurrentPodHash == plan.New || (stored.AbortedAt != nil && stored.AbortedAt.Equal(plan.AbortedAt))
	recorded := pass.ShowsAbort(&next.Status) && isSameAbort && plan.AbortCause == ""
	if !plan.RollingBack() || recorded {
		return nil
	}
	message := pass.WithDetail(fmt.Sprintf(conditions.RolloutAbortedMessage, plan.RevisionNumber()), plan.AbortCause)
	setCondition(next, snapshot.Now, v1alpha1.RolloutProgressing, corev1.ConditionFalse, conditions.RolloutAbortedReason, message)
	return []pass.Event{pass.Warningf(conditions.RolloutAbortedReason, "%s", message)}
}

// setCompleted sets the two conditions that need a report: Available and Completed.
func setCompleted(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan) (events []pass.Event) {
	if !snapshot.Reported || plan.New == "" {
		return nil
	}
	if next.Status.AvailableReplicas >= snapshot.Workload.Total {
		setCondition(next, snapshot.Now, v1alpha1.RolloutAvailable, corev1.ConditionTrue, conditions.AvailableReason, conditions.AvailableMessage)
	} else {
		setCondition(next, snapshot.Now, v1alpha1.RolloutAvailable, corev1.ConditionFalse, conditions.AvailableReason, conditions.NotAvailableMessage)
	}
	if plan.Updating() && pass.Condition(&next.Status, v1alpha1.RolloutCompleted).Status != corev1.ConditionFalse {
		events = append(events, pass.Normalf(conditions.RolloutNotCompletedReason, conditions.RolloutNotCompletedMessage, plan.RevisionNumber(), plan.New))
	}
	setCondition(next, snapshot.Now, v1alpha1.RolloutCompleted, conditionStatus(conditions.RolloutCompleted(&next.Status)), conditions.RolloutCompletedReason, conditions.RolloutCompletedReason)
	return events
}

// setHealthy adds the condition only once it is true, as setPaused does, and as upstream does.
func setHealthy(next *api.Rollout, now time.Time, healthy bool) {
	if healthy {
		setCondition(next, now, v1alpha1.RolloutHealthy, corev1.ConditionTrue, conditions.RolloutHealthyReason, conditions.RolloutHealthyMessage)
	} else if pass.Condition(&next.Status, v1alpha1.RolloutHealthy).Type != "" {
		setCondition(next, now, v1alpha1.RolloutHealthy, corev1.ConditionFalse, conditions.RolloutHealthyReason, conditions.RolloutNotHealthyMessage)
	}
}

func setPaused(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan, paused bool) (events []pass.Event) {
	if paused || pass.Condition(&next.Status, v1alpha1.RolloutPaused).Type != "" {
		setCondition(next, snapshot.Now, v1alpha1.RolloutPaused, conditionStatus(paused), conditions.RolloutPausedReason, conditions.RolloutPausedMessage)
	}
	before, pauses := snapshot.Rollout.Status.PauseConditions, plan.Pauses
	// One pause may follow another, even within the second that its start time is rounded to.
	isSamePause := func(pause v1alpha1.PauseCondition) bool {
		return !plan.Moved && pause.Reason == pauses[0].Reason && pause.StartTime.Equal(&pauses[0].StartTime)
	}
	pausedAnew := len(pauses) > 0 && !slices.ContainsFunc(before, isSamePause)
	// As with an ordinary Rollout, a pause that the CLI has cleared ends without an event.
	if len(before) > 0 && !plan.RollingBack() && (len(pauses) == 0 || pausedAnew) {
		events = append(events, pass.Normalf(conditions.RolloutResumedReason, conditions.RolloutResumedMessage))
	}
	if pausedAnew {
		events = append(events, pass.Normalf(conditions.RolloutPausedReason, "%s (%s)", conditions.RolloutPausedMessage, pauses[0].Reason))
	}
	return events
}

// setCondition is upstream's SetRolloutCondition with our clock, and it lets a message change. It returns the condition.
func setCondition(next *api.Rollout, now time.Time, kind v1alpha1.RolloutConditionType, status corev1.ConditionStatus, reason, message string) *v1alpha1.RolloutCondition {
	at := metav1.NewTime(now)
	conditions.SetRolloutCondition(&next.Status, v1alpha1.RolloutCondition{Type: kind, Status: status, Reason: reason, LastUpdateTime: at, LastTransitionTime: at})
	condition := &next.Status.Conditions[slices.IndexFunc(next.Status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == kind })]
	condition.Message = message
	return condition
}

func conditionStatus(value bool) corev1.ConditionStatus {
	if value {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func bracketDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + " (" + detail + ")"
}
