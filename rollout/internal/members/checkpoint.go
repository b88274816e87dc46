package members

// This file lets an update of a list outlive the Rollout's status. Each changed member keeps a checkpoint, with its
// own revisions. If the plugin keeps none, they are all in one annotation of the Rollout, by the member's name.

import (
	"encoding/json"

	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// CheckpointAnnotation is the Rollout's, for the members that keep no checkpoint themselves. It may be empty.
func CheckpointAnnotation(rollout *api.Rollout, list pass.List) string {
	byName := map[string]json.RawMessage{}
	for _, member := range list.Workloads {
		checkpoint := pass.MemberCheckpointOf(rollout, rollout.Member(member.Ref.Name), false)
		if checkpoint != "" && member.Answer.HasReport() && member.Answer.Workload.Checkpoint == nil {
			byName[member.Ref.Name] = json.RawMessage(checkpoint)
		}
	}
	if len(byName) == 0 {
		return ""
	}
	return string(api.MustMarshal(byName))
}

// checkpointOf finds a checkpoint of the update that the member's template asks for.
func checkpointOf(rollout *api.Rollout, member pass.Listed) (pass.Checkpoint, bool) {
	var byName map[string]json.RawMessage
	// A missing or mangled annotation has no checkpoint.
	_ = json.Unmarshal([]byte(rollout.Annotations[api.CheckpointAnnotation]), &byName)
	report, name := member.Answer.Workload, member.Ref.Name
	return pass.ParseCheckpoint(ptr.Deref(report.Checkpoint, string(byName[name])), name, report.Revision)
}

// joinCheckpoints is for a Rollout that has no stable revision. The members' checkpoints are written one after another,
// so they may differ: the update is aborted or paused if any says so, and is at the earliest step. It begins again
// unless they are all from one revision of the list.
func joinCheckpoints(rollout *api.Rollout, list pass.List) *string {
	if rollout.Status.StableRS != "" {
		return new("")
	}
	var joint pass.Checkpoint
	isWhole, aborted, paused := true, false, false
	for _, member := range list.Workloads {
		if !member.Status.Changed() {
			continue
		}
		checkpoint, found := checkpointOf(rollout, member)
		isFirst := joint.Stable == ""
		isWhole = isWhole && found && (isFirst || checkpoint.ListRevision == joint.ListRevision)
		if !found {
			continue
		}
		aborted, paused = aborted || checkpoint.Aborted, paused || checkpoint.PausedByUser
		if isFirst || checkpoint.Step < joint.Step {
			joint = checkpoint
		}
	}
	if joint.Stable == "" {
		return new("")
	}
	if !isWhole {
		joint = pass.Checkpoint{StepsHash: joint.StepsHash}
	}
	joint.Workload, joint.Stable, joint.New, joint.Aborted, joint.PausedByUser = "", list.Stable, list.New, aborted, paused
	return new(joint.String())
}
