package guarantee

// The other rules judge each member of a list as a workload of its own, under a Rollout that has the member's revisions.
// This file makes that Rollout, and has the rules that are about several members.

import (
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// membership is what a workload has as a member of a list.
type membership struct {
	// views are by the Rollout as it was recorded.
	views map[*api.Rollout]*api.Rollout
	// partOf has the member's version in each revision of the whole list.
	partOf map[version]version
	// abortedVersion is the one that the member was being updated to when the present abort was answered.
	abortedVersion version
}

// viewOf returns the Rollout itself unless the workload is a member of its list.
func (r *replay) viewOf(w *workload, rollout *api.Rollout) *api.Rollout {
	if hasList := rollout.ListsWorkloads() || len(rollout.PluginStatus.Members) > 0; !hasList || rollout.Plugin == nil {
		return rollout
	}
	if view := w.views[rollout]; view != nil {
		return view
	}
	refs, _ := rollout.Workloads()
	own, member := resourceplugin.WorkloadRef{APIVersion: "apps/v1", Kind: kindOf(w.Object), Name: w.GetName()}, rollout.Member(w.GetName())
	if !slices.Contains(refs, own) && member.UID != string(w.GetUID()) {
		return rollout
	}
	view, plugin := rollout.DeepCopy(), *rollout.Plugin
	plugin.WorkloadRef, plugin.WorkloadRefs = &pluginapi.WorkloadRef{APIVersion: own.APIVersion, Kind: own.Kind, Name: own.Name}, nil
	view.Plugin, view.Spec.WorkloadRef = &plugin, nil
	if view.Status.CurrentPodHash, view.PluginStatus.WorkloadUID = member.NewRevision, member.UID; view.Status.StableRS != "" {
		view.Status.StableRS = member.StableRevision
	}
	w.views[rollout], w.partOf[version(rollout.Status.CurrentPodHash)] = view, r.versionOf(member.NewRevision)
	return view
}

// otherMembers are the workloads that the same Rollout has adopted.
func (r *replay) otherMembers(w *workload) (others []*workload) {
	for _, other := range r.named {
		if other != w && other.rollout != nil && other.rollout.UID == w.rollout.UID {
			others = append(others, other)
		}
	}
	return others
}

// shareOf is the workload's part of a count of pods that is worked out from all the changed members, in their order.
func (w *workload) shareOf(total int, count func(total int) int) int {
	before, after, isPast := 0, 0, false
	for _, member := range w.rollout.PluginStatus.Members {
		switch {
		case member.Name == w.GetName():
			isPast = true
		case member.StableRevision == member.NewRevision:
		case isPast:
			after += int(member.DesiredReplicas)
		default:
			before += int(member.DesiredReplicas)
		}
	}
	return min(max(count(before+total+after)-before, 0), total)
}

func (r *replay) allowance(w *workload, s strategy, position int) int {
	return w.shareOf(r.total(w), func(total int) int { return s.allowance(position, total) })
}

func (w *workload) gateAt(position, total int) gate {
	next := w.strategy.gateAt(position, total)
	next.pods = w.shareOf(total, func(total int) int { return w.strategy.gateAt(position, total).pods })
	return next
}

// checkApart judges the taking of a ready pod.
func (r *replay) checkApart(w *workload, p *pod, decided time.Time) {
	for _, other := range r.otherMembers(w) {
		if down := r.unavailable(other, decided); len(down) > 0 {
			r.violate(Apart, "healthy pod %s was taken while %v of member %s were unavailable", p.Name, down, other.GetName())
		}
	}
}

// waitsForOtherMember reports whether another member has had a pod unavailable or on the move since then, or is itself
// kept from going back.
func (r *replay) waitsForOtherMember(w *workload, since time.Time) bool {
	return slices.ContainsFunc(r.otherMembers(w), func(other *workload) bool {
		for slot := range r.slots(other) {
			if p := other.latest[slot]; p == nil || !p.available(since) || (p.version != other.stable && r.budgetHasKept(p, since)) {
				return true
			}
		}
		return other.lastMoved.After(since)
	})
}

// followList takes in a write of the controller's. What the user has refused or not yet approved is a revision of the
// whole list, so another member's template may end that too, but an abort only if no member still has its aborted one.
func (r *replay) followList(w *workload, before, after *api.Rollout) {
	was, is := before.Status, after.Status
	if len(after.PluginStatus.Members) == 0 {
		return
	}
	current, isChanged := r.versionOf(is.CurrentPodHash), is.CurrentPodHash != is.StableRS
	sameRevisions := slices.EqualFunc(before.PluginStatus.Members, after.PluginStatus.Members, func(a, b pluginapi.MemberStatus) bool { return a.NewRevision == b.NewRevision })
	switch {
	case was.AbortedAt == nil && is.AbortedAt != nil:
		if w.abortedVersion = ""; isChanged {
			w.abortedVersion = current
		}
	case was.Abort && !is.Abort:
		if was.AbortedAt != nil && isChanged && current == w.abortedVersion {
			r.violate(Remembered, "the abort has ended without a retry, although member %s still has its aborted template", w.GetName())
		}
		w.consent, w.abortedVersion = consent{}, ""
	case !sameRevisions:
		w.consent.pausedAs = nil
	}
}
