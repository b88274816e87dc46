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
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
)

const (
	// routerPatience is how long a failing router may hold up a deletion.
	routerPatience = 2 * time.Minute
	// unlabelSlice is how long one pass may spend on the pods of a large workload.
	unlabelSlice = 5 * time.Second
)

// finalize lets go of everything that a deleted Rollout holds.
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
		if err := p.release(*claim); err != nil {
			return err
		}
	}
	finalizers := slices.DeleteFunc(slices.Clone(p.rollout.Finalizers), func(name string) bool { return name == api.Finalizer })
	if err := p.patch(rolloutPatch{Metadata: metadataPatch{Finalizers: &finalizers}}); !apierrors.IsNotFound(err) {
		// The reply to a write that deletes the Rollout may still show the finalizer.
		p.memory.current = false
		return err
	}
	return nil
}

// release gives back the traffic and the pods' labels, and then the workload. It is done once it returns nil.
func (p *pass) release(claim api.Claim) error {
	if err := p.releaseTraffic(); err != nil {
		return p.explainRelease(err.Error(), err)
	}
	slice, cancel := context.WithTimeout(p.ctx, unlabelSlice)
	defer cancel()
	if err := podlabels.Restore(slice, p.Kube, p.key.Namespace, p.key.Name, p.rollout.Status.Selector); err != nil {
		return p.explainRelease(err.Error(), err)
	}
	plugin, err := p.Plugin(claim.Plugin)
	if err != nil {
		return p.refuse(fmt.Errorf("workload %q cannot be let go, because %w; or run: kubectl argo rollouts release %s", claim.Name, err, p.key.Name))
	}
	reply := caller{pass: p, plugin: plugin, claim: claim}.call(plugin.Terminate, p.rollout, nil)
	if reply.Phase != resourceplugin.PhaseSuccessful {
		p.comeBackIn(time.Second)
		return p.explainRelease(cmp.Or(reply.Invalid, reply.Message), cmp.Or(reply.fault, errWaiting))
	}
	for _, warning := range reply.Warnings {
		p.emit(p.rollout, []decide.Event{{Warning: true, Reason: warning.Reason, Message: warning.Message}})
	}
	return nil
}

func (p *pass) releaseTraffic() error {
	if err := services.ReleaseAll(p.ctx, p.Kube, p.key.Namespace, p.key.Name); err != nil {
		return err
	}
	// The routers trust that their part of the spec has been validated.
	if p.unreadable != nil || validate.Routing(p.rollout.Rollout) != nil {
		return nil
	}
	err := p.memory.router.ReleaseRoutes(p.ctx, p.rollout)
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
