package traffic

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/appmesh"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	appmeshutil "github.com/argoproj/argo-rollouts/utils/appmesh"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// ReleaseRoutes sends everything to the stable side and has that take in every pod. Restore the Services first.
func (r *Router) ReleaseRoutes(ctx context.Context, rollout *api.Rollout) error {
	r.applied = ""
	weights, stable := rollout.Status.Canary.Weights, rollout.Status.StableRS
	if stable == "" {
		return nil
	}
	routers, err := r.routers(rollout.Rollout, rollout.Status.DeepCopy(), true)
	if err != nil {
		return err
	}
	// At rest there is no weight to take back, and some routers would create objects in order to hold a zero.
	weighted := stable != rollout.Status.CurrentPodHash || (weights != nil && (weights.Canary.Weight > 0 || len(weights.Additional) > 0))
	var errs []error
	for _, router := range routers {
		steps := []func() error{router.RemoveManagedRoutes}
		switch router.Type() {
		case istio.Type:
			steps = append(steps, func() error { return router.UpdateHash("", "") })
		case appmesh.Type:
			steps = append(steps, func() error { return r.releaseVirtualNodes(ctx, rollout.Rollout) })
		}
		if weighted {
			steps = append(steps, func() error { return router.SetWeight(0) })
		}
		for _, step := range steps {
			if err := step(); err != nil && !isGone(err) {
				errs = append(errs, fmt.Errorf("router %s: %w", router.Type(), err))
			}
		}
	}
	if len(errs) > 0 {
		return RouterError{errors.Join(errs...)}
	}
	return nil
}

// isGone also reads the text, because most routers flatten the errors that they pass on.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, "NamespaceTerminating") ||
		strings.Contains(err.Error(), "not found") || strings.Contains(err.Error(), "because it is being terminated")
}

// releaseVirtualNodes leaves the canary node selecting nothing, since App Mesh refuses two nodes that overlap.
func (r *Router) releaseVirtualNodes(ctx context.Context, rollout *v1alpha1.Rollout) error {
	group := routingOf(rollout).AppMesh.VirtualNodeGroup
	if group == nil || group.StableVirtualNodeRef == nil || group.CanaryVirtualNodeRef == nil {
		return nil
	}
	nodes := r.Dynamic.Resource(appmeshutil.GetAppMeshVirtualNodeGVR()).Namespace(rollout.Namespace)
	release := func(name, hash string) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}},"spec":{"podSelector":{"matchLabels":{%q:%s}}}}`,
			v1alpha1.ManagedByRolloutsKey, v1alpha1.DefaultRolloutUniqueLabelKey, hash)
		if _, err := nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}
	return errors.Join(release(group.CanaryVirtualNodeRef.Name, `"canary-hash"`), release(group.StableVirtualNodeRef.Name, "null"))
}
