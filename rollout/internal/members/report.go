package members

// This file joins the members' reports into that of one workload.

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// jointUID stands for the list's. Each member's own is in its status.
const jointUID = "members"

// joinReports has no Revision yet, and no Groups if no member has a report.
func joinReports(list pass.List) resourceplugin.WorkloadState {
	reported := slices.DeleteFunc(slices.Clone(list.Workloads), func(member pass.Listed) bool { return !member.Answer.HasReport() })
	if len(reported) == 0 {
		return resourceplugin.WorkloadState{}
	}
	joint := resourceplugin.WorkloadState{UID: jointUID, UnitsArePods: true, ObeysPermit: true, CannotRevert: true}
	var selectors []*metav1.LabelSelector
	for _, member := range reported {
		report := member.Renamed
		joint.Generation += report.Generation
		joint.Total += report.Total
		joint.AwaitingRestart += report.AwaitingRestart
		joint.UnitsArePods = joint.UnitsArePods && report.UnitsArePods
		joint.ObeysPermit = joint.ObeysPermit && report.ObeysPermit
		joint.CannotRevert = joint.CannotRevert && report.CannotRevert
		selectors = append(selectors, report.Selector)
	}
	joint.Selector, joint.Groups = coveringSelector(selectors), joinGroups(list, reported)
	return joint
}

// joinGroups makes one group of each revision. Its template, which notifications and Experiments use, is that of the
// first member to be updated.
func joinGroups(list pass.List, reported []pass.Listed) (groups []resourceplugin.Group) {
	byRevision := map[string]resourceplugin.Group{list.Stable: {}, list.New: {}}
	delete(byRevision, "")
	for _, member := range reported {
		for _, part := range member.Renamed.Groups {
			group := byRevision[part.Revision]
			group.Units, group.Unsteady = append(group.Units, part.Units...), append(group.Unsteady, part.Unsteady...)
			group.Ready, group.Available = group.Ready+part.Ready, group.Available+part.Available
			byRevision[part.Revision] = group
		}
	}
	first := reported[max(slices.IndexFunc(reported, func(member pass.Listed) bool { return member.Status.Changed() }), 0)]
	for _, revision := range slices.Sorted(maps.Keys(byRevision)) {
		group := byRevision[revision]
		group.Name, group.Revision, group.Template = revision, revision, first.Renamed.Group(revision).Template
		groups = append(groups, group)
	}
	return groups
}

// coveringSelector selects all that these do, and as little else as their matchLabels allow.
func coveringSelector(selectors []*metav1.LabelSelector) *metav1.LabelSelector {
	if slices.Contains(selectors, nil) {
		return nil
	}
	covering := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(selectors[0].MatchLabels)) {
		var values []string
		for _, selector := range selectors {
			if value, found := selector.MatchLabels[key]; found {
				values = append(values, value)
			}
		}
		switch distinct := pass.Union(values, nil); {
		case len(values) < len(selectors):
		case len(distinct) == 1:
			covering.MatchLabels[key] = distinct[0]
		default:
			covering.MatchExpressions = append(covering.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: distinct})
		}
	}
	return covering
}
