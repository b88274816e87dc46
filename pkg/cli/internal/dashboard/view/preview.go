package view

// This file says what an action will do, and moves.go to which pods.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Preview takes a request that has been accepted. Without a plan it names the pods that are concerned, in no order.
func (f Facts) Preview(request Request, plan *forecast.Plan) Preview {
	preview := Preview{Position: f.Position(), Effect: f.effectOf(request),
		Command: fmt.Sprintf("kubectl argo rollouts %s --namespace %s", strings.Join(request.Arguments(f.Rollout.Name), " "), f.Rollout.Namespace)}
	if !f.MovesPods(request) {
		return preview
	}
	// The plan only counts a third party's units, which says less than their pods' names.
	if namesSayMore := f.IsThirdParty && len(f.Pods) > 0 && f.leavesNoChoice(request); plan == nil || namesSayMore {
		preview.Moves = f.concernedPods(request)
	} else {
		preview.Moves = f.plannedMoves(request, *plan)
	}
	if plan != nil {
		preview.Cautions = f.cautionsOf(request, *plan)
	}
	preview.Moves = slices.DeleteFunc(preview.Moves, func(move Move) bool { return len(move.Pods)+len(move.Notes) == 0 })
	if f.Gaps.Pods != "" {
		preview.Cautions = append(preview.Cautions, f.Gaps.Pods)
	}
	if request.Action == Undo && f.isOneWay() {
		preview.Cautions = append(preview.Cautions, "The Rollout has onAbort: hold, so its data may not survive an older revision. An undo goes back all the same.")
	}
	if request.Action == Undo && f.wasAbandoned(request.Revision) {
		preview.Cautions = append(preview.Cautions, fmt.Sprintf("Revision %d has never been stable: the update to it was aborted, or replaced by another.", request.Revision))
	}
	if request.Action == SetImage || request.Action == Undo {
		preview.Changes = f.changes(Member.currentTemplates, request.templatesOf)
		preview.Effect += " If a GitOps tool applies the template, change it in Git too."
	}
	return preview
}

// MovesPods is false of a pause, and of a promote that only ends one while no update is running.
func (f Facts) MovesPods(request Request) bool {
	onlyResumes := request.Action == Promote && (!f.isUpdating() || f.Rollout.Status.Abort)
	return request.Action != Pause && !onlyResumes
}

func (f Facts) effectOf(request Request) string {
	switch request.Action {
	case Promote:
		return f.effectOfPromote()
	case PromoteFull:
		return "Skips every remaining step, pause and analysis, and updates all pods. Checks and disruption budgets still apply."
	case Abort:
		if f.isOneWay() {
			return "Stops the update. No pod goes back, since the Rollout has onAbort: hold."
		}
		return "Stops the update, and returns the pods and the traffic to the stable revision. The template stays as it is."
	case Retry:
		return "Starts the aborted update again. " + f.goesOnFrom(0)
	case Pause:
		return "Holds the Rollout where it is until you promote it. A pod that is already being replaced finishes, and no further pod is updated."
	case Restart:
		return "Replaces every pod with a fresh one, a few at a time and with no steps. The template stays as it is."
	case Undo:
		if f.undoesToStable(request) {
			return fmt.Sprintf("Restores the template of revision %d, the stable one. Updated pods go back to it, with no steps.", request.Revision)
		}
		return fmt.Sprintf("Restores the template of revision %d, which starts an update. %s", request.Revision, f.goesOnWithNewTemplate(request))
	}
	return "Changes the template, which starts an update. " + f.goesOnWithNewTemplate(request)
}

// wasAbandoned is true of an earlier revision to which no update was completed. An ordinary Rollout does not record that.
func (f Facts) wasAbandoned(number int64) bool {
	return slices.ContainsFunc(f.Rollout.PluginStatus.Revisions, func(revision pluginapi.Revision) bool {
		return revision.Number == number && !revision.WasStable && revision.Hash != f.Rollout.Status.StableRS
	})
}

func (f Facts) isOneWay() bool {
	return f.Rollout.Plugin != nil && f.Rollout.Plugin.Config["onAbort"] == "hold"
}

func (f Facts) undoesToStable(request Request) bool {
	return len(f.changes(Member.stableTemplates, request.templatesOf)) == 0 && f.isUpdating()
}

func (f Facts) goesOnWithNewTemplate(request Request) string {
	switch {
	case f.Rollout.Spec.Paused:
		return "It waits until you promote, since the Rollout is paused."
	case request.Action == Undo && f.Rollout.Spec.RollbackWindow != nil:
		return f.goesOnFrom(0) + " If the revision is within rollbackWindow, it skips the steps instead."
	}
	return f.goesOnFrom(0)
}

// effectOfPromote follows upstream's command, which skips the current step unless there is a pause to end.
func (f Facts) effectOfPromote() string {
	status, step := f.Rollout.Status, f.currentStep()
	switch {
	case !f.isUpdating() || status.Abort:
		return "Resumes the Rollout. No update is running, so no pod is updated."
	case f.Rollout.Spec.Strategy.BlueGreen != nil && len(status.PauseConditions) > 0:
		return "Switches the active Service to the new revision, and then replaces the old pods."
	case step == nil:
		return "Resumes the update, which then goes on to its end."
	case len(status.PauseConditions) > 0:
		return "Ends the pause. " + f.goesOnFrom(f.stepAfterPromote())
	}
	effect := "Skips"
	if f.Rollout.Spec.Paused {
		effect = "Resumes the update, and skips"
	}
	return fmt.Sprintf("%s what is left of step %d (%s). %s", effect, f.stepIndex()+1, f.describeStep(*step).Title, f.goesOnFrom(f.stepAfterPromote()))
}

// stepAfterPromote is the current one if the pause that ends is not the step's own.
func (f Facts) stepAfterPromote() int {
	pauses := f.Rollout.Status.PauseConditions
	endsStep := len(pauses) == 0 || slices.Contains([]v1alpha1.PauseReason{v1alpha1.PauseReasonCanaryPauseStep, v1alpha1.PauseReasonInconclusiveAnalysis}, pauses[0].Reason)
	if endsStep {
		return f.stepIndex() + 1
	}
	return f.stepIndex()
}

// nextApproval is the index of the first step from this one on that waits for a person, or the number of steps.
func (f Facts) nextApproval(from int) int {
	steps := f.canarySteps()
	for from < len(steps) && !waitsForPerson(steps[from]) {
		from++
	}
	return min(from, len(steps))
}

func (f Facts) goesOnFrom(index int) string {
	blueGreen := f.Rollout.Spec.Strategy.BlueGreen
	switch stop := f.nextApproval(index); {
	case blueGreen != nil && blueGreen.AutoPromotionEnabled != nil && !*blueGreen.AutoPromotionEnabled:
		return "It brings up the preview, and then waits for you."
	case stop < len(f.canarySteps()):
		return fmt.Sprintf("It goes on until step %d, where it waits for you.", stop+1)
	}
	return "It goes on until every pod is updated, and does not wait for you on the way."
}
