package traffic

import (
	"context"
	"fmt"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/appmesh"
	appmeshutil "github.com/argoproj/argo-rollouts/utils/appmesh"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// drainCanaryNode comes first when a revision has just been promoted. Given equal hashes, App Mesh's router
// empties the canary node, which would still have all the traffic.
func (r *Router) drainCanaryNode(ctx context.Context, router router, rollout *api.Rollout, plan pass.Plan) error {
	canary, stable := plan.Route.Weights.Canary, plan.Route.Weights.Stable
	justPromoted := canary.PodTemplateHash == stable.PodTemplateHash && plan.Weights != nil && plan.Weights.Canary.Weight > 0
	if router.Type() != appmesh.Type || !justPromoted {
		return nil
	}
	if err := r.patchNode(ctx, rollout, virtualNodes(rollout).StableVirtualNodeRef, "{}", strconv.Quote(stable.PodTemplateHash)); err != nil {
		return err
	}
	return router.SetWeight(canary.Weight)
}

const unmanaged = `{"annotations":{"` + v1alpha1.ManagedByRolloutsKey + `":null}}`

func (r *Router) restoreStableNode(ctx context.Context, rollout *api.Rollout) error {
	return r.patchNode(ctx, rollout, virtualNodes(rollout).StableVirtualNodeRef, unmanaged, "null")
}

// restoreCanaryNode leaves it selecting nothing, since a pod may belong to only one node.
func (r *Router) restoreCanaryNode(ctx context.Context, rollout *api.Rollout) error {
	return r.patchNode(ctx, rollout, virtualNodes(rollout).CanaryVirtualNodeRef, unmanaged, `"canary-hash"`)
}

func virtualNodes(rollout *api.Rollout) v1alpha1.AppMeshVirtualNodeGroup {
	return ptr.Deref(api.Routing(rollout.Rollout).AppMesh.VirtualNodeGroup, v1alpha1.AppMeshVirtualNodeGroup{})
}

// patchNode takes the metadata, and the hash to select, as JSON.
func (r *Router) patchNode(ctx context.Context, rollout *api.Rollout, node *v1alpha1.AppMeshVirtualNodeReference, metadata, hash string) error {
	if node == nil {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":%s,"spec":{"podSelector":{"matchLabels":{%q:%s}}}}`, metadata, v1alpha1.DefaultRolloutUniqueLabelKey, hash)
	_, err := r.Dynamic.Resource(appmeshutil.GetAppMeshVirtualNodeGVR()).Namespace(rollout.Namespace).Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
