package commands

// This file finds what there is to release.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// find reads the Rollout and returns the workloads that it has claimed, even if its spec now names others.
func (r *releaser) find(ctx context.Context, name string) ([]api.Claim, error) {
	if kind, workload, namesWorkload := strings.Cut(name, "/"); namesWorkload {
		return r.findByKind(ctx, kind, workload)
	}
	rollout, err := r.cluster.Rollout(ctx, r.Namespace(), name)
	switch {
	case apierrors.IsNotFound(err):
		return r.findLeftBehind(ctx, name, err)
	case err != nil:
		return nil, err
	case live.IsOrdinary(rollout):
		return nil, fmt.Errorf("rollout %q has no resource plugin, so its pods would go with it: if that is what you want, use kubectl delete", name)
	}
	r.rollout = rollout
	claim := rollout.Claim()
	if claim == nil {
		// A spec that names no workload gives no claim, and there is then only the Rollout to remove.
		claims, _ := live.Claims(rollout)
		return claims, nil
	}
	return claim.Each(), nil
}

// viewOf is the Rollout as a plugin must see it for one workload, which may be a former member.
func (r *releaser) viewOf(name string) *api.Rollout {
	if claim := r.rollout.Claim(); claim != nil {
		for _, former := range claim.Leaving {
			if former.Name == name {
				return r.rollout.SeenBy(former.Status)
			}
		}
	}
	return live.ViewOf(r.rollout, name)
}

// findLeftBehind finds the workloads of a Rollout that was deleted after its finalizer had been removed by hand, or a
// workload of that name whose hold a release has left on. It looks among the kinds of the built-in plugins.
func (r *releaser) findLeftBehind(ctx context.Context, name string, notFound error) (claims []api.Claim, _ error) {
	for _, plugin := range slices.Sorted(maps.Keys(live.BuiltIns)) {
		workloads, err := r.cluster.Dynamic.Resource(live.BuiltIns[plugin].Resource).Namespace(r.Namespace()).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, errors.Join(notFound, err)
		}
		for _, object := range workloads.Items {
			if object.GetAnnotations()[api.RolloutAnnotation] == name || (object.GetName() == name && isLeftOn(&object)) {
				claims = append(claims, claimOn(&object))
			}
		}
		if len(claims) > 0 {
			r.standInFor(name)
			return claims, nil
		}
	}
	return nil, fmt.Errorf("%w: for a hold that is left on a workload of another kind, give KIND/NAME", notFound)
}

// findByKind is for a workload of any kind whose Rollout has gone.
func (r *releaser) findByKind(ctx context.Context, kind, name string) ([]api.Claim, error) {
	resource, err := r.resourceNamed(kind)
	if err != nil {
		return nil, err
	}
	if resource.Empty() || name == "" {
		return nil, fmt.Errorf("%q is neither a Rollout's name nor KIND/NAME for a kind of this cluster", kind+"/"+name)
	}
	object, err := r.cluster.Dynamic.Resource(resource).Namespace(r.Namespace()).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	holder := object.GetAnnotations()[api.RolloutAnnotation]
	if holder == "" && !isLeftOn(object) {
		return nil, fmt.Errorf("%s %s is not held", object.GetKind(), name)
	}
	if holder != "" {
		if _, err := r.cluster.Rollout(ctx, r.Namespace(), holder); err == nil {
			return nil, fmt.Errorf("%s %s belongs to Rollout %q: run \"release %[3]s\"", object.GetKind(), name, holder)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	r.standInFor(cmp.Or(holder, name))
	return []api.Claim{claimOn(object)}, nil
}

// standInFor makes up a Rollout that has gone.
func (r *releaser) standInFor(name string) {
	// An empty UID would match the owner label of everything that has none.
	r.rollout, r.gone = &api.Rollout{Rollout: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: r.Namespace(), UID: "gone"}}}, true
}

// unknownPlugin is that of a recorded hold whose Rollout has gone. The record does not name it.
const unknownPlugin = "unknown/plugin"

// claimOn goes by the marks, because a third party's plugin may hold a kind that has a built-in one.
func claimOn(object *unstructured.Unstructured) api.Claim {
	claim := api.Claim{Plugin: strings.ToLower(object.GetKind())}
	claim.APIVersion, claim.Kind, claim.Name = object.GetAPIVersion(), object.GetKind(), object.GetName()
	if _, isRecorded := resourceplugin.HoldOf(object); isRecorded {
		claim.Plugin = unknownPlugin
	}
	return claim
}

// isLeftOn is true of a workload that a Rollout has given up without taking its hold off.
func isLeftOn(object metav1.Object) bool {
	marks := object.GetAnnotations()
	_, isRecorded := resourceplugin.HoldOf(object)
	return marks[api.RolloutAnnotation] == "" && (isRecorded || marks[api.OriginalStrategyAnnotation] != "")
}

// errNoRecord says that a third party's plugin may have done something to a workload that only it can undo.
var errNoRecord = errors.New("the plugin has recorded no hold")

// findHeld returns nil if the workload does not exist or is another Rollout's.
func (r *releaser) findHeld(ctx context.Context, claim api.Claim) (heldWorkload, error) {
	t, err := r.cluster.Locate(r.rollout.Namespace, claim)
	if err != nil {
		return nil, err
	}
	object, err := r.cluster.Find(ctx, t)
	if err != nil {
		return nil, err
	}
	view := r.viewOf(t.Name)
	_, hasBuiltInPlugin := live.BuiltIns[api.CanonicalPluginName(claim.Plugin)]
	mayHaveNoRecord := !hasBuiltInPlugin && r.rollout.Claim() != nil
	if object == nil {
		if mayHaveNoRecord && t.Unreadable != nil {
			return nil, errNoRecord
		}
		return nil, nil
	}
	manager := object.GetAnnotations()[api.RolloutAnnotation]
	// An interrupted release may have taken the annotation off already.
	interrupted := manager == "" && r.rollout.DeletionTimestamp != nil && view.PluginStatus.WorkloadUID == string(object.GetUID())
	isOurs := manager == r.rollout.Name || interrupted || (r.gone && isLeftOn(object))
	switch _, isRecorded := resourceplugin.HoldOf(object); {
	case isOurs && t.BuiltIn:
		return r.newBuiltInHold(ctx, view, t, object)
	case isOurs && (isRecorded || (interrupted && view.PluginStatus.Layout != nil)):
		return r.newRecordedHold(ctx, view, t)
	case mayHaveNoRecord && !isRecorded:
		return nil, errNoRecord
	}
	return nil, nil
}
