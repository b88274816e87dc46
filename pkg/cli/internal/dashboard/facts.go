package dashboard

// This file turns what the CLI has read into the facts from which package view works.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// factsOf also takes a snapshot that has only its Rollout.
func factsOf(snapshot *live.Snapshot) view.Facts {
	rollout, verdict := snapshot.Rollout, snapshot.Verdict()
	facts := view.Facts{Rollout: rollout, Phase: verdict.Phase, Message: verdict.Message, Workload: "Ordinary Rollout", Desired: ptr.Deref(rollout.Spec.Replicas, 1)}
	if !live.IsOrdinary(rollout) {
		facts.IsPlugin, facts.Workload, facts.Desired = true, describeWorkloads(rollout), *live.DesiredReplicas(rollout)
		facts.IsThirdParty = rollout.Plugin != nil && !live.BuiltIns[api.CanonicalPluginName(rollout.Plugin.Name)].BuiltIn
	}
	var gaps []string
	for _, m := range snapshot.Members {
		member := view.Member{Kind: m.Kind, Name: m.Name, NotHeld: m.NotAdopted, Templates: m.Templates, Revisions: revisionsOf(rollout, m)}
		for _, group := range m.Groups {
			side, number := view.SideOf(group.Hash, m.Stable, m.New), group.Number
			// A member that an update leaves unchanged is part of both revisions, and its pods count as the stable one's.
			if i := slices.IndexFunc(member.Revisions, func(r view.RevisionFacts) bool { return r.Side == side }); i >= 0 && side != view.Old {
				number = member.Revisions[i].Number
			}
			for _, pod := range group.Pods {
				facts.Pods = append(facts.Pods, view.PodFacts{Pod: pod.Pod, Member: m.Name, Unit: pod.Unit, Revision: number, Side: side, Role: pod.Role, Preview: group.Preview})
			}
		}
		facts.Members = append(facts.Members, member)
		if gap := gapOf(m); gap != "" && !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	facts.Gaps.Pods = strings.Join(gaps, " ")
	return facts
}

// revisionsOf returns the member's part of each of the Rollout's revisions. In a list, several may have the same one.
func revisionsOf(rollout *api.Rollout, m *live.Member) (parts []view.RevisionFacts) {
	add := func(number int64, hash string, group *live.Group) {
		parts = append(parts, view.RevisionFacts{Number: number, Side: view.SideOf(hash, rollout.Status.StableRS, rollout.Status.CurrentPodHash),
			Created: group.Created.Time, Templates: group.Templates})
	}
	if live.IsOrdinary(rollout) {
		for _, group := range m.Groups {
			add(group.Number, group.Hash, group)
		}
		return parts
	}
	for _, revision := range rollout.PluginStatus.Revisions {
		own, wasMember := revision.Members[m.Name]
		if group := m.Group(cmp.Or(own, revision.Hash)); group != nil || wasMember {
			add(revision.Number, revision.Hash, cmp.Or(group, &live.Group{}))
		}
	}
	return parts
}

// gapOf says why a member's pods are not shown as those of the others are, or is empty.
func gapOf(m *live.Member) string {
	switch {
	case m.Unreadable != nil:
		return view.Sentence(m.Unreadable.Error())
	case m.Workload == nil:
		return m.String() + " does not exist."
	case m.NotAdopted:
		return "The Rollout does not hold " + m.String() + " yet, so no action changes it."
	case !m.ShowsPods:
		return fmt.Sprintf("Plugin %s does not say which pods its units have.", m.Plugin)
	}
	return ""
}

func describeWorkloads(rollout *api.Rollout) string {
	claims, err := live.Claims(rollout)
	switch {
	case err != nil || len(claims) == 0:
		return "No workload"
	case len(claims) > 1:
		return fmt.Sprintf("%d %ss", len(claims), claims[0].Kind)
	case claims[0].FromTemplate:
		return "Made by plugin " + claims[0].Plugin
	}
	return claims[0].Kind + " " + claims[0].Name
}
