package claim

// This file keeps the claim of a list of workloads, and follows edits of the list. Going from one workload to a list, or
// back, is such an edit too, so a workload that is in both is held throughout.
//
// A member is in the annotation before the plugin is first called for it, and is marked as leaving before its release begins.

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// followList is Ensure when the present or the wanted claim is a list. The present one may be nil.
func (k *Keeper) followList(ctx context.Context, present, wanted *api.Claim) (*api.Claim, error) {
	list := k.withoutUnnamed(asList(present, wanted), wanted)
	mustWait := k.isBusy() && slices.ContainsFunc(list.Members, k.hasAdoptedMember)
	if mustWait && !present.IsList() {
		return present, nil
	}
	list, rivalErr, err := k.claimNamed(ctx, list, wanted, mustWait)
	if err != nil {
		return inUse(present), err
	}
	if list, err = k.releaseLeaving(ctx, list); err != nil {
		return inUse(&list), err
	}
	isDownToWanted := len(list.Members) == 0 || (len(list.Members) == 1 && list.Includes(wanted))
	if wanted.IsList() || mustWait || !isDownToWanted {
		return inUse(&list), rivalErr
	}
	if err := k.claim(ctx, wanted, wanted); err != nil {
		return inUse(&list), err
	}
	return wanted, nil
}

func asList(present, wanted *api.Claim) api.Claim {
	list := api.Claim{Plugin: wanted.Plugin, Rollout: wanted.Rollout, Members: present.Workloads()}
	if present != nil && len(list.Members)+len(present.Leaving) > 0 {
		list.Plugin, list.Leaving = present.Plugin, present.Leaving
	}
	return list
}

// inUse is nil for a list without members.
func inUse(claim *api.Claim) *api.Claim {
	if len(claim.Workloads()) == 0 {
		return nil
	}
	return claim
}

// isBusy is true during an update, also an aborted one, and while the application is owed an action.
func (k *Keeper) isBusy() bool {
	position := pass.PositionOf(k.Store.Rollout)
	return position.Updating() || len(position.Turns) > 0
}

func (k *Keeper) hasAdoptedMember(ref resourceplugin.WorkloadRef) bool {
	return k.Store.Rollout.Status.StableRS != "" && k.Store.Rollout.Member(ref.Name).NewRevision != ""
}

// joinable returns those of the wanted workloads that can be members of the list.
func joinable(list api.Claim, wanted *api.Claim) []resourceplugin.WorkloadRef {
	if wanted.Plugin != list.Plugin || wanted.FromTemplate {
		return nil
	}
	return wanted.Workloads()
}

func indexOf(list api.Claim, refs []resourceplugin.WorkloadRef, ref resourceplugin.WorkloadRef) int {
	return slices.IndexFunc(refs, func(other resourceplugin.WorkloadRef) bool { return sameWorkload(list.Of(other), list.Of(ref)) })
}

// withoutUnnamed has the members leave that the spec no longer names. One that is missing goes at once. Any other goes
// at rest, and only when all that the spec names have been adopted, so that a mistyped name costs no hold.
func (k *Keeper) withoutUnnamed(list api.Claim, wanted *api.Claim) api.Claim {
	rollout, named := k.Store.Rollout, joinable(list, wanted)
	mayLeave := !k.isBusy() && !slices.ContainsFunc(named, func(ref resourceplugin.WorkloadRef) bool { return !k.hasAdoptedMember(ref) })
	isMissing := func(ref resourceplugin.WorkloadRef) bool {
		return k.Plugins.CallMember(resourceplugin.ResourcePlugin.Run, rollout, *list.Of(ref), rollout.Member(ref.Name), nil).Missing()
	}
	var staying []resourceplugin.WorkloadRef
	for _, ref := range list.Members {
		switch i := indexOf(list, named, ref); {
		case i >= 0:
			staying = append(staying, named[i])
		case mayLeave || !k.hasAdoptedMember(ref) || isMissing(ref):
			list.Leaving = append(slices.Clip(list.Leaving), api.FormerMember{WorkloadRef: ref, Status: rollout.Member(ref.Name)})
		default:
			staying = append(staying, ref)
		}
	}
	list.Members = staying
	return list
}

// claimNamed stores the list with the spec's members, in the spec's order, unless that must wait. rivalErr names one
// that another Rollout has a better right to, which is left out.
func (k *Keeper) claimNamed(ctx context.Context, list api.Claim, wanted *api.Claim, mustWait bool) (_ api.Claim, rivalErr, err error) {
	rollout, named := k.Store.Rollout, joinable(list, wanted)
	if !slices.Equal(named, list.Members) {
		defer k.Rivals.lockAll()()
	}
	var ordered []resourceplugin.WorkloadRef
	for _, ref := range named {
		if slices.Contains(list.Members, ref) {
			ordered = append(ordered, ref)
		} else if rival := k.Rivals.find(rollout, list.Of(ref)); rival != "" {
			rivalErr = cmp.Or(rivalErr, pass.Invalid(fmt.Errorf("member %q is already managed by Rollout %q: remove it from the list, or delete that Rollout", ref.Name, rival)))
		} else if !slices.ContainsFunc(claimed(&list), func(other api.Claim) bool { return other.Name == ref.Name }) {
			ordered = append(ordered, ref)
		}
	}
	if !mustWait {
		unnamed := slices.DeleteFunc(slices.Clone(list.Members), func(ref resourceplugin.WorkloadRef) bool { return slices.Contains(named, ref) })
		list.Members = append(ordered, unnamed...)
	}
	stored := rollout.Claim()
	isStored := reflect.DeepEqual(stored, &list) && slices.Contains(rollout.Finalizers, api.Finalizer)
	if isStored || (stored == nil && len(list.Members) == 0) {
		return list, rivalErr, nil
	}
	return list, rivalErr, k.write(ctx, &list)
}

// releaseLeaving returns the list without the members that have been released.
func (k *Keeper) releaseLeaving(ctx context.Context, list api.Claim) (api.Claim, error) {
	if len(list.Leaving) == 0 {
		return list, nil
	}
	if err := k.releaseMembers(ctx, list, list.Leaving); err != nil {
		return list, err
	}
	list.Leaving = nil
	return list, k.write(ctx, &list)
}

// finalizeList releases every workload of a deleted Rollout.
func (k *Keeper) finalizeList(ctx context.Context, list api.Claim) error {
	all := slices.Clone(list.Leaving)
	for _, ref := range list.Members {
		all = append(all, api.FormerMember{WorkloadRef: ref, Status: k.Store.Rollout.Member(ref.Name)})
	}
	if err := k.releaseMembers(ctx, list, all); err != nil {
		return err
	}
	return k.removeFinalizer(ctx)
}

// releaseMembers goes on to the others if one is not done yet.
func (k *Keeper) releaseMembers(ctx context.Context, list api.Claim, members []api.FormerMember) (firstErr error) {
	rollout := k.Store.Rollout
	for _, member := range members {
		claim, wasAdopted := *list.Of(member.WorkloadRef), member.Status.NewRevision != ""
		if !wasAdopted && k.Rivals.find(rollout, &claim) != "" {
			continue
		}
		err := k.runRelease(ctx, claim.Name, member.Status.Selector, nil, func() pass.Answer {
			answer := k.Plugins.CallMember(resourceplugin.ResourcePlugin.Terminate, rollout, claim, member.Status, nil)
			// A plugin that calls the reference invalid cannot have taken the workload on.
			if !wasAdopted && answer.Invalid != "" && k.canCall(&claim) {
				answer.Phase = resourceplugin.PhaseSuccessful
			}
			return answer
		})
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}
