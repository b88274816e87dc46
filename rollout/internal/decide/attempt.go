package decide

// This file begins and ends an attempt at an update: start over, abort, retry and promote.
//
// An abort belongs to a template. The user may abort a template that we have not seen yet, so an abort is bound to
// the new revision only once the plugin has said which that is. From then on, another template ends it. That of
// a list lasts until no member has its aborted template.

import (
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// followUser takes in an abort or a retry, which the CLI writes into the status.
func followUser(s state) state {
	templateIsKnown := s.Workload.Revision != ""
	wasAborted := s.AbortedAt != nil || pass.ShowsAbort(&s.Rollout.Status)
	switch {
	case s.Aborted && s.AbortedAt == nil && !templateIsKnown:
		// It is carried out meanwhile, as far as that is possible.
		s.PromoteFull = false
		if s.Updating() {
			return rewind(s)
		}
	case !s.Updating():
		s.PromoteFull = false
		return endAbort(s)
	case s.Aborted && s.AbortedAt == nil:
		return abort(s, "")
	case wasAborted && (!s.Aborted || s.PromoteFull):
		return forgetResults(endAbort(s))
	case s.Aborted:
		// A promote may have moved the step.
		return rewind(s)
	}
	return s
}

func endAbort(s state) state {
	s.Aborted, s.AbortedAt, s.AbortedTemplate = false, nil, ""
	return withEachMember(s, func(member *pluginapi.MemberStatus) { member.AbortedRevision = "" })
}

// skipsSteps says that steps, pauses and analysis are left out.
func skipsSteps(s state) bool { return s.PromoteFull || withinRollbackWindow(s) }

func skipToEnd(s state) state {
	if !s.Sound() || !s.Advancing() || !skipsSteps(s) {
		return s
	}
	s.Step = s.canary().length()
	return endChecks(s)
}

func abortIfAPluginFailed(s state) state {
	if !s.Advancing() {
		return s
	}
	if answer := s.LastAnswer; answer != nil && answer.Phase == resourceplugin.PhaseFailed && answer.Goal.NewRevision == s.New {
		return abort(s, "the resource plugin failed: "+answer.Message)
	}
	if run := stepPluginRun(s); run.Phase == v1alpha1.StepPluginPhaseFailed && !run.Disabled {
		return abort(s, fmt.Sprintf("Step Plugin %d (%s) failed: %s", run.Index+1, run.Name, run.Message))
	}
	return s
}

func abort(s state, cause string) state {
	s.Aborted, s.AbortedAt, s.PromoteFull, s.abortCause = true, new(metav1.NewTime(s.Now)), false, cause
	s.AbortedTemplate = ""
	return rewind(withEachMember(s, func(member *pluginapi.MemberStatus) {
		if member.KeptUnits = 0; member.Changed() {
			member.AbortedRevision = member.NewRevision
		}
	}))
}

// startOver begins the first attempt at the new revision. An abort that is not bound yet is for this revision, unless
// the CLI has recorded that the user meant another template.
func startOver(s state) state {
	meantAnother := s.AbortedTemplate != "" && s.Template != "" && s.AbortedTemplate != s.Template
	if (s.AbortedAt != nil || meantAnother) && !hasAbortedTemplate(s) {
		s = endAbort(s)
	}
	// Steps that change along with the template are simply those of the new update.
	if s.Sound() {
		s.StepsHash = conditions.ComputeStepHash(s.Rollout.Rollout)
	}
	s.PromoteFull = false
	return forgetResults(rewind(s))
}

// promote makes the new revision the stable one.
func promote(s state, reason string) state {
	switch {
	case s.PromoteFull:
		reason = "Full promotion requested"
	case withinRollbackWindow(s):
		reason = "Rollback within window"
	}
	if trafficrouting.IsPingPongEnabled(s.Rollout.Rollout) {
		s.StablePingPong = v1alpha1.PPPing
		if trafficrouting.IsStablePing(s.Rollout.Rollout) {
			s.StablePingPong = v1alpha1.PPPong
		}
	}
	s.PromoteFull, s.KeptUnits = false, 0
	s = withEachMember(s, func(member *pluginapi.MemberStatus) { member.StableRevision, member.KeptUnits = member.NewRevision, 0 })
	return announceCompleted(endChecks(enterStage(makeStable(s, s.New), pluginapi.StagePreview)), reason)
}

// rewind goes back to before the first step.
func rewind(s state) state {
	s.Step, s.KeptUnits = 0, 0
	return endChecks(enterStage(s, pluginapi.StagePreview))
}

// endChecks drops the pauses, and a canary's runs and Experiment.
func endChecks(s state) state {
	s.Pauses, s.Resumed, s.ExperimentName = nil, false, ""
	return forgetRun(forgetRun(s, pass.StepRun), pass.BackgroundRun)
}

// forgetResults drops what stays on show after an attempt has ended.
func forgetResults(s state) state {
	s.StepPlugins = nil
	return forgetRun(forgetRun(s, pass.PrePromotionRun), pass.PostPromotionRun)
}
