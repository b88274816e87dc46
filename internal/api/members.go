package api

// This file is about a Rollout that lists several workloads, its members, and updates them as one.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	// MaxMembers is the length of the longest list.
	MaxMembers = 50

	defaultSettle, longestSettle = 5 * time.Second, time.Hour

	listField = "spec.resourcePlugin.workloadRefs"
)

// ListsWorkloads reports whether the spec has a list of workloads, even one of a single member.
func (r *Rollout) ListsWorkloads() bool { return r.Plugin != nil && len(r.Plugin.WorkloadRefs) > 0 }

// Workloads returns the workloads that the spec names, in order, or says why it names none. Without a list there is one.
func (r *Rollout) Workloads() ([]resourceplugin.WorkloadRef, error) {
	if !r.ListsWorkloads() {
		ref, err := r.Workload()
		if err != nil {
			return nil, err
		}
		return []resourceplugin.WorkloadRef{ref}, nil
	}
	switch ways, _ := r.waysOfNaming(); {
	case slices.Contains(ways, templateField):
		return nil, errors.New(`"spec.template" cannot be used with "` + listField + `", because each member keeps its own template: remove it`)
	case len(ways) > 1:
		return nil, namedMoreThanOnce(ways)
	case len(r.Plugin.WorkloadRefs) > MaxMembers:
		return nil, fmt.Errorf("%q has %d members, and the limit is %d: use several Rollouts", listField, len(r.Plugin.WorkloadRefs), MaxMembers)
	}
	var refs []resourceplugin.WorkloadRef
	for i, listed := range r.Plugin.WorkloadRefs {
		ref, err := r.checkedRef(fmt.Sprintf("%s[%d]", listField, i), listed)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(refs, func(earlier resourceplugin.WorkloadRef) bool { return earlier.Name == ref.Name }) {
			return nil, fmt.Errorf("%q has the name %.253q twice: list each workload once", listField, ref.Name)
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// WaitingEdit says that the spec's list is not the claim in force, because an update is under way. Otherwise it is empty.
func (r *Rollout) WaitingEdit(inForce *Claim) string {
	wanted := r.WantedClaim()
	isEdited := inForce != nil && wanted != nil && (inForce.IsList() || wanted.IsList()) && !inForce.Is(wanted)
	if isUpdating := r.Status.StableRS != "" && r.Status.StableRS != r.Status.CurrentPodHash; !isEdited || !isUpdating {
		return ""
	}
	return "the edit of the list of workloads waits until this update is promoted or reverted, and a workload that it adds is not held before then"
}

// Settle is how long an update of a list waits for further templates. With an error it is the default.
func (r *Rollout) Settle() (time.Duration, error) {
	if r.Plugin == nil || r.Plugin.Settle == "" {
		return defaultSettle, nil
	}
	settle, err := time.ParseDuration(r.Plugin.Settle)
	if err != nil || settle < 0 || settle > longestSettle {
		return defaultSettle, fmt.Errorf(`"spec.resourcePlugin.settle" is %.80q: give a duration from 0s to 1h, such as 30s`, r.Plugin.Settle)
	}
	return settle, nil
}

// Members returns what the status knows of each adopted workload, in the order that is in force. A Rollout without a
// list has one.
func (r *Rollout) Members() []pluginapi.MemberStatus {
	stored := r.PluginStatus
	if len(stored.Members) > 0 || stored.WorkloadName == "" {
		return stored.Members
	}
	return []pluginapi.MemberStatus{{
		Name: stored.WorkloadName, UID: stored.WorkloadUID, StableRevision: r.Status.StableRS, NewRevision: r.Status.CurrentPodHash,
		DesiredReplicas: stored.DesiredReplicas, UpdatedReplicas: r.Status.UpdatedReplicas, AvailableReplicas: r.Status.AvailableReplicas, Selector: r.Status.Selector,
		Layout: stored.Layout,
	}}
}

// Member returns one of Members. It has only its name if the workload has not been adopted.
func (r *Rollout) Member(name string) pluginapi.MemberStatus { return FindMember(r.Members(), name) }

// FindMember returns the named member, which has only its name if it is not among these.
func FindMember(members []pluginapi.MemberStatus, name string) pluginapi.MemberStatus {
	if i := slices.IndexFunc(members, func(member pluginapi.MemberStatus) bool { return member.Name == name }); i >= 0 {
		return members[i]
	}
	return pluginapi.MemberStatus{Name: name}
}

// SeenBy returns the Rollout as it would be if it had only this member, which is how a plugin must see it. The copy is
// shallow, and must never be stored.
func (r *Rollout) SeenBy(member pluginapi.MemberStatus) *Rollout {
	view := *r
	view.Rollout = new(*r.Rollout)
	status, stored := &view.Status, &view.PluginStatus
	status.CurrentPodHash, status.Selector = member.NewRevision, member.Selector
	if status.StableRS != "" {
		status.StableRS = member.StableRevision
	}
	// An abort that is not bound yet may be for a template that has not been seen.
	if isBound := status.AbortedAt != nil; isBound && !member.Changed() {
		status.Abort, status.AbortedAt = false, nil
	}
	stored.WorkloadName, stored.WorkloadUID, stored.DesiredReplicas, stored.Members = member.Name, member.UID, member.DesiredReplicas, nil
	stored.Layout = member.Layout
	return &view
}

// ChangedUnits counts the units of the members whose template has changed. Weights are shares of these.
func ChangedUnits(members []pluginapi.MemberStatus) (units int32) {
	for _, member := range members {
		if member.Changed() {
			units += member.DesiredReplicas
		}
	}
	return units
}

// SplitUnits says how many of each member's units belong on its new revision, when a step asks for this many in all.
// It fills the changed members in order. One that has kept more from before the steps started over keeps those.
func SplitUnits(members []pluginapi.MemberStatus, units int32) []int32 {
	shares := make([]int32, len(members))
	for i, member := range members {
		if member.Changed() {
			share := min(units, member.DesiredReplicas)
			shares[i], units = max(share, min(member.KeptUnits, member.DesiredReplicas)), units-share
		}
	}
	return shares
}

// MemberTemplate is one member's part of status.resourcePlugin.abortedTemplate, from the fingerprint of its template.
func MemberTemplate(name, fingerprint string) string { return name + "=" + fingerprint }

// JoinMemberTemplates is status.resourcePlugin.abortedTemplate for a list.
func JoinMemberTemplates(parts []string) string { return strings.Join(parts, ",") }

// SplitMemberTemplates undoes JoinMemberTemplates.
func SplitMemberTemplates(joined string) []string { return strings.Split(joined, ",") }
