package guarantee

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// consent is what the user has refused or not yet approved. It outlives the Rollout and the workload, and only a
// retry, a promote or another template sets it back to zero.
type consent struct {
	// userAborted covers the template that was there at the user's abort, whichever revision that turns out to be.
	userAborted bool
	// revision is the one that is aborted, or waits for a promote.
	revision version
	// aborted is set once the controller has answered an abort, after which no move can be under way.
	aborted bool
	// pausedAs is the Rollout as it began to wait for a promote, and approved is the most pods that it may have moved.
	pausedAs *api.Rollout
	approved int
}

func (c consent) refuses(revision version) bool {
	return c.userAborted || ((c.aborted || c.pausedAs != nil) && c.revision == revision)
}

// isUsersWrite tells a command of the CLI from the controller's status by the fields that changed, and by who set
// them. Of a field that was removed there is no such record, but the controller always changes others along with it.
func isUsersWrite(before, after *api.Rollout) bool {
	status, added := before.Status, before.PluginStatus
	for field, changed := range map[string]bool{
		"abort": status.Abort != after.Status.Abort, "promoteFull": status.PromoteFull != after.Status.PromoteFull, "currentStepIndex": stepOf(before) != stepOf(after),
	} {
		if changed && controllerSet(after, field) {
			return false
		}
	}
	if after.Status.Abort && after.Status.AbortedAt == nil {
		// Our own CLI's abort also sets these.
		status.AbortedAt, added.AbortedTemplate = nil, after.PluginStatus.AbortedTemplate
	}
	status.Abort, status.PromoteFull, status.CurrentStepIndex = after.Status.Abort, after.Status.PromoteFull, after.Status.CurrentStepIndex
	status.PauseConditions, status.ControllerPause = after.Status.PauseConditions, after.Status.ControllerPause
	return equality.Semantic.DeepEqual(status, after.Status) && equality.Semantic.DeepEqual(added, after.PluginStatus)
}

func stepOf(rollout *api.Rollout) int32 { return ptr.Deref(rollout.Status.CurrentStepIndex, 0) }

func waitsForPromote(rollout *api.Rollout) bool {
	return slices.ContainsFunc(rollout.Status.PauseConditions, func(pause v1alpha1.PauseCondition) bool {
		switch canary, step := rollout.Spec.Strategy.Canary, int(stepOf(rollout)); {
		case pause.Reason == v1alpha1.PauseReasonBlueGreenPause:
			return promotesByHand(rollout)
		case pause.Reason != v1alpha1.PauseReasonCanaryPauseStep || canary == nil || step >= len(canary.Steps) || !hasSeenSteps(rollout):
			return false
		default:
			return canary.Steps[step].Pause != nil && canary.Steps[step].Pause.Duration == nil
		}
	})
}

func promotesByHand(rollout *api.Rollout) bool {
	blueGreen := rollout.Spec.Strategy.BlueGreen
	return blueGreen != nil && !ptr.Deref(blueGreen.AutoPromotionEnabled, true)
}

func (c *consent) followUser(before, after *api.Rollout) {
	was, is := before.Status, after.Status
	retried := was.Abort && !is.Abort
	promoted := len(is.PauseConditions) < len(was.PauseConditions) || stepOf(before) != stepOf(after)
	madeAutomatic := promotesByHand(before) && !promotesByHand(after)
	switch {
	case retried || (is.PromoteFull && !was.PromoteFull):
		*c = consent{}
	case is.Abort && (!was.Abort || (was.AbortedAt != nil && is.AbortedAt == nil)):
		c.userAborted = true
	case promoted || madeAutomatic:
		c.pausedAs = nil
	}
}

// followController notes what the controller has acknowledged, and checks that it promotes nothing that is refused.
func (r *replay) followController(w *workload, before, after *api.Rollout) {
	c, status := &w.consent, after.Status
	stable, current := r.versionOf(status.StableRS), r.versionOf(status.CurrentPodHash)
	if promoted := w.stable != "" && stable != w.stable && before.Status.StableRS != status.StableRS; promoted && c.refuses(stable) {
		r.violate(Remembered, "revision %s became stable without a retry or a promote", status.StableRS)
		*c = consent{}
	}
	if hash := before.Status.CurrentPodHash; hash != "" && hash != status.CurrentPodHash && !c.userAborted {
		// The controller has caught up with a template that the user has changed twice.
		*c = consent{}
	}
	switch answered := status.AbortedAt != nil || (c.userAborted && !status.Abort); {
	case answered && !c.aborted:
		c.revision, c.aborted, c.pausedAs = current, true, nil
		w.markMoveUnderWay()
	case !c.aborted && c.pausedAs == nil && waitsForPromote(after):
		c.revision, c.pausedAs, c.approved = current, after, w.allowed[current]
	}
}

// markMoveUnderWay excuses the pods that the partition already leaves to the StatefulSet controller.
func (w *workload) markMoveUnderWay() {
	if w.set == nil || w.set.Spec.UpdateStrategy.RollingUpdate == nil {
		return
	}
	for p := range w.pods {
		p.underWay = w.indexOf(p) >= w.partition()
	}
}

// checkConsent judges a stable pod that has been taken and has come back on another revision.
func (r *replay) checkConsent(w *workload, p, previous *pod, moved []string) {
	switch c := w.consent; {
	case !c.refuses(p.version) || previous.takenForRestart:
	case c.aborted && previous.takenInAbort:
		r.violate(Remembered, "pod %s was moved to revision %s, which is aborted", p.Name, Revision(p.Pod))
	case c.pausedAs != nil && len(moved) > c.approved:
		r.violate(Remembered, "%v were moved to revision %s, but only %d have been approved", moved, Revision(p.Pod), c.approved)
	}
}
