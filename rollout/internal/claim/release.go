package claim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
)

const (
	// routerPatience is how long a failing router may delay a deletion.
	routerPatience = 2 * time.Minute
	// podTimeout is how long one pass may spend on the pods of a large workload.
	podTimeout = 5 * time.Second
)

// Finalize releases the workload of a deleted Rollout. Until that is over, the error says what it is waiting for.
func (k *Keeper) Finalize(ctx context.Context) error {
	rollout := k.Store.Rollout
	if !slices.Contains(rollout.Finalizers, api.Finalizer) {
		return nil
	}
	claim, wanted := rollout.Claim(), rollout.WantedClaim()
	if claim != nil && claim.Next != nil {
		if err := k.dropNext(ctx, *claim); err != nil {
			return err
		}
	}
	// A template may have given way to a reference just before the deletion, so that the workload would stay.
	if claim == nil || (sameWorkload(claim, wanted) && claim.Plugin == wanted.Plugin && claim.FromTemplate) {
		claim = wanted
	}
	if claim.IsList() {
		return k.finalizeList(ctx, *claim)
	}
	if claim == nil || k.Rivals.hasBetterRight(rollout, claim) {
		return k.removeFinalizer(ctx)
	}
	return k.release(ctx, *claim, k.removeFinalizer)
}

func (k *Keeper) removeFinalizer(ctx context.Context) error {
	// The reply to a write that deletes the Rollout may still show the finalizer.
	defer k.Store.ReadLiveNext()
	err := k.Store.Patch(ctx, store.Patch{Metadata: store.Metadata{Finalizers: new(release.WithoutFinalizer(k.Store.Rollout.Finalizers))}})
	return utilerrors.FilterOut(err, apierrors.IsNotFound)
}

func (k *Keeper) release(ctx context.Context, claim api.Claim, removeFinalizer func(context.Context) error) error {
	rollout := k.Store.Rollout
	return k.runRelease(ctx, claim.Name, rollout.Status.Selector, removeFinalizer, func() pass.Answer {
		return k.Plugins.Call(resourceplugin.ResourcePlugin.Terminate, rollout, claim, nil)
	})
}

func (k *Keeper) runRelease(ctx context.Context, name, podSelector string, removeFinalizer func(context.Context) error, terminate func() pass.Answer) error {
	rollout := k.Store.Rollout
	result, err := release.Procedure{
		Kube: k.Kube, Rollout: rollout, PodSelector: podSelector, PodTimeout: podTimeout,
		RestoreRoutes: k.restoreRoutes, RemoveFinalizer: removeFinalizer,
		Terminate: func(context.Context) (resourceplugin.ResourceResult, error) {
			answer := terminate()
			return answer.ResourceResult, answer.Err
		},
	}.Run(ctx)
	switch {
	case result.Phase == resourceplugin.PhaseSuccessful:
		for _, warning := range result.Warnings {
			k.Announce(pass.Warningf(warning.Reason, "%s", warning.Message))
		}
		return err
	case result.Invalid != "":
		return pass.Invalid(fmt.Errorf("workload %q cannot be released, because %s; or run: kubectl argo rollouts release %s", name, result.Invalid, rollout.Name))
	}
	return fmt.Errorf("releasing the workload: %w", cmp.Or[error](err, pass.Waiting(result.Message)))
}

func (k *Keeper) restoreRoutes(ctx context.Context) error {
	rollout := k.Store.Rollout
	// The routers trust that their part of the spec has been validated.
	if k.Store.Unreadable != nil || validate.Routing(rollout.Rollout) != nil {
		return nil
	}
	err := panics.Catch(func() error { return k.Router.RestoreRoutes(ctx, rollout) })
	if deleted := rollout.DeletionTimestamp; err != nil && deleted != nil && time.Since(deleted.Time) > routerPatience {
		k.Announce(pass.Warningf("TrafficRoutingError", "The routes are left as they are: %v", err))
		return nil
	}
	return err
}
