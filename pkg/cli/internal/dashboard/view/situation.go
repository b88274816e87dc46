package view

// This file says in one sentence what a Rollout is waiting for, and what the user can do about it.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
)

func (f Facts) situation() Situation {
	situation := f.rawSituation()
	situation.Waiting = clause(namingCrashedPodOnce(situation.Waiting))
	situation.Advice = withoutCredentials(situation.Advice)
	return situation
}

var crashedPod = regexp.MustCompile(`([\w.-]+) has crashed`)

func namingCrashedPodOnce(message string) string {
	if crashed := crashedPod.FindStringSubmatch(message); crashed != nil {
		return strings.Replace(message, "waiting for pod "+crashed[1]+" ", "waiting for it ", 1)
	}
	return message
}

// ownRemedy matches a message that ends by saying what to do.
var ownRemedy = regexp.MustCompile(`(?s)^(.*?)[:;.] ((?i:add|change|correct|create|delete|give|if it never|loosen|raise|remove|repair|revert|set|use) .*?)\.?$`)

// withOwnRemedy makes the message's remedy the advice, if it has one, so that there are not two.
func withOwnRemedy(situation Situation) Situation {
	if parts := ownRemedy.FindStringSubmatch(situation.Waiting); parts != nil {
		situation.Waiting, situation.Advice = parts[1], strings.ToLower(parts[2][:1])+parts[2][1:]
	}
	return situation
}

func (f Facts) rawSituation() Situation {
	status := f.Rollout.Status
	switch invalid := conditions.GetRolloutCondition(status, v1alpha1.InvalidSpec); {
	case invalid != nil:
		return withOwnRemedy(Situation{State: Degraded, NeedsPerson: true, Waiting: invalid.Message, Advice: "correct it, and it carries on by itself"})
	case status.Abort:
		return f.aborted()
	case f.Phase == v1alpha1.RolloutPhaseDegraded:
		situation := f.held()
		situation.State, situation.NeedsPerson = Degraded, true
		if strings.HasPrefix(f.Message, conditions.TimedOutReason) {
			cause := withOwnRemedy(Situation{Waiting: detailOf(f.Message), Advice: "repair the cause, set a fixed image, or abort"})
			situation.Waiting = bracketed("nothing has improved within the progress deadline", cause.Waiting)
			situation.Advice, situation.Suggested = cause.Advice, []Action{Abort, SetImage}
		}
		return situation
	case f.Phase == v1alpha1.RolloutPhasePaused:
		situation := f.paused()
		situation.State, situation.Waiting = Paused, bracketed(situation.Waiting, detailOf(f.Message))
		return situation
	case f.Phase == v1alpha1.RolloutPhaseHealthy:
		return Situation{State: Healthy, Waiting: bracketed("up to date, and waiting for nothing", f.Message),
			Advice: "set an image or apply another template to start an update"}
	}
	return f.held()
}

// detailOf returns what the controller has added to a message in brackets.
func detailOf(message string) string {
	_, detail, _ := strings.Cut(message, " (")
	return strings.TrimSuffix(detail, ")")
}

func (f Facts) aborted() Situation {
	waiting := "the update was aborted"
	if progressing := conditions.GetRolloutCondition(f.Rollout.Status, v1alpha1.RolloutProgressing); progressing != nil && progressing.Reason == conditions.RolloutAbortedReason {
		_, cause, _ := strings.Cut(progressing.Message, ": ")
		waiting = bracketed(waiting, cause)
	}
	if left := f.updated(); left > 0 {
		waiting += ", with " + counted(left, f.unit()) + " still on it"
		if f.IsPlugin && strings.Contains(f.Message, " (waiting") {
			waiting = bracketed(waiting, detailOf(f.Message[strings.LastIndex(f.Message, " (waiting"):]))
		}
	}
	return Situation{State: Aborted, NeedsPerson: true, Waiting: waiting,
		Advice: "undo to restore the stable template, set a fixed image, or retry", Suggested: []Action{Undo, SetImage, Retry}}
}

func (f Facts) paused() Situation {
	decide := Situation{NeedsPerson: true, Advice: "promote to go on, or abort to go back", Suggested: []Action{Promote, Abort}}
	pauses := f.Rollout.Status.PauseConditions
	if f.Rollout.Spec.Paused || len(pauses) == 0 {
		decide.Waiting, decide.Advice = "someone has paused it", "promote to resume"
		if !f.isUpdating() {
			decide.Suggested = []Action{Promote}
		}
		return decide
	}
	progress := fmt.Sprintf("with %d of %s updated", f.updated(), counted(f.toUpdate(), f.unit()))
	switch pause := pauses[0]; {
	case f.pauseLength(pause.Reason) > 0:
		return Situation{Waiting: "waiting out a timed pause, " + progress, Until: pause.StartTime.Add(f.pauseLength(pause.Reason)),
			Advice: "it goes on by itself, or promote to go on now"}
	case pause.Reason == v1alpha1.PauseReasonCanaryPauseStep:
		decide.Waiting = "waiting for your approval, " + progress
	case pause.Reason == v1alpha1.PauseReasonBlueGreenPause:
		decide.Waiting = "waiting for your approval to switch the traffic to the preview"
	case pause.Reason == v1alpha1.PauseReasonInconclusiveAnalysis, pause.Reason == v1alpha1.PauseReasonInconclusiveExperiment:
		decide.Waiting = "waiting for your judgement, since the measurements were inconclusive"
	default:
		decide.Waiting = bracketed("waiting for your approval, since the update was interrupted", string(pause.Reason))
	}
	return decide
}

