package permit

// This file is the stages in which the actions of before and after are sent, each until it has succeeded.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// emptyPatience is how long a workload that is being given up may have no pod at all before its actions are dropped.
// That is how the deletion of a namespace looks.
const emptyPatience = 30 * time.Second

func (v view) enterBefore(turn pluginapi.Turn, index int) pluginapi.Turn {
	if index < len(v.Spec.Before) {
		return v.enter(turn, pluginapi.TurnBefore, v.Spec.Before[index].Name)
	}
	return v.enter(turn, pluginapi.TurnTaking, "")
}

// enterAfter leaves a turn without an action once it has ended.
func (v view) enterAfter(turn pluginapi.Turn, index int) pluginapi.Turn {
	if index < len(v.Spec.After) {
		return v.enter(turn, pluginapi.TurnAfter, v.Spec.After[index].Name)
	}
	return v.enter(turn, pluginapi.TurnAfter, "")
}

// actionOf finds a turn's action and its index. That is -1 if an edit has removed it, and the list then starts again.
func (v view) actionOf(turn pluginapi.Turn) (pluginapi.Action, int) {
	list := v.Spec.Before
	if turn.Stage == pluginapi.TurnAfter {
		list = v.Spec.After
	}
	if i := slices.IndexFunc(list, func(action pluginapi.Action) bool { return action.Name == turn.Action }); i >= 0 {
		return list[i], i
	}
	return pluginapi.Action{}, -1
}

func occasionOf(turn pluginapi.Turn) string {
	return turn.UID + "/" + strconv.FormatInt(turn.Since.UnixMicro(), 36)
}

func actionName(turn pluginapi.Turn) string {
	return fmt.Sprintf("%s action %s", strings.ToLower(string(turn.Stage)), turn.Action)
}

// actionCall is false while there is no pod to send the turn's action to.
func (v view) actionCall(turn pluginapi.Turn) (pass.Call, bool) {
	action, index := v.actionOf(turn)
	subject, target := application.Member{Name: turn.Pod}, pass.Member{}
	pod, found := v.podOrReplacement(turn)
	if found {
		subject = v.forTemplates(pod)
	}
	switch {
	case found && (pod.Ready || turn.Stage == pluginapi.TurnBefore):
		target = pod
	case turn.Stage == pluginapi.TurnAfter && v.cannotWaitForReplacement(turn, action, found):
		target, _ = v.find(func(member pass.Member) bool { return member.Ready && !member.Temporary })
	}
	if index < 0 || target.Pod == nil {
		return pass.Call{}, false
	}
	id := pass.CallID{Name: actionName(turn), Pod: string(target.UID), Occasion: occasionOf(turn)}
	return pass.Call{Call: action.Call, ID: id, Purpose: pass.Acts, Target: target.Pod, Pod: subject}, true
}

// podOrReplacement knows a replacement by its name or, for a daemon pod, by its node.
func (v view) podOrReplacement(turn pluginapi.Turn) (pass.Member, bool) {
	if pod, found := v.memberNamed(turn.Pod); found {
		return pod, true
	}
	return v.find(func(member pass.Member) bool {
		owner := metav1.GetControllerOfNoCopy(member)
		return owner != nil && owner.Kind == "DaemonSet" && member.Spec.NodeName == turn.Node
	})
}

// cannotWaitForReplacement is true when an owed action has to go to some other pod.
func (v view) cannotWaitForReplacement(turn pluginapi.Turn, action pluginapi.Action, exists bool) bool {
	noneIsComing := !exists && v.missing() == 0 && !slices.ContainsFunc(v.lasting(), func(member pass.Member) bool { return !member.Ready })
	since, isTimed := v.afterDelaysSince(turn)
	return noneIsComing || (isTimed && v.hasPassed(since, application.Timeout(action.Call)/2))
}

// afterDelaysSince is when an owed action began to delay an abort's next pod, or the release of the workload.
func (v view) afterDelaysSince(turn pluginapi.Turn) (time.Time, bool) {
	if v.Delay == nil || v.Delay.Course != v.course() || (!v.Leaving && !v.aborted()) {
		return time.Time{}, false
	}
	return latest(turn.Since.Time, v.Delay.Since.Time), true
}

// actionReading is a zero one while the action cannot be sent.
func (v view) actionReading(turn pluginapi.Turn) pass.Reading {
	call, _ := v.actionCall(turn)
	return v.Readings[call.ID]
}

func (v view) followBefore(turn pluginapi.Turn, next Progress) Progress {
	action, index := v.actionOf(turn)
	switch {
	case index < 0, v.actionReading(turn).Verdict == pass.Passed:
	case v.aborted() && v.hasPassed(turn.Since.Time, application.Timeout(action.Call)):
		next = v.giveUp(turn, action, next)
	default:
		return next.with(turn)
	}
	return next.with(v.enterBefore(turn, index+1))
}

func (v view) followAfter(turn pluginapi.Turn, next Progress) Progress {
	action, index := v.actionOf(turn)
	switch {
	case turn.Action == "":
		return next.with(turn)
	case index < 0, v.actionReading(turn).Verdict == pass.Passed:
	case v.afterIsOverdue(turn, action):
		next = v.giveUp(turn, action, next)
	default:
		return next.with(turn)
	}
	return next.with(v.enterAfter(turn, index+1))
}

// afterIsOverdue is never true in an update. In an abort, the time for which a replacement is starting counts only
// while another pod is waiting.
func (v view) afterIsOverdue(turn pluginapi.Turn, action pluginapi.Action) bool {
	timeout := application.Timeout(action.Call)
	if v.Leaving && len(v.Members) == 0 {
		timeout = min(timeout, emptyPatience)
	}
	if since, isTimed := v.afterDelaysSince(turn); isTimed {
		return v.hasPassed(since, timeout)
	}
	pod, _ := v.podOrReplacement(turn)
	_, canBeSent := v.actionCall(turn)
	return v.aborted() && canBeSent && v.hasPassed(latest(turn.Since.Time, v.AbortedAt, pod.ReadySince), timeout)
}

func (v view) giveUp(turn pluginapi.Turn, action pluginapi.Action, next Progress) Progress {
	message := fmt.Sprintf("Going on after %s without %s for pod %s", application.Timeout(action.Call), actionName(turn), turn.Pod)
	next.Events = append(next.Events, pass.Warningf("ApplicationTimeout", "%s", pass.WithDetail(message, v.actionReading(turn).Problem)))
	return next
}

// actionWait is empty while a replacement is starting, of which the plugin can say more.
func (v view) actionWait(turn pluginapi.Turn) string {
	call, canBeSent := v.actionCall(turn)
	switch {
	case canBeSent:
		return pass.WithDetail(fmt.Sprintf("waiting for %s on pod %s", call.ID.Name, call.Target.Name), v.Readings[call.ID].Problem)
	case turn.Action != "" && (v.Leaving || v.goalIsMet()):
		return fmt.Sprintf("waiting for the replacement of pod %s, which is owed %s, to become ready", turn.Pod, actionName(turn))
	}
	return ""
}
