package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Invalid returns the Rollout marked Degraded for a spec that cannot work. Its position is kept, so that it
// carries on once corrected.
func Invalid(rollout *api.Rollout, reason string, now time.Time) *api.Rollout {
	d := newDecider(Input{Rollout: rollout, Now: now})
	message := fmt.Sprintf("The Rollout %q is invalid: %s", rollout.Name, reason)
	d.setCondition(v1alpha1.InvalidSpec, corev1.ConditionTrue, conditions.InvalidSpecReason, message)
	if d.condition(v1alpha1.RolloutHealthy) != nil {
		d.setCondition(v1alpha1.RolloutHealthy, corev1.ConditionFalse, conditions.RolloutHealthyReason, conditions.RolloutNotHealthyMessage)
	}
	d.status.Phase, d.status.Message = v1alpha1.RolloutPhaseDegraded, withDetail(string(v1alpha1.InvalidSpec), message)
	d.status.ObservedGeneration = strconv.FormatInt(rollout.Generation, 10)
	// Time spent invalid is not held against the progress deadline.
	d.progress.Target = ""
	return d.Rollout
}

// summariseBlind keeps the deadline running while the plugin has nothing to report.
func (d *decider) summariseBlind() {
	d.in.Workload = nil
	d.watchDeadline(d.progress.Remaining)
	d.setPhase(d.settled(0), cmp.Or(d.in.Trouble, "waiting for the plugin to report the workload's revision"))
}

func (d *decider) summarise() {
	status, workload := d.status, d.workload
	status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas, status.HPAReplicas = 0, 0, 0, 0, 0
	for _, group := range workload.Groups {
		units := int32(len(group.Units))
		status.Replicas += units
		status.ReadyReplicas += group.Ready
		status.AvailableReplicas += group.Available
		if group.Revision == status.CurrentPodHash {
			status.UpdatedReplicas = max(status.UpdatedReplicas, units)
		}
		if !group.Temporary {
			status.HPAReplicas += units
		}
	}
	d.progress.DesiredReplicas = workload.Total
	if status.Selector = ""; workload.Selector != nil {
		status.Selector = metav1.FormatLabelSelector(workload.Selector)
	}
	// Until the revision is known, an edit may still turn out to be an update.
	if workload.Revision != "" {
		status.ObservedGeneration = strconv.FormatInt(d.Rollout.Generation, 10)
		status.WorkloadObservedGeneration = strconv.FormatInt(workload.Generation, 10)
	}
	if !d.hasTraffic() {
		d.progress.Traffic, status.Canary.Weights = nil, nil
	}
	if d.spec.Strategy.BlueGreen == nil {
		status.BlueGreen = v1alpha1.BlueGreenStatus{}
	}

	if status.AvailableReplicas >= workload.Total {
		d.setCondition(v1alpha1.RolloutAvailable, corev1.ConditionTrue, conditions.AvailableReason, conditions.AvailableMessage)
	} else {
		d.setCondition(v1alpha1.RolloutAvailable, corev1.ConditionFalse, conditions.AvailableReason, conditions.NotAvailableMessage)
	}
	completed := conditions.RolloutCompleted(status)
	if before := d.condition(v1alpha1.RolloutCompleted); d.updating() && (before == nil || before.Status == corev1.ConditionTrue) {
		d.event(conditions.RolloutNotCompletedReason, conditions.RolloutNotCompletedMessage, d.revisionNumber(), status.CurrentPodHash)
	}
	d.setCondition(v1alpha1.RolloutCompleted, truth(completed), conditions.RolloutCompletedReason, conditions.RolloutCompletedReason)
	d.setPhase(d.settled(d.remaining(*d.Goal)), d.waitingFor())
}

// waitingFor says what holds the Rollout up, or is empty if nothing but a pause does.
func (d *decider) waitingFor() string {
	outcome, goal := d.in.Outcome, *d.Goal
	switch answered := outcome != nil && sameUnits(outcome.Goal, goal); {
	case d.in.Trouble != "":
		return d.in.Trouble
	case answered && outcome.Phase != resourceplugin.PhaseSuccessful && outcome.Message != "":
		return outcome.Message
	case answered && d.status.Abort:
		return outcome.Message
	case d.awaited != "":
		return d.awaited
	case d.restartDue() && goal.RestartAt == nil:
		return "the restart waits until no side that has traffic is down to one pod"
	case d.remaining(goal) > 0 && d.updating() && d.stable().Available < goal.StableUnits && d.newSide(goal).Available >= goal.NewUnits:
		return fmt.Sprintf("waiting for %d on the stable revision to be available", goal.StableUnits)
	case d.remaining(goal) > 0:
		return fmt.Sprintf("waiting for %d on revision %s to be available", goal.NewUnits, goal.NewRevision)
	}
	return ""
}

