package decide

import (
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	corev1 "k8s.io/api/core/v1"
)

// watchDeadline keeps the Progressing condition, whose lastUpdateTime is the time of the last progress.
func (d *decider) watchDeadline(remaining int32) {
	name, before := d.Rollout.Name, d.condition(v1alpha1.RolloutProgressing)
	target := fmt.Sprintf("%s/%d%s", d.status.CurrentPodHash, d.step(), d.progress.Stage)
	if d.restartDue() {
		target += "/restart"
	}
	if d.untimed {
		target += "/waiting"
	}
	running := before != nil && (before.Reason == conditions.ReplicaSetUpdatedReason || before.Reason == conditions.ReplicaSetNotAvailableReason || before.Reason == conditions.TimedOutReason)
	progressed := !running || target != d.progress.Target || remaining < d.progress.Remaining
	if progressed || (d.in.Workload != nil && d.workload.Total != d.progress.DesiredReplicas) {
		d.progress.Target, d.progress.Remaining = target, remaining
	}

	switch {
	case d.status.Abort:
	case d.settled(remaining):
		d.setCondition(v1alpha1.RolloutProgressing, corev1.ConditionTrue, conditions.NewRSAvailableReason, fmt.Sprintf("Revision %q has successfully progressed.", d.status.CurrentPodHash))
	case d.paused():
		d.setCondition(v1alpha1.RolloutProgressing, corev1.ConditionUnknown, conditions.RolloutPausedReason, conditions.RolloutPausedMessage)
	case progressed:
		reason := conditions.ReplicaSetUpdatedReason
		if !d.updating() && before != nil && (before.Reason == conditions.NewRSAvailableReason || before.Reason == conditions.ReplicaSetNotAvailableReason) {
			reason = conditions.ReplicaSetNotAvailableReason
		}
		d.setCondition(v1alpha1.RolloutProgressing, corev1.ConditionTrue, reason, fmt.Sprintf(conditions.RolloutProgressingMessage, name))
		d.condition(v1alpha1.RolloutProgressing).LastUpdateTime = d.now
		d.deadlinePassed()
	case before.Reason == conditions.TimedOutReason || d.deadlinePassed():
		message := fmt.Sprintf(conditions.RolloutTimeOutMessage, name)
		if d.spec.ProgressDeadlineAbort && d.updating() {
			d.abort(message)
		} else {
			d.setCondition(v1alpha1.RolloutProgressing, corev1.ConditionFalse, conditions.TimedOutReason, message)
		}
	}

	if d.status.Abort && (before == nil || before.Reason != conditions.RolloutAbortedReason || d.in.Rollout.Status.AbortedAt == nil) {
		message := withDetail(fmt.Sprintf(conditions.RolloutAbortedMessage, d.revisionNumber()), d.abortCause)
		d.setCondition(v1alpha1.RolloutProgressing, corev1.ConditionFalse, conditions.RolloutAbortedReason, message)
		d.warningEvent(conditions.RolloutAbortedReason, message)
	}
}

func (d *decider) deadlinePassed() bool {
	deadline := seconds(defaults.GetProgressDeadlineSecondsOrDefault(d.Rollout.Rollout))
	return !d.untimed && d.elapsed(d.condition(v1alpha1.RolloutProgressing).LastUpdateTime.Add(deadline))
}

// settled is true at rest with every unit available on the stable revision.
func (d *decider) settled(remaining int32) bool {
	if d.status.StableRS == "" || d.updating() || d.restartDue() {
		return false
	}
	if d.in.Workload == nil {
		progressing := d.condition(v1alpha1.RolloutProgressing)
		return progressing != nil && progressing.Reason == conditions.NewRSAvailableReason
	}
	for _, group := range d.workload.Groups {
		if len(group.Units) > 0 && (group.Temporary || group.Revision != d.status.StableRS) {
			return false
		}
	}
	activeOnStable := d.spec.Strategy.BlueGreen == nil || d.status.BlueGreen.ActiveSelector == d.status.StableRS
	routeInForce := !d.hasTraffic() || d.progress.Traffic != nil
	return remaining == 0 && activeOnStable && routeInForce
}
