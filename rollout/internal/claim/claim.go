// Package claim keeps each workload to one Rollout. A plugin's very first call sets the hold, so before that call
// the Rollout gets a finalizer, and an annotation that says which workload to release later.
package claim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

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
}

// Ensure returns the claim that the pass is to work with, or nil. With an error, that is not the one that the spec
// asks for: an invalid Rollout claims nothing new, and keeps what it has.
func (k *Keeper) Ensure(ctx context.Context) (*api.Claim, error) {
	rollout := k.Store.Rollout
	present, wanted := rollout.Claim(), wantedBy(rollout)
	if err := k.checkSpec(); err != nil {
		if present != nil && k.Rivals.hasBetterRight(rollout, present) {
			present = nil
		}
		return present, pass.Invalid(err)
	}
	claimed := present != nil && *present == *wanted && slices.Contains(rollout.Finalizers, api.Finalizer)
	if claimed && rollout.Status.StableRS != "" {
		return wanted, nil
	}
	if present != nil && (present.Plugin != wanted.Plugin || !sameWorkload(present, wanted)) {
		if err := k.release(ctx, *present, nil); err != nil {
			return nil, err
		}
	}

	defer k.Rivals.lock(rollout, wanted)()
	if rival := k.Rivals.find(rollout, wanted); rival != "" {
		return nil, pass.Invalid(fmt.Errorf("workload %q is already managed by Rollout %q: delete one of the two Rollouts", wanted.Name, rival))
	}
	if !claimed {
		if err := k.write(ctx, wanted); err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

func (k *Keeper) checkSpec() error {
	if k.Store.Unreadable != nil {
		return k.Store.Unreadable
	}
	if err := validate.Rollout(k.Store.Rollout, k.BuiltIn); err != nil {
		return err
	}
	_, err := k.Plugins.Plugin(k.Store.Rollout.Plugin.Name)
	return err
}

func (k *Keeper) write(ctx context.Context, claim *api.Claim) error {
	text, err := json.Marshal(claim)
	if err != nil {
		return err
	}
	finalizers := k.Store.Rollout.Finalizers
	if !slices.Contains(finalizers, api.Finalizer) {
		finalizers = append(slices.Clip(finalizers), api.Finalizer)
	}
	return k.Store.Patch(ctx, store.Patch{Metadata: store.Metadata{Finalizers: &finalizers, Annotations: mergepatch.Strings{api.ClaimAnnotation: new(string(text))}}})
}

// wantedBy returns nil if the spec names no workload.
func wantedBy(rollout *api.Rollout) *api.Claim {
	ref, err := rollout.Workload()
	if err != nil || rollout.Plugin == nil {
		return nil
	}
	return &api.Claim{Plugin: api.CanonicalPluginName(rollout.Plugin.Name), WorkloadRef: ref}
}

// sameWorkload takes the plugin's word for the kind of a workload that is made from a template.
func sameWorkload(a, b *api.Claim) bool {
	if a == nil || b == nil || a.Name != b.Name {
		return false
	}
	if a.FromTemplate || b.FromTemplate {
		return a.Plugin == b.Plugin
	}
	return a.Kind == b.Kind
}
