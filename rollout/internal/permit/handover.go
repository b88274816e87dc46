package permit

// This file is the stage in which a leader is made to step down.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const (
	handoverName = "the handover"
	// handoverPatience is how long a handover is left to take its course. Until then no other successor is named,
	// and a pod that has stepped down is kept while no other leads.
	handoverPatience = 10 * time.Second
)

// possibleSuccessors are the pods that are where the leader is going, and will stay there. In a list they are those of its
// own workload, which may be a shard. A leader that is alone in its workload turns to the followers in the others.
func (v view) possibleSuccessors(turn pluginapi.Turn) []pass.Member {
	pod, _ := v.podOf(turn)
	others := slices.DeleteFunc(v.lasting(), func(member pass.Member) bool {
		isEligible := member.Workload == pod.Workload || (pod.Alone && v.roleOf(member) != leader)
		return !isEligible || v.isDueForRestart(member) || v.hasPendingTurn(member)
	})
	ahead := slices.DeleteFunc(slices.Clone(others), func(member pass.Member) bool { return member.Revision != turn.Revision })
	if len(ahead) == 0 && pod.Alone {
		return others
	}
	return ahead
}

// mayHaveSuccessor counts on a missing pod, which may be about to come back as one.
func (v view) mayHaveSuccessor(turn pluginapi.Turn) bool {
	return len(v.possibleSuccessors(turn)) > 0 || v.missing() > 0
}

// healthySuccessor prefers a follower, so that leaderships do not pile up on one pod. It is empty if there is none.
func (v view) healthySuccessor(turn pluginapi.Turn, obstacles []obstacle) string {
	healthy := slices.DeleteFunc(v.possibleSuccessors(turn), func(member pass.Member) bool {
		return !member.Ready || slices.ContainsFunc(obstacles, func(o obstacle) bool { return o.isAbout(member) })
	})
	if len(healthy) == 0 || slices.ContainsFunc(obstacles, v.keepsLeading(turn)) {
		return ""
	}
	return slices.MinFunc(healthy, func(a, b pass.Member) int { return cmp.Compare(v.roleOf(a), v.roleOf(b)) }).Name
}

// keepsLeading matches the checks that only leaders are asked, on the leader itself. Some programs, such as Redis, can
// say only there whether a successor has caught up.
func (v view) keepsLeading(turn pluginapi.Turn) func(obstacle) bool {
	pod, present := v.podOf(turn)
	return func(o obstacle) bool {
		isForLeaders := slices.ContainsFunc(v.Spec.Checks, func(check pluginapi.Check) bool {
			return check.Pods == pluginapi.CheckLeaders && checkName(check) == o.name
		})
		return present && isForLeaders && o.isAbout(pod) && !v.aborted()
	}
}

func (v view) needsHandover(turn pluginapi.Turn, pod pass.Member) bool {
	return v.Spec.Handover != nil && v.roleOf(pod) == leader && v.mayHaveSuccessor(turn) && !v.handoverIsWaived()
}

func (v view) handoverIsOverdue() bool {
	return v.Delay != nil && v.Delay.HandoverSince != nil && v.hasPassed(v.Delay.HandoverSince.Time, application.Timeout(v.Spec.Handover.Call))
}

func (v view) handoverIsWaived() bool {
	return v.handoverIsOverdue() && (v.aborted() || v.Spec.Handover.OnTimeout == pluginapi.OnTimeoutProceed)
}

func (v view) enterHandover(turn pluginapi.Turn, obstacles []obstacle) pluginapi.Turn {
	turn.Successor = v.healthySuccessor(turn, obstacles)
	return v.enter(turn, pluginapi.TurnHandover, "")
}

func (v view) withHandoverBegun(delay *pluginapi.Delay) *pluginapi.Delay {
	begun := delay.DeepCopy()
	begun.HandoverSince = cmp.Or(begun.HandoverSince, new(metav1.NewMicroTime(v.Now)))
	return begun
}

func (v view) followHandover(turn pluginapi.Turn, pod pass.Member, next Progress) Progress {
	// What has ruled out every successor, such as a restart, may also have put other pods first.
	if v.Spec.Handover == nil || (!v.mayHaveSuccessor(turn) && v.isProposed(pod.Name)) {
		return next.with(v.enterBefore(turn, 0))
	}
	isUnderWay := turn.Successor != "" && !v.hasPassed(turn.Since.Time, handoverPatience)
	if _, fresh := v.roleReading(pod); fresh && v.roleOf(pod) == follower {
		if awaitsNewLeader := isUnderWay && len(v.namesWithRole(leader)) == 0 && !v.handoverIsOverdue(); awaitsNewLeader {
			return next.with(turn)
		}
		next.Events = append(next.Events, v.warningsOfRoles(pod)...)
		return next.with(v.enterBefore(turn, 0))
	}
	late := fmt.Sprintf("pod %s has not handed over within %s", pod.Name, application.Timeout(v.Spec.Handover.Call))
	switch {
	case v.handoverIsWaived():
		return next.timeOut(handoverName, "Going on, although "+late).with(v.enterBefore(turn, 0))
	case v.handoverIsOverdue() && v.Spec.Handover.OnTimeout == pluginapi.OnTimeoutAbort && v.Advancing:
		next.AbortCause = late
		return next
	case v.handoverIsOverdue():
		next = next.timeOut(handoverName, "Still waiting, although "+late)
	}
	obstacles := v.obstacles(v.lasting())
	successor, found := v.memberNamed(turn.Successor)
	if isUnfit := !found || !successor.Ready || fails(successor, obstacles); isUnfit && !isUnderWay && v.healthySuccessor(turn, obstacles) != turn.Successor {
		turn = v.enterHandover(turn, obstacles)
	}
	return next.with(turn)
}

func handoverID(turn pluginapi.Turn) pass.CallID {
	return pass.CallID{Name: handoverName, Pod: turn.UID, Occasion: occasionOf(turn)}
}

func (v view) handoverReading(turn pluginapi.Turn) pass.Reading { return v.Readings[handoverID(turn)] }

// handoverCall is false unless the handover is to be sent now.
func (v view) handoverCall(turn pluginapi.Turn) (pass.Call, bool) {
	pod, present := v.podOf(turn)
	successor, found := v.memberNamed(turn.Successor)
	if !present || !found || v.Spec.Handover == nil || v.roleOf(pod) == follower {
		return pass.Call{}, false
	}
	return pass.Call{Call: v.Spec.Handover.Call, ID: handoverID(turn), Purpose: pass.HandsOver, Target: pod.Pod,
		Pod: v.forTemplates(pod), Successor: v.forTemplates(successor), Recurs: true}, true
}

func (v view) handoverWait(turn pluginapi.Turn, obstacles []obstacle) string {
	if turn.Successor != "" {
		return pass.WithDetail(fmt.Sprintf("waiting for pod %s to hand over to pod %s", turn.Pod, turn.Successor), v.handoverReading(turn).Problem)
	}
	wait := fmt.Sprintf("waiting for a healthy pod on revision %s to take over from pod %s", turn.Revision, turn.Pod)
	possible := v.possibleSuccessors(turn)
	if i := slices.IndexFunc(obstacles, func(o obstacle) bool { return slices.ContainsFunc(possible, o.isAbout) || v.keepsLeading(turn)(o) }); i >= 0 {
		return pass.WithDetail(wait, obstacles[i].String())
	}
	return wait
}
