package decide

// This file follows the workload: it adopts it, notices a new revision, and keeps the history.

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

// followWorkload notices that the workload is another one, or has been created again.
func followWorkload(s state) state {
	if s.Workload.Revision == "" || (s.New == "" && !mayAdopt(s)) {
		return s
	}
	renamed := s.WorkloadName != "" && s.WorkloadName != s.Claim.Name
	recreated := s.WorkloadUID != "" && s.WorkloadUID != s.Workload.UID
	// Each member of a list is followed by itself.
	if !s.HasList() && (renamed || (recreated && !carriesOn(s))) {
		s.Stable, s.Traffic, s.Weights = "", nil, nil
	}
	s.WorkloadUID, s.WorkloadName = s.Workload.UID, s.Claim.Name
	return s
}

// carriesOn is true for a workload that has been created again with the same template, or over the same pods. People
// do that to grow a StatefulSet's volumes, and it approves nothing.
func carriesOn(s state) bool {
	return s.Workload.Revision == s.New || len(s.stableGroup().Units) > 0 || len(s.newGroup().Units) > 0
}

// mayAdopt lets a Rollout that is not in order adopt its workload only to keep an update, or to abort one.
func mayAdopt(s state) bool {
	_, resumes := checkpointOf(s)
	return s.Sound() || s.Aborted || resumes
}

// adopt gives the Rollout its stable revision. A plugin names one only to a Rollout that has none stored.
func adopt(s state) state {
	revision := s.Workload.Revision
	if s.Rollout.Status.StableRS != "" || revision == "" || !mayAdopt(s) {
		return s
	}
	if checkpoint, found := checkpointOf(s); found {
		return resume(s, checkpoint)
	}
	// A revision that has no ready unit is nothing to go back to, so its fix takes no steps.
	ranBefore := cmp.Or(s.Workload.StableRevision, revision)
	if s.Workload.Total > 0 && s.Workload.Group(ranBefore).Ready == 0 {
		return s
	}
	s = startOver(makeNew(makeStable(s, ranBefore), revision))
	if s.Updating() {
		return s
	}
	return announceCompleted(s, "Initial deploy")
}

// followTemplate starts over when the template has changed.
func followTemplate(s state) state {
	revision := s.Workload.Revision
	if revision == "" || revision == s.New || s.WorkloadUID == "" {
		return s
	}
	s = startOver(makeNew(s, revision))
	if s.Stable == s.New && s.canary().length() > 0 {
		return announce(s, pass.Normalf("SkipSteps", "Rollback to the stable revision"))
	}
	return s
}

func makeNew(s state, revision string) state {
	if revision == s.New {
		return s
	}
	if joinsUpdate(s, revision) {
		s.New, s.History = revision, historyAfterJoining(s, revision)
		return beginSettling(s)
	}
	s.New, s.History = revision, historyWith(s, revision)
	return announce(beginSettling(s), pass.Normalf(conditions.RolloutUpdatedReason, conditions.RolloutUpdatedMessage, strconv.FormatInt(s.RevisionNumber(), 10)))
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

// longestHistory keeps the status small whatever revisionHistoryLimit says. So does mostMemberRevisions, since each
// revision of a list names one of every member.
const longestHistory, mostMemberRevisions = 100, 1000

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
	for len(history) > max(min(limit, longestHistory, mostMemberRevisions/max(len(s.Members), 1)), 0)+2 && slices.ContainsFunc(history, isOld) {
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
