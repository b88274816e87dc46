package decide

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// followRevision adopts the workload, and starts over when its template or the steps have changed.
func (d *decider) followRevision() {
	revision := cmp.Or(d.workload.Revision, d.status.CurrentPodHash)
	adopting := d.status.StableRS == "" && d.workload.Revision != ""
	if known := d.progress.WorkloadUID; known != "" && known != d.workload.UID {
		// Another workload has no stable revision in common with the last. The next report will name its own.
		d.status.StableRS, d.progress.Traffic, d.status.Canary.Weights, adopting = "", nil, nil, false
	}
	d.progress.WorkloadUID = d.workload.UID

	// A revision that has never had a ready unit is nothing to go back to, so its fix takes no steps.
	ranBefore := cmp.Or(d.workload.StableRevision, revision)
	adopting = adopting && (d.workload.Total == 0 || d.workload.Group(ranBefore).Ready > 0)
	if adopting {
		d.status.StableRS = ranBefore
		d.remember(ranBefore).WasStable = true
	}

	stepHash := conditions.ComputeStepHash(d.Rollout.Rollout)
	newRevision := revision != d.status.CurrentPodHash
	if newRevision {
		d.status.CurrentPodHash = revision
		d.remember(revision)
		d.progress.Moves = nil
	}
	if number := d.progress.RevisionNumber(revision); number > 0 {
		annotations.SetRolloutRevision(d.Rollout.Rollout, strconv.FormatInt(number, 10))
	}
	if newRevision {
		d.event(conditions.RolloutUpdatedReason, conditions.RolloutUpdatedMessage, strconv.FormatInt(d.revisionNumber(), 10))
	}
	if newRevision || stepHash != d.status.CurrentStepHash || (adopting && d.updating()) {
		d.status.CurrentStepHash = stepHash
		d.startOver(newRevision && !adopting)
	}
	if adopting && !d.updating() {
		d.event(conditions.RolloutCompletedReason, conditions.RolloutCompletedMessage, d.revisionNumber(), revision, "Initial deploy")
	}
	if !d.updating() {
		d.setStep(d.stepCount())
	}
}

// remember gives a revision the next number, unless it has the highest already.
func (d *decider) remember(hash string) *api.Revision {
	annotated, _ := annotations.GetRevisionAnnotation(d.Rollout)
	highest := int64(annotated)
	for _, revision := range d.progress.Revisions {
		highest = max(highest, revision.Number)
	}
	if d.historyIndex(hash) < 0 {
		d.progress.Revisions = append(d.progress.Revisions, api.Revision{Hash: hash})
	}
	keep := int(defaults.GetRevisionHistoryLimitOrDefault(d.Rollout.Rollout))
	if window := d.spec.RollbackWindow; window != nil {
		keep = max(keep, int(window.Revisions))
	}
	excess := len(d.progress.Revisions) - min(keep, longestHistory) - 2
	d.progress.Revisions = slices.DeleteFunc(d.progress.Revisions, func(revision api.Revision) bool {
		if excess <= 0 || revision.Hash == hash || revision.Hash == d.status.StableRS {
			return false
		}
		excess--
		return true
	})
	entry := &d.progress.Revisions[d.historyIndex(hash)]
	if entry.Number == 0 || entry.Number < highest {
		entry.Number = highest + 1
	}
	return entry
}

// longestHistory keeps the status small whatever revisionHistoryLimit says.
const longestHistory = 100

func (d *decider) historyIndex(hash string) int {
	return slices.IndexFunc(d.progress.Revisions, func(revision api.Revision) bool { return revision.Hash == hash })
}

func (d *decider) revisionNumber() int64 { return d.progress.RevisionNumber(d.status.CurrentPodHash) }

// withinRollbackWindow is true for a return to a recent revision that was once stable.
func (d *decider) withinRollbackWindow() bool {
	target, stable := d.historyIndex(d.status.CurrentPodHash), d.historyIndex(d.status.StableRS)
	return d.spec.RollbackWindow != nil && target >= 0 && target < stable &&
		stable-target <= int(d.spec.RollbackWindow.Revisions) && d.progress.Revisions[target].WasStable
}

// hurried says that steps, pauses and analysis are skipped.
func (d *decider) hurried() bool { return d.status.PromoteFull || d.withinRollbackWindow() }

func (d *decider) startOver(announceSkip bool) {
	d.status.Abort, d.status.AbortedAt, d.status.PromoteFull = false, nil, false
	d.rewind()
	d.forgetAttempt()
	if announceSkip && d.stepCount() > 0 && d.status.StableRS == d.status.CurrentPodHash {
		d.event("SkipSteps", "Rollback to the stable revision")
	}
}

// rewind goes back to before the first step.
func (d *decider) rewind() {
	d.setStep(0)
	d.enterStage(api.StagePreview)
	d.endChecks()
}

// endChecks lets go of the pauses, runs and experiment of a canary in flight.
func (d *decider) endChecks() {
	d.status.PauseConditions, d.status.ControllerPause, d.resumed = nil, false, false
	canary := &d.status.Canary
	canary.CurrentStepAnalysisRunStatus, canary.CurrentBackgroundAnalysisRunStatus, canary.CurrentExperiment = nil, nil, ""
	d.StartRuns, d.StartExperiment, d.RunStepPlugin, d.awaited, d.untimed = nil, false, false, "", false
}

// forgetAttempt drops the results that stay on show after an update has ended.
func (d *decider) forgetAttempt() {
	d.status.Canary.StepPluginStatuses = nil
	d.status.BlueGreen.PrePromotionAnalysisRunStatus, d.status.BlueGreen.PostPromotionAnalysisRunStatus = nil, nil
}

// followUser reads what the CLI has written into the status.
func (d *decider) followUser() {
	status := d.status
	if d.resumed = status.ControllerPause && len(status.PauseConditions) == 0; d.resumed && d.in.Workload != nil {
		status.ControllerPause = false
	}
	switch {
	case !d.updating():
		status.Abort, status.AbortedAt, status.PromoteFull = false, nil, false
	case status.Abort && status.AbortedAt == nil:
		d.abort("")
	case status.AbortedAt != nil && (!status.Abort || status.PromoteFull):
		status.Abort, status.AbortedAt = false, nil
		d.forgetAttempt()
	case status.Abort:
		// A promote may have moved the index.
		d.rewind()
	}
}

func (d *decider) abort(cause string) {
	d.status.Abort, d.status.AbortedAt, d.status.PromoteFull, d.abortCause = true, &d.now, false, cause
	d.rewind()
}

func (d *decider) promote(reason string) {
	if trafficrouting.IsPingPongEnabled(d.Rollout.Rollout) {
		next := v1alpha1.PPPing
		if trafficrouting.IsStablePing(d.Rollout.Rollout) {
			next = v1alpha1.PPPong
		}
		d.status.Canary.StablePingPong = next
	}
	switch {
	case d.status.PromoteFull:
		reason = "Full promotion requested"
	case d.withinRollbackWindow():
		reason = "Rollback within window"
	}
	d.status.StableRS, d.status.PromoteFull = d.status.CurrentPodHash, false
	d.remember(d.status.StableRS).WasStable = true
	d.enterStage(api.StagePreview)
	d.endChecks()
	d.event(conditions.RolloutCompletedReason, conditions.RolloutCompletedMessage, d.revisionNumber(), d.status.CurrentPodHash, reason)
}
