package decide

// This file follows the workload's template: it adopts the workload, notices a new revision, and keeps the history.

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// followWorkload adopts the workload, and starts over when its template has changed.
func followWorkload(s state) state {
	revision := cmp.Or(s.Workload.Revision, s.New)
	neverValid := s.New == "" && !s.Sound()
	if !s.Reported || revision == "" || neverValid {
		return s
	}
	adopting := canAdopt(s)
	if s.WorkloadUID != "" && s.WorkloadUID != s.Workload.UID {
		// Another workload has no stable revision in common with the last. The next report will name its own.
		s.Stable, s.Traffic, s.Weights, adopting = "", nil, nil, false
	}
	s.WorkloadUID = s.Workload.UID
	if adopting {
		s = makeStable(s, cmp.Or(s.Workload.StableRevision, revision))
	}

	changed := revision != s.New
	if changed {
		s.New, s.History = revision, historyWith(s, revision)
		s = announce(s, pass.Normalf(conditions.RolloutUpdatedReason, conditions.RolloutUpdatedMessage, strconv.FormatInt(s.RevisionNumber(), 10)))
	}
	if changed || (adopting && s.Updating()) {
		s = startOver(s)
	}
	switch {
	case adopting && !s.Updating():
		return announceCompleted(s, "Initial deploy")
	case changed && s.Stable == s.New && s.canary().length() > 0:
		return announce(s, pass.Normalf("SkipSteps", "Rollback to the stable revision"))
	}
	return s
}

// canAdopt is false for a revision that has no ready unit. That is nothing to go back to, so its fix takes no steps.
func canAdopt(s state) bool {
	ranBefore := s.Workload.Group(cmp.Or(s.Workload.StableRevision, s.Workload.Revision))
	return s.Stable == "" && s.Workload.Revision != "" && (s.Workload.Total == 0 || ranBefore.Ready > 0)
}

// followSteps takes in an edit of the strategy, once it is known to be valid.
func followSteps(s state) state {
	if !s.Sound() || s.New == "" {
		return s
	}
	if hash := conditions.ComputeStepHash(s.Rollout.Rollout); hash != s.StepsHash {
		s.StepsHash = hash
		s = startOver(s)
	}
	if !s.Updating() {
		s.Step = s.canary().length()
	}
	if !s.Rollout.MovesTraffic() {
		s.Traffic, s.Weights = nil, nil
	}
	return s
}

func makeStable(s state, revision string) state {
	s.Stable = revision
	s.History = historyWith(s, revision)
	s.History[historyIndex(s.History, revision)].WasStable = true
	return s
}

func announceCompleted(s state, reason string) state {
	return announce(s, pass.Normalf(conditions.RolloutCompletedReason, conditions.RolloutCompletedMessage, s.RevisionNumber(), s.New, reason))
}

// longestHistory keeps the status small whatever revisionHistoryLimit says.
const longestHistory = 100

// historyWith returns a copy of the history in which the revision has the highest number, less what is over the limit.
func historyWith(s state, hash string) []pluginapi.Revision {
	annotated, _ := annotations.GetRevisionAnnotation(s.Rollout.Rollout)
	highest, history := int64(annotated), slices.Clone(s.History)
	for _, revision := range history {
		highest = max(highest, revision.Number)
	}
	if historyIndex(history, hash) < 0 {
		history = append(history, pluginapi.Revision{Hash: hash})
	}
	if entry := &history[historyIndex(history, hash)]; entry.Number == 0 || entry.Number < highest {
		entry.Number = highest + 1
	}

	limit := int(defaults.GetRevisionHistoryLimitOrDefault(s.Rollout.Rollout))
	if window := s.Rollout.Spec.RollbackWindow; window != nil {
		limit = max(limit, int(window.Revisions))
	}
	// The stable and the new revision are kept beside the limit.
	isOld := func(revision pluginapi.Revision) bool { return revision.Hash != hash && revision.Hash != s.Stable }
	for len(history) > max(min(limit, longestHistory), 0)+2 && slices.ContainsFunc(history, isOld) {
		oldest := slices.IndexFunc(history, isOld)
		history = slices.Delete(history, oldest, oldest+1)
	}
	return history
}

func historyIndex(history []pluginapi.Revision, hash string) int {
	return slices.IndexFunc(history, func(revision pluginapi.Revision) bool { return revision.Hash == hash })
}

// withinRollbackWindow is true for a return to a recent revision that was once stable.
func withinRollbackWindow(s state) bool {
	window, target, stable := s.Rollout.Spec.RollbackWindow, historyIndex(s.History, s.New), historyIndex(s.History, s.Stable)
	return window != nil && target >= 0 && target < stable && stable-target <= int(window.Revisions) && s.History[target].WasStable
}
