// Package claim keeps each workload to one Rollout. A plugin's very first call sets the hold, so before that call
// the Rollout gets a finalizer, and an annotation that says which workload to release later.
package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// Keeper makes and releases the claims of one Rollout.
type Keeper struct {
	Store   *store.Store
	Rivals  *Rivals
	Plugins plugincall.Caller
	BuiltIn map[string]resourceplugin.ResourcePlugin
	Kube    kubernetes.Interface
	Router  *traffic.Router
	// Announce sends an event.
	Announce func(pass.Event)

	// validVersion is the last resourceVersion that was found valid. Most passes are for a change to something else.
	validVersion string
}

// Ensure returns the claim that the pass is to work with, or nil. With an error, that is not the one that the spec
// asks for: a Rollout keeps the workload that it has until it is valid and can take the one that it names.
func (k *Keeper) Ensure(ctx context.Context) (*api.Claim, error) {
	present, wanted := k.present(), k.Store.Rollout.WantedClaim()
	if err := k.validateSpec(); err != nil {
		// A Rollout that has been created again with a mistake must still be able to abort its predecessor's update.
		if present == nil && wanted != nil && k.Store.Rollout.Status.Abort && k.canCall(wanted) {
			present, _ = k.follow(ctx, nil, wanted)
		}
		return inUse(present), pass.Invalid(err)
	}
	return k.follow(ctx, present, wanted)
}

func (k *Keeper) follow(ctx context.Context, present, wanted *api.Claim) (*api.Claim, error) {
	if present != nil && present.Next != nil && !present.Next.Is(wanted) {
		if err := k.dropNext(ctx, *present); err != nil {
			return present, err
		}
	}
	if present.IsList() || wanted.IsList() {
		return k.followList(ctx, present, wanted)
	}
	if present != nil && (present.Plugin != wanted.Plugin || !sameWorkload(present, wanted)) {
		return k.switchTo(ctx, *present, wanted)
	}
	if err := k.claim(ctx, wanted, wanted); err != nil {
		return present, err
	}
	return wanted, nil
}

func (k *Keeper) canCall(claim *api.Claim) bool {
	_, err := k.Plugins.Plugin(claim.Plugin)
	return err == nil
}

// present is the Rollout's claim, less any workload that another Rollout has a better right to.
func (k *Keeper) present() *api.Claim {
	rollout, claim := k.Store.Rollout, k.Store.Rollout.Claim()
	switch {
	case claim.IsList():
		claim.Members = slices.DeleteFunc(claim.Members, func(ref resourceplugin.WorkloadRef) bool { return k.Rivals.hasBetterRight(rollout, claim.Of(ref)) })
	case claim != nil && k.Rivals.hasBetterRight(rollout, claim):
		return nil
	}
	return claim
}

// switchTo has the plugin take the next workload on before it releases the present one.
func (k *Keeper) switchTo(ctx context.Context, present api.Claim, next *api.Claim) (*api.Claim, error) {
	if len(k.Store.Rollout.ApplicationStatus().Turns) > 0 {
		return &present, pass.Waiting("waiting for the actions that are owed to the pods of " + present.Name)
	}
	present.Next = next
	if err := k.claim(ctx, next, &present); err != nil {
		return &present, err
	}
	switch answer := k.Plugins.Call(resourceplugin.ResourcePlugin.Run, k.Store.Rollout, *next, nil); {
	case answer.Invalid != "":
		return &present, pass.Invalid(errors.New(answer.Invalid))
	case !answer.HasReport():
		return &present, cmp.Or[error](answer.Err, pass.Waiting(cmp.Or(answer.Message, "waiting for a report on "+next.Name)))
	}
	if err := k.release(ctx, present, nil); err != nil {
		return nil, err
	}
	if err := k.write(ctx, next); err != nil {
		return nil, err
	}
	return next, nil
}

// dropNext undoes a switch that the spec no longer asks for.
func (k *Keeper) dropNext(ctx context.Context, present api.Claim) error {
	next := *present.Next
	present.Next = nil
	if k.Rivals.find(k.Store.Rollout, &next) == "" {
		answer := k.Plugins.Call(resourceplugin.ResourcePlugin.Terminate, k.Store.Rollout, next, nil)
		// A plugin that calls the reference invalid cannot have taken the workload on.
		if answer.Phase != resourceplugin.PhaseSuccessful && answer.Invalid == "" {
			return fmt.Errorf("releasing %s: %w", next.Name, cmp.Or[error](answer.Err, pass.Waiting(answer.Message)))
		}
	}
	return k.write(ctx, &present)
}

// claim stores the annotation, unless another Rollout has a better right to the workload that it adds.
func (k *Keeper) claim(ctx context.Context, workload, annotation *api.Claim) error {
	rollout, stored := k.Store.Rollout, k.Store.Rollout.Claim()
	isStored := stored.Is(annotation) && (annotation.Next == nil || stored.Next.Is(annotation.Next)) && slices.Contains(rollout.Finalizers, api.Finalizer)
	if isStored && hasAdopted(rollout, workload) {
		return nil
	}
	defer k.Rivals.lock(rollout, workload)()
	if rival := k.Rivals.find(rollout, workload); rival != "" {
		return pass.Invalid(fmt.Errorf("workload %q is already managed by Rollout %q: delete one of the two Rollouts", workload.Name, rival))
	}
	if isStored {
		return nil
	}
	return k.write(ctx, annotation)
}

func (k *Keeper) validateSpec() error {
	if k.Store.Unreadable != nil {
		return k.Store.Unreadable
	}
	if version := k.Store.Rollout.ResourceVersion; version != k.validVersion {
		if err := validate.Rollout(k.Store.Rollout, k.BuiltIn); err != nil {
			return err
		}
		k.validVersion = version
	}
	_, err := k.Plugins.Plugin(k.Store.Rollout.Plugin.Name)
	return err
}

func (k *Keeper) write(ctx context.Context, claim *api.Claim) error {
	text := api.MustMarshal(claim)
	finalizers := k.Store.Rollout.Finalizers
	if !slices.Contains(finalizers, api.Finalizer) {
		finalizers = append(slices.Clip(finalizers), api.Finalizer)
	}
	return k.Store.Patch(ctx, store.Patch{Metadata: store.Metadata{Finalizers: &finalizers, Annotations: mergepatch.Strings{api.ClaimAnnotation: new(string(text))}}})
}

// sameWorkload takes the plugin's word for the kind of a workload that is made from a template.
func sameWorkload(a, b *api.Claim) bool {
	if a == nil || b == nil || a.Name != b.Name {
		return false
	}
	if a.FromTemplate || b.FromTemplate {
		return a.Plugin == b.Plugin
	}
	return schema.FromAPIVersionAndKind(a.APIVersion, a.Kind).GroupKind() == schema.FromAPIVersionAndKind(b.APIVersion, b.Kind).GroupKind()
}
