package observe

// This file reads a list of workloads.

import (
	"errors"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func (o Observer) withMembers(snapshot pass.Snapshot, claim api.Claim) pass.Snapshot {
	list, answer := members.Observe(snapshot.Rollout, claim, o.Plugins.Report(snapshot.Rollout, claim))
	snapshot.List = list
	snapshot = withReport(snapshot, answer)
	// With a missing member too, the answer is invalid and its error would be lost.
	snapshot = withProblem(snapshot, answer.Err)
	if snapshot.Rollout.MovesTraffic() {
		return withProblem(snapshot, pass.Invalid(errors.New("the strategy moves traffic, which has to wait until the list of workloads has been given up")))
	}
	return snapshot
}

// withWaitingEdit says that the spec's list is not the one in force, and why.
func withWaitingEdit(snapshot pass.Snapshot) pass.Snapshot {
	if edit := snapshot.Rollout.WaitingEdit(snapshot.Claim); edit != "" && snapshot.Sound() {
		snapshot.WaitingEdit = edit
		snapshot.Warnings = append(snapshot.Warnings, resourceplugin.Warning{Reason: "MembersEditWaits", Message: snapshot.WaitingEdit, Lasting: true})
	}
	return snapshot
}

// listTemplateToAbort is the stored fingerprint itself if any changed member has the template that the user meant.
func listTemplateToAbort(snapshot pass.Snapshot) string {
	meant := snapshot.Rollout.PluginStatus.AbortedTemplate
	if meant == "" {
		return ""
	}
	var present []string
	for _, member := range snapshot.List.Workloads {
		if !member.Status.Changed() {
			continue
		}
		template := member.Answer.Workload.Group(member.Status.NewRevision).Template
		if template == nil {
			return ""
		}
		present = append(present, api.MemberTemplate(member.Ref.Name, podtemplate.Fingerprint(template)))
	}
	if slices.ContainsFunc(api.SplitMemberTemplates(meant), func(part string) bool { return slices.Contains(present, part) }) {
		return meant
	}
	return api.JoinMemberTemplates(present)
}
