package permit

// This file opens turns and takes them through their stages, one stage or action in each pass. The turns that open
// together are a batch, and the next batch opens only once all of them have ended.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// mostTurns bounds a batch, and so the status.
const mostTurns = 50

// Progress is where the turns stand after a pass.
type Progress struct {
	Turns  []pluginapi.Turn
	Delay  *pluginapi.Delay
	Events []pass.Event
	// AbortCause is set if the update is to be aborted.
	AbortCause string
}

// timeOut warns once for each call and pod that is waited for.
func (p Progress) timeOut(name, message string) Progress {
	if p.Delay != nil && slices.Contains(p.Delay.TimedOut, name) {
		return p
	}
	if p.Delay != nil {
		p.Delay = p.Delay.DeepCopy()
		p.Delay.TimedOut = append(p.Delay.TimedOut, name)
	}
	p.Events = append(p.Events, pass.Warningf("ApplicationTimeout", "%s", message))
	return p
}

func (p Progress) with(turn pluginapi.Turn) Progress {
	p.Turns = append(p.Turns, turn)
	return p
}

// Follow brings the turns up to date.
func Follow(s Situation) Progress {
	if s.MembersUnknown {
		return Progress{Turns: s.Turns, Delay: s.Delay}
	}
	v := newView(s)
	next := Progress{Delay: s.Delay}
	for _, turn := range s.Turns {
		next = v.followTurn(turn, next)
	}
	if !slices.ContainsFunc(next.Turns, isPending) {
		next.Turns = slices.DeleteFunc(next.Turns, func(turn pluginapi.Turn) bool { return turn.Action == "" })
	}
	next.Delay = v.nextDelay(next)

	s.Turns, s.Delay = next.Turns, next.Delay
	v = newView(s)
	obstacles := v.obstacles(v.lasting())
	if len(next.Turns) == 0 && v.proposalIsInOrder(obstacles) {
		next = v.openTurns(next, obstacles)
	}
	for _, turn := range next.Turns {
		if pod, present := v.podOf(turn); present && isPending(turn) {
			_, overdue := v.inTheWayOf(pod, obstacles)
			for _, o := range overdue {
				next = next.timeOut(o.name, "The abort goes on after "+o.timeout.String()+" without "+o.String())
			}
		}
	}
	return next
}

func (v view) isOnCourse() bool { return v.Delay != nil && v.Delay.Course == v.course() && !v.Stopped }

// nextDelay keeps the clocks running until a batch has been taken. Nothing less restarts them, so that a pod which
// keeps changing its role or readiness cannot put a timeout off for good.
func (v view) nextDelay(next Progress) *pluginapi.Delay {
	wasTaken := func(turn pluginapi.Turn) bool { _, present := v.podOf(turn); return !present }
	batchIsTaken := slices.ContainsFunc(v.Turns, isPending) && !slices.ContainsFunc(next.Turns, isPending) && slices.ContainsFunc(v.Turns, wasTaken)
	fresh := &pluginapi.Delay{Course: v.course(), Since: metav1.NewMicroTime(v.Now)}
	switch {
	case v.Leaving && len(next.Turns) == 0:
		return nil
	case v.Leaving && (v.Delay == nil || v.Delay.Course != v.course()):
		return fresh
	case v.Leaving, v.isOnCourse() && !batchIsTaken && !v.goalIsMet():
		return next.Delay
	case len(v.proposed) > 0:
		return fresh
	}
	return nil
}

func (v view) followTurn(turn pluginapi.Turn, next Progress) Progress {
	pod, present := v.podOf(turn)
	switch calledOff := present && isPending(turn) && v.isCalledOff(turn, pod); {
	case turn.Stage == pluginapi.TurnAfter:
		return v.followAfter(turn, next)
	case (calledOff || !present) && turn.Stage == pluginapi.TurnHandover:
		return next
	case calledOff, !present:
		return next.with(v.enterAfter(turn, 0))
	case turn.Stage == pluginapi.TurnHandover:
		return v.followHandover(turn, pod, next)
	case turn.Stage == pluginapi.TurnBefore:
		return v.followBefore(turn, next)
	}
	return next.with(turn)
}

// isCalledOff is true once a pod is not the next after all. An empty proposal does not say that, since the plugin
// may only be waiting for a budget.
func (v view) isCalledOff(turn pluginapi.Turn, pod pass.Member) bool {
	if v.Leaving || !v.isOnCourse() || v.goalIsMet() {
		return true
	}
	isNext := slices.ContainsFunc(v.proposed, func(p proposal) bool { return p.Name == pod.Name && p.destination == turn.Revision })
	anotherIsNext := len(v.proposed) > 0 && !isNext && v.proposalIsInOrder(v.obstacles(v.lasting()))
	leadsAgain := turn.Stage != pluginapi.TurnHandover && v.needsHandover(turn, pod)
	return anotherIsNext || leadsAgain
}

func (v view) openTurns(next Progress, obstacles []obstacle) Progress {
	var pods []pass.Member
	for _, pod := range v.proposed {
		if blocking, _ := v.inTheWayOf(pod.Member, obstacles); len(blocking) > 0 || len(next.Turns) == mostTurns {
			continue
		}
		turn := pluginapi.Turn{Pod: pod.Name, UID: string(pod.UID), Node: pod.Spec.NodeName, Revision: pod.destination}
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			turn.OwnerUID = string(owner.UID)
		}
		next, pods = next.with(v.enterBefore(turn, 0)), append(pods, pod.Member)
	}
	// No pod of the batch may be another's successor.
	v.Turns = slices.Clone(next.Turns)
	for i, pod := range pods {
		if v.needsHandover(next.Turns[i], pod) {
			next.Turns[i], next.Delay = v.enterHandover(next.Turns[i], obstacles), v.withHandoverBegun(next.Delay)
		}
	}
	if len(pods) > 0 {
		next.Events = append(next.Events, v.warningsOfRoles(pods[0])...)
	}
	return next
}

// warningsOfRoles are for roles that put no pod last, which is how a mistake in the leader probe looks.
func (v view) warningsOfRoles(taken pass.Member) []pass.Event {
	switch leaders := len(v.namesWithRole(leader)); {
	case v.noPodLeads():
		return []pass.Event{pass.Warningf("NoLeader", "No pod is a leader by spec.resourcePlugin.application.leader, so pod %s is taken as a follower", taken.Name)}
	case leaders > 1 && leaders == int(v.Total):
		return []pass.Event{pass.Warningf("NoFollower", "Every pod is a leader by spec.resourcePlugin.application.leader, so pod %s is taken as one", taken.Name)}
	}
	return nil
}

func (v view) enter(turn pluginapi.Turn, stage pluginapi.TurnStage, action string) pluginapi.Turn {
	// The status keeps no more than microseconds.
	turn.Stage, turn.Action, turn.Since = stage, action, metav1.NewMicroTime(v.Now.Truncate(time.Microsecond))
	return turn
}