func (d *decider) setPhase(settled bool, awaited string) {
	status, progressing := d.status, d.condition(v1alpha1.RolloutProgressing)
	conditions.RemoveRolloutCondition(status, v1alpha1.InvalidSpec)
	if healthy := settled && !d.paused(); healthy {
		d.setCondition(v1alpha1.RolloutHealthy, corev1.ConditionTrue, conditions.RolloutHealthyReason, conditions.RolloutHealthyMessage)
	} else if d.condition(v1alpha1.RolloutHealthy) != nil {
		d.setCondition(v1alpha1.RolloutHealthy, corev1.ConditionFalse, conditions.RolloutHealthyReason, conditions.RolloutNotHealthyMessage)
	}
	wasPaused := d.condition(v1alpha1.RolloutPaused)
	if d.paused() || wasPaused != nil {
		d.setCondition(v1alpha1.RolloutPaused, truth(d.paused()), conditions.RolloutPausedReason, conditions.RolloutPausedMessage)
	}
	d.announcePause()

	switch {
	case progressing.Status == corev1.ConditionFalse:
		status.Phase, status.Message = v1alpha1.RolloutPhaseDegraded, withDetail(progressing.Reason, progressing.Message)
	case d.spec.Paused:
		status.Phase, status.Message = v1alpha1.RolloutPhasePaused, "manually paused"
	case d.paused():
		status.Phase, status.Message = v1alpha1.RolloutPhasePaused, string(status.PauseConditions[0].Reason)
	case settled:
		status.Phase, status.Message = v1alpha1.RolloutPhaseHealthy, d.in.Trouble
		return
	default:
		status.Phase, status.Message = v1alpha1.RolloutPhaseProgressing, cmp.Or(awaited, "waiting for all steps to complete")
		return
	}
	if awaited != "" {
		status.Message += " (" + awaited + ")"
	}
}

func (d *decider) announcePause() {
	before, pauses := d.in.Rollout.Status, d.status.PauseConditions
	// One pause may follow another, even within the second that its start time is rounded to.
	pausedAnew := len(pauses) > 0 && (positionOf(d.in.Rollout) != positionOf(d.Rollout) ||
		!slices.ContainsFunc(before.PauseConditions, func(pause v1alpha1.PauseCondition) bool {
			return pause.Reason == pauses[0].Reason && pause.StartTime.Equal(&pauses[0].StartTime)
		}))
	// As with an ordinary Rollout, a pause that the CLI has cleared ends without an event.
	if len(before.PauseConditions) > 0 && !d.status.Abort && (len(pauses) == 0 || pausedAnew) {
		d.event(conditions.RolloutResumedReason, conditions.RolloutResumedMessage)
	}
	if pausedAnew {
		d.event(conditions.RolloutPausedReason, "%s (%s)", conditions.RolloutPausedMessage, pauses[0].Reason)
	}
}

func truth(value bool) corev1.ConditionStatus {
	if value {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func (d *decider) condition(kind v1alpha1.RolloutConditionType) *v1alpha1.RolloutCondition {
	for i, condition := range d.status.Conditions {
		if condition.Type == kind {
			return &d.status.Conditions[i]
		}
	}
	return nil
}

// setCondition is upstream's SetRolloutCondition with our clock, and it lets a message change.
func (d *decider) setCondition(kind v1alpha1.RolloutConditionType, status corev1.ConditionStatus, reason, message string) {
	next := v1alpha1.RolloutCondition{Type: kind, Status: status, Reason: reason, Message: message, LastUpdateTime: d.now, LastTransitionTime: d.now}
	if current := d.condition(kind); current != nil && current.Status == status && current.Reason == reason {
		current.Message = message
		return
	}
	conditions.SetRolloutCondition(d.status, next)
}
