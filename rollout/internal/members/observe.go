// Package members presents a list of workloads to the rest of a pass as one, over the plugin contract alone. Observe
// joins the members' reports into one, and Pursue splits a goal among them. Neither has a client or a clock.
//
// Each member has a stable and a new revision of its own. A revision of the whole list stands for one revision of
// every member (names.go). In the joint report, the units of a member whose template has not changed are stable ones.
package members

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// Observe takes the plugin's answer for each of the claim's members, and returns the answer for all of them as one.
func Observe(rollout *api.Rollout, claim api.Claim, answers []pass.Answer) (pass.List, pass.Answer) {
	// Templates are taken in only all together. A missing member is taken to have the one that it last had.
	templatesAreKnown := !slices.ContainsFunc(answers, func(answer pass.Answer) bool {
		return !answer.Missing() && (!answer.HasReport() || answer.Workload.Revision == "")
	})
	list := pass.List{Stable: rollout.Status.StableRS, New: rollout.Status.CurrentPodHash}
	for i, ref := range claim.Members {
		member := pass.Listed{Ref: ref, Status: storedStatus(rollout, ref.Name), Answer: answers[i]}
		if templatesAreKnown && member.Answer.HasReport() {
			member.Status = followTemplate(rollout, member)
		}
		member.Status = withCounts(member)
		list.Workloads = append(list.Workloads, member)
	}
	templatesAreKnown = templatesAreKnown && len(list.Statuses()) > 0
	if templatesAreKnown {
		list.Stable, list.New = revisionNames(rollout, list.Statuses())
	}
	for i, member := range list.Workloads {
		list.Workloads[i].Renamed = renamed(list, member)
	}

	joint := joinAnswers(list.Workloads)
	joint.Workload = joinReports(list)
	if templatesAreKnown {
		joint.Workload.Revision, joint.Workload.StableRevision = list.New, list.Stable
		joint.Workload.Checkpoint = joinCheckpoints(rollout, list)
	}
	return list, joint
}

// storedStatus is blank until the Rollout has a stable revision, so that adoption goes by the latest reports alone.
func storedStatus(rollout *api.Rollout, name string) pluginapi.MemberStatus {
	if rollout.Status.StableRS == "" {
		return pluginapi.MemberStatus{Name: name}
	}
	return rollout.Member(name)
}

// followTemplate adopts a member, or notices its new revision. The rules are those of a single workload.
func followTemplate(rollout *api.Rollout, member pass.Listed) pluginapi.MemberStatus {
	status, report := member.Status, member.Answer.Workload
	hasUnitsOn := func(revision string) bool { return len(report.Group(revision).Units) > 0 }
	carriesOn := report.UID == status.UID || report.Revision == status.NewRevision || hasUnitsOn(status.StableRevision) || hasUnitsOn(status.NewRevision)
	if !member.Adopted() || !carriesOn {
		status = pluginapi.MemberStatus{Name: status.Name, StableRevision: cmp.Or(report.StableRevision, report.Revision)}
		if checkpoint, found := checkpointOf(rollout, member); found {
			status.StableRevision, status.KeptUnits = checkpoint.Stable, checkpoint.MemberKeptUnits
		} else if nothingToGoBackTo := report.Total > 0 && report.Group(status.StableRevision).Ready == 0; nothingToGoBackTo {
			status.StableRevision = report.Revision
		}
	}
	status.UID, status.NewRevision, status.ObservedGeneration = report.UID, report.Revision, report.Generation
	return status
}

// withCounts leaves a missing member its size, so that the shares of the others stay as they are.
func withCounts(member pass.Listed) pluginapi.MemberStatus {
	status, report := member.Status, member.Answer.Workload
	if member.Answer.Missing() {
		status.UpdatedReplicas, status.AvailableReplicas = 0, 0
	} else if member.Answer.HasReport() {
		status.DesiredReplicas, status.AvailableReplicas, status.Selector = report.Total, pass.Available(report), api.SelectorOf(report).String()
		status.UpdatedReplicas, status.Layout = int32(len(report.Group(status.NewRevision).Units)), report.Layout
	}
	return status
}

func renamed(list pass.List, member pass.Listed) resourceplugin.WorkloadState {
	report := member.Answer.Workload
	report.Groups = slices.Clone(report.Groups)
	for i, group := range report.Groups {
		report.Groups[i].Revision = jointRevision(list, member.Status, group.Revision)
	}
	return report
}

// joinAnswers joins all but the phases and reports. The first member with something wrong is named.
func joinAnswers(members []pass.Listed) (joint pass.Answer) {
	for _, member := range members {
		answer, name := member.Answer, member.Ref.Name
		if answer.Err != nil && joint.Err == nil {
			joint.Err = fmt.Errorf("member %s: %w", name, answer.Err)
		}
		if answer.Invalid != "" && joint.Invalid == "" {
			joint.Invalid = fmt.Sprintf("member %s: %s", name, answer.Invalid)
			if answer.Missing() {
				joint.Invalid += "; or remove it from the list"
			}
		}
		joint.RequeueAfter = pass.Soonest(joint.RequeueAfter, answer.RequeueAfter)
		joint.Warnings = lists.AppendNew(joint.Warnings, answer.Warnings...)
	}
	return joint
}
