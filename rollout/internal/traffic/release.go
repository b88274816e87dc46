package traffic

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/appmesh"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// RestoreRoutes sends everything to the stable side and has that take in every pod. Restore the Services first.
func (r *Router) RestoreRoutes(ctx context.Context, rollout *api.Rollout) error {
	r.applied = ""
	weights, stable := rollout.Status.Canary.Weights, rollout.Status.StableRS
	if stable == "" {
		return nil
	}
	shown := new(*rollout.Rollout)
	routers, err := r.routers(shown, rollout.Status.DeepCopy(), true)
	if err != nil {
		return err
	}
	// At rest there is no weight to take back, and some routers would create objects in order to hold a zero.
	weighted := stable != rollout.Status.CurrentPodHash || (weights != nil && (weights.Canary.Weight > 0 || len(weights.Additional) > 0))
	var errs []error
	for _, router := range routers.all {
		results := []error{router.RemoveManagedRoutes()}
		switch router.Type() {
		case istio.Type:
			results = append(results, router.UpdateHash("", ""))
		case appmesh.Type:
			results = append(results, r.restoreStableNode(ctx, rollout))
		}
		if weighted {
			results = append(results, setWeight(router, shown, 0, nil))
		}
		if router.Type() == appmesh.Type {
			results = append(results, r.restoreCanaryNode(ctx, rollout))
		}
		for _, err := range results {
			if err != nil && !isGone(err) {
				errs = append(errs, fmt.Errorf("router %s: %w", router.Type(), err))
			}
		}
	}
	return errors.Join(errs...)
}

// isGone also reads the text, because most routers flatten the errors that they pass on.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, "NamespaceTerminating") ||
		strings.Contains(err.Error(), "not found") || strings.Contains(err.Error(), "because it is being terminated")
}
