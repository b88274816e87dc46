package decide

// This file resumes an update whose Rollout has lost its status, by being created again or restored from a backup.

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// pauseReasonRecreated stops an update that the user had paused, or that someone may have finished by hand.
const pauseReasonRecreated v1alpha1.PauseReason = "RolloutRecreated"

// checkpointOf finds a checkpoint of the update that the template asks for. The workload's own goes before the
// Rollout's, which may come from an old export.
func checkpointOf(s state) (checkpoint pass.Checkpoint, found bool) {
	return pass.ParseCheckpoint(ptr.Deref(s.Workload.Checkpoint, s.Rollout.Annotations[api.CheckpointAnnotation]), s.Claim.Name, s.Workload.Revision)
}

func resume(s state, checkpoint pass.Checkpoint) state {
	s = startOver(makeNew(makeStable(s, checkpoint.Stable), checkpoint.New))
	s = enterStage(s, checkpoint.Stage)
	s.StepsHash, s.Step, s.KeptUnits = checkpoint.StepsHash, checkpoint.Step, checkpoint.KeptUnits
	for _, reason := range checkpoint.Pauses {
		s = pause(s, reason)
	}
	// A workload that had no Rollout for a while, and now has more units on the new revision than the checkpoint
	// explains, has been updated by hand. Putting those back could undo what has run for months.
	total := s.weighedUnits()
	allOnNew := total > 0 && int32(len(s.newGroup().Units)) >= total
	explained := s.Workload.CannotRevert || (!checkpoint.Aborted && s.Sound() && unitsOf(s).NewUnits == total)
	switch {
	case checkpoint.Released && allOnNew && !explained && !s.Aborted:
		s.Pauses, s.KeptUnits = nil, total
		return pause(s, pauseReasonRecreated)
	case checkpoint.Aborted:
		return abort(s, "it was aborted before the Rollout was created again")
	case checkpoint.PausedByUser && !s.Rollout.Spec.Paused:
		return pause(keepMovedUnits(s), pauseReasonRecreated)
	}
	return s
}

// keepMovedUnits counts a list's by member, since they need not be the first in its order.
func keepMovedUnits(s state) state {
	if len(s.Members) > 0 {
		return withEachMember(s, func(member *pluginapi.MemberStatus) { member.KeptUnits = member.UpdatedReplicas })
	}
	s.KeptUnits = max(s.KeptUnits, int32(len(pass.NewSide(s.Workload, unitsOf(s)).Units)))
	return s
}