// pauseLength is 0 for a pause that only a person ends.
func (f Facts) pauseLength(reason v1alpha1.PauseReason) time.Duration {
	step, blueGreen := f.currentStep(), f.Rollout.Spec.Strategy.BlueGreen
	switch {
	case reason == v1alpha1.PauseReasonCanaryPauseStep && step != nil && step.Pause != nil:
		return time.Duration(step.Pause.DurationSeconds()) * time.Second
	case reason == v1alpha1.PauseReasonBlueGreenPause && blueGreen != nil && (blueGreen.AutoPromotionEnabled == nil || *blueGreen.AutoPromotionEnabled):
		return time.Duration(blueGreen.AutoPromotionSeconds) * time.Second
	}
	return 0
}

// remedies follow docs/troubleshooting.md. The first whose words are in the message applies.
var remedies = []struct {
	words, advice string
	needsPerson   bool
}{
	{"cannot evict", "correct the budget or webhook that it names", true},
	{"could not start", "correct that, abort, or set config.preflight: false", true},
	{"is kept, because node", "set an image that can be pulled, repair what it names, or abort", true},
	{"internal error", "see the controller's log", true},
	{"which does not exist", "create it, or correct the name in the Rollout", true},
	{"BackOff)", "repair that pod, set a fixed image, or abort", true},
	{"PodDisruptionBudget", "repair the pods that spend the budget, or loosen it", false},
	{"has crashed", "wait, set a fixed image, or abort", false},
	{"waiting for check", "wait for it to pass, or repair what it names", false},
	{"waiting for the leader probe", "wait, or repair that pod or the way to it", false},
	{"to hand over", "if this lasts, see the program's log, or abort", false},
	{"to shut down", "if this lasts, look at its node and its finalizers", false},
	{"waiting for member", "if this lasts, repair that member's pods", false},
	{"waiting for the controller", "if this lasts, check that the controller is running", false},
	{"router", "if this lasts, see the events and the routing objects", false},
	{"resource plugin", "if this lasts, see the controller's log", false},
}

// vagueMessages are what an ordinary Rollout says whatever its step is waiting for.
var vagueMessages = []string{"", "waiting for all steps to complete", "more replicas need to be updated"}

func (f Facts) awaitedByStep() string {
	step := f.currentStep()
	if step == nil || step.SetWeight != nil || step.SetCanaryScale != nil {
		return "waiting for new pods to start and become available"
	}
	described := f.describeStep(*step)
	return fmt.Sprintf("waiting for step %d, %s, to end", f.stepIndex()+1, strings.TrimSpace(strings.ToLower(described.Title)+" "+described.Detail))
}

// held is the situation of a Rollout that waits for something other than a pause.
func (f Facts) held() Situation {
	situation := Situation{State: Progressing, Waiting: f.Message, Advice: "nothing is needed from you"}
	if slices.Contains(vagueMessages, f.Message) {
		situation.Waiting = f.awaitedByStep()
	}
	if f.isUpdating() {
		situation.Advice = "nothing is needed from you, but you can pause or abort"
	}
	for _, remedy := range remedies {
		if strings.Contains(f.Message, remedy.words) {
			situation.Advice, situation.NeedsPerson = remedy.advice, remedy.needsPerson
			break
		}
	}
	return f.withFailingPod(withOwnRemedy(situation))
}

// withFailingPod gives better advice than the message can, which does not say of which revision a pod is.
func (f Facts) withFailingPod(situation Situation) Situation {
	failing := slices.DeleteFunc(slices.Clone(f.Pods), func(pod PodFacts) bool { return !isFailing(pod.Pod) })
	if len(failing) == 0 {
		return situation
	}
	pod := failing[max(0, slices.IndexFunc(failing, func(pod PodFacts) bool { return pod.Side == New }))]
	isNamed := slices.Contains(strings.Fields(situation.Waiting), pod.Name)
	switch _, reason := healthOf(pod.Pod); {
	case strings.Contains(situation.Waiting, reason), isNamed && strings.Contains(situation.Waiting, pod.Name+" has crashed"):
	case isNamed:
		situation.Waiting = bracketed(situation.Waiting, reason)
	default:
		situation.Waiting = bracketed(situation.Waiting, pod.Name+": "+reason)
	}
	situation.Advice, situation.NeedsPerson = "repair pod "+pod.Name, true
	if pod.Side == New {
		situation.Advice, situation.Suggested = "abort to go back, or set a fixed image", []Action{Abort, SetImage}
	}
	return situation
}
