package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
)

const (
	// routerPatience is how long a failing router may delay a deletion.
	routerPatience = 2 * time.Minute
	// podTimeout is how long one pass may spend on the pods of a large workload.
	podTimeout = 5 * time.Second
)

// finalize releases the workload of a deleted Rollout.
func (p *pass) finalize() error {
	if !slices.Contains(p.rollout.Finalizers, api.Finalizer) {
		return nil
	}
	claim, wanted := p.rollout.Claim(), wantedClaim(p.rollout)
	// A template may have given way to a reference just before the deletion, so that the workload would stay.
	if claim == nil || (sameWorkload(claim, wanted) && claim.Plugin == wanted.Plugin && claim.FromTemplate) {
		claim = wanted
	}
	// A Rollout that never got the workload must not end another's hold on it.
	if claim != nil && (p.rollout.Status.StableRS != "" || p.rival(p.key.Namespace+"/"+claim.Name, claim) == "") {
		return p.runRelease(*claim, p.removeFinalizer)
	}
	return p.removeFinalizer(p.ctx)
}

func (p *pass) removeFinalizer(context.Context) error {
	finalizers := release.WithoutFinalizer(p.rollout.Finalizers)
	if err := p.patch(rolloutPatch{Metadata: metadataPatch{Finalizers: &finalizers}}); !apierrors.IsNotFound(err) {
		// The reply to a write that deletes the Rollout may still show the finalizer.
		p.memory.current = false
		return err
	}
	return nil
}

// release gives up a workload that the Rollout no longer names. It is done once it returns nil.
func (p *pass) release(claim api.Claim) error { return p.runRelease(claim, nil) }

func (p *pass) runRelease(claim api.Claim, removeFinalizer func(context.Context) error) error {
	plugin, unavailable := p.Plugin(claim.Plugin)
	result, err := release.Procedure{
		Kube: p.Kube, Rollout: p.rollout, PodSelector: p.rollout.Status.Selector, PodTimeout: podTimeout,
		RestoreRoutes: p.restoreRoutes, RemoveFinalizer: removeFinalizer,
		Terminate: func(context.Context) (resourceplugin.ResourceResult, error) {
			if unavailable != nil {
				return resourceplugin.ResourceResult{}, unavailable
			}
			return p.terminate(plugin, claim)
		},
	}.Run(p.ctx)
	switch {
	case result.Phase == resourceplugin.PhaseSuccessful:
		return err
	case unavailable != nil && errors.Is(err, unavailable):
		return p.refuse(fmt.Errorf("workload %q cannot be let go, because %w; or run: kubectl argo rollouts release %s", claim.Name, err, p.key.Name))
	case err != nil:
		return p.explainRelease(cmp.Or(result.Invalid, err.Error()), err)
	}
	return p.explainRelease(cmp.Or(result.Invalid, result.Message), errWaiting)
}

func (p *pass) terminate(plugin resourceplugin.ResourcePlugin, claim api.Claim) (resourceplugin.ResourceResult, error) {
	reply := caller{pass: p, plugin: plugin, claim: claim}.call(plugin.Terminate, p.rollout, nil)
	if reply.Phase != resourceplugin.PhaseSuccessful {
		p.comeBackIn(time.Second)
		return reply.ResourceResult, reply.fault
	}
	for _, warning := range reply.Warnings {
		p.emit(p.rollout, []decide.Event{{Warning: true, Reason: warning.Reason, Message: warning.Message}})
	}
	return reply.ResourceResult, nil
}

func (p *pass) restoreRoutes(ctx context.Context) error {
	// The routers trust that their part of the spec has been validated.
	if p.unreadable != nil || validate.Routing(p.rollout.Rollout) != nil {
		return nil
	}
	err := p.memory.router.ReleaseRoutes(ctx, p.rollout)
	if deleted := p.rollout.DeletionTimestamp; err != nil && deleted != nil && time.Since(deleted.Time) > routerPatience {
		p.emit(p.rollout, []decide.Event{{Warning: true, Reason: "TrafficRoutingError", Message: "The routes are left as they are: " + err.Error()}})
		return nil
	}
	return err
}

// explainRelease says in the status what letting go is waiting for, and passes the fault on.
func (p *pass) explainRelease(awaited string, fault error) error {
	next := p.rollout.DeepCopy()
	next.Status.Phase, next.Status.Message = v1alpha1.RolloutPhaseProgressing, "letting go of the workload: "+awaited
	if next.Status.Message == p.rollout.Status.Message || p.putOff() {
		return fault
	}
	return errors.Join(fault, p.storeStatus(next))
}
