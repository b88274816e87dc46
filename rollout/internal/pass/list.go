package pass

// This file has the values that serve spec.resourcePlugin.workloadRefs.

import (
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// List is what a pass knows of a Rollout's members. It is the zero value for a Rollout with a single workload.
type List struct {
	// Workloads are in the order that is in force.
	Workloads []Listed
	// Stable and New name the revisions of the whole list.
	Stable, New string
}

// Listed is one member.
type Listed struct {
	Ref resourceplugin.WorkloadRef
	// Status is the stored one, brought up to date with the answer.
	Status pluginapi.MemberStatus
	// Answer is the plugin's, and has the member's own revisions.
	Answer Answer
	// Renamed is the answer's report, with the revisions of the whole list in its groups.
	Renamed resourceplugin.WorkloadState
	// Failures are known only of a changed member whose units are pods.
	Failures Failures
	// LeftPodsAreDown is true of a missing member that has left pods behind, not all of which are there and ready.
	LeftPodsAreDown bool
}

// Failures says since when a member has pods that are not ready. A zero time stands for none.
type Failures struct {
	// NewSince is when the oldest such pod on the new revision was made.
	NewSince time.Time
	// OldSince is when the first on any other revision stopped being ready.
	OldSince time.Time
}

// Adopted is false until the member's revision has been known once.
func (l Listed) Adopted() bool { return l.Status.NewRevision != "" }

// Missing is true of a workload that does not exist, or that the plugin refuses to take on.
func (a Answer) Missing() bool { return a.Err == nil && !a.HasReport() && a.Invalid != "" }

// Statuses returns those of the adopted members.
func (l List) Statuses() (statuses []pluginapi.MemberStatus) {
	for _, member := range l.Workloads {
		if member.Adopted() {
			statuses = append(statuses, member.Status)
		}
	}
	return statuses
}

// MemberPluginStatus is the state that the plugin last returned for a member, or nil.
func MemberPluginStatus(rollout *api.Rollout, name string) map[string]any {
	moves := rollout.PluginStatus.Moves
	if len(moves) == 0 || len(rollout.PluginStatus.Members) == 0 {
		return nil
	}
	status, _ := moves[len(moves)-1].Status[name].(map[string]any)
	return status
}

// HasList reports whether the claim that is in force is a list, whatever the spec says by now.
func (s Snapshot) HasList() bool { return len(s.List.Workloads) > 0 }

// Reports returns the report of each workload by itself, with the revisions that the Rollout's status has.
func (s Snapshot) Reports() []resourceplugin.WorkloadState {
	if !s.HasList() {
		return []resourceplugin.WorkloadState{s.Workload}
	}
	var reports []resourceplugin.WorkloadState
	for _, member := range s.List.Workloads {
		if member.Answer.HasReport() {
			reports = append(reports, member.Renamed)
		}
	}
	return reports
}
