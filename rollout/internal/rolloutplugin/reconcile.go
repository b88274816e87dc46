package rolloutplugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rolloutplugin"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

var (
	// errStale means that a cache was behind. The next try sees the change.
	errStale = errors.New("the object has changed")
	// errPredecessor is met when a RolloutPlugin is deleted and at once created again.
	errPredecessor = errors.New("waiting for an earlier Rollout of this name to be deleted")
	// errNameTaken is retried, since the Rollout in the way may belong to another instance and so be unwatched.
	errNameTaken = errors.New("does not belong to this RolloutPlugin: delete it, or use another name")
)

// specError is a mistake that only an edit of the RolloutPlugin mends, so it is not retried.
type specError struct{ error }

type reconciler struct {
	client dynamic.Interface
	// owners holds the RolloutPlugins.
	owners   cache.Store
	rollouts cache.Store
}

func (r *reconciler) reconcile(ctx context.Context, key string) error {
	owner := cached[*unstructured.Unstructured](r.owners, key)
	if owner == nil || owner.GetDeletionTimestamp() != nil {
		return nil
	}
	rollout, problem := r.ensureRollout(ctx, key, owner)
	var next pluginapi.RolloutPluginStatus
	if rollout != nil {
		decoded, err := api.FromUnstructured(rollout)
		if err != nil {
			problem = specError{err}
		} else if err := r.passOnRequest(ctx, owner, decoded.Rollout); err != nil {
			return err
		} else {
			next = mirror(decoded.Rollout)
		}
	}
	switch {
	case problem == nil:
	case errors.Is(problem, errPredecessor):
		next.Phase, next.Message, problem = pluginapi.RolloutPluginProgressing, problem.Error(), nil
	case errors.As(problem, &specError{}), apierrors.IsInvalid(problem), apierrors.IsBadRequest(problem):
		next.Phase, next.Message, problem = pluginapi.RolloutPluginFailed, rolloutplugin.Reword(problem.Error()), nil
	case errors.Is(problem, errNameTaken), apierrors.IsForbidden(problem):
		next.Phase, next.Message = pluginapi.RolloutPluginFailed, problem.Error()
	default:
		return problem
	}
	if err := r.writeStatus(ctx, owner, next); err != nil {
		return err
	}
	return problem
}

// ensureRollout returns the RolloutPlugin's own Rollout if it has one, even when it could not be updated.
func (r *reconciler) ensureRollout(ctx context.Context, key string, owner *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client := r.client.Resource(v1alpha1.RolloutGVR).Namespace(owner.GetNamespace())
	var current *unstructured.Unstructured
	var err error
	if raw := cached[*rawrollout.Rollout](r.rollouts, key); raw != nil {
		current, err = raw.Unstructured()
	} else {
		current, err = client.Get(ctx, owner.GetName(), metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return r.createRollout(ctx, owner)
	} else if err != nil {
		return nil, err
	}
	if !metav1.IsControlledBy(current, owner) {
		if other := metav1.GetControllerOf(current); other != nil && other.Kind == owner.GetKind() && other.Name == owner.GetName() {
			return nil, errPredecessor
		}
		return nil, fmt.Errorf("a Rollout named %q exists and %w", owner.GetName(), errNameTaken)
	}
	wanted, err := rolloutplugin.Aligned(owner, current)
	if err != nil {
		return current, specError{err}
	}
	if current.GetDeletionTimestamp() != nil || equality.Semantic.DeepEqual(wanted, current) {
		return current, nil
	}
	updated, err := client.Update(ctx, wanted, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return current, fmt.Errorf("updating the Rollout: %w", err)
	}
	return updated, nil
}

func (r *reconciler) createRollout(ctx context.Context, owner *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	rollout, err := rolloutplugin.NewRollout(owner)
	if err != nil {
		return nil, specError{err}
	}
	// The Rollout may be missing because its owner was just deleted. A new one would take hold of the workload again.
	if err := r.confirmUnchanged(ctx, owner); err != nil {
		return nil, err
	}
	created, err := r.client.Resource(v1alpha1.RolloutGVR).Namespace(owner.GetNamespace()).
		Create(ctx, rollout, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, fmt.Errorf("creating the Rollout: %w", err)
	}
	return created, nil
}

// confirmUnchanged fails if the cache's copy of the RolloutPlugin is behind.
func (r *reconciler) confirmUnchanged(ctx context.Context, owner *unstructured.Unstructured) error {
	live, err := r.client.Resource(pluginapi.RolloutPluginGVR).Namespace(owner.GetNamespace()).Get(ctx, owner.GetName(), metav1.GetOptions{})
	if err == nil && live.GetResourceVersion() != owner.GetResourceVersion() {
		return errStale
	}
	return err
}

// writeStatus also drops a request, which has been passed on by then.
func (r *reconciler) writeStatus(ctx context.Context, owner *unstructured.Unstructured, next pluginapi.RolloutPluginStatus) error {
	next.ObservedGeneration = owner.GetGeneration()
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&next)
	if err != nil || equality.Semantic.DeepEqual(owner.Object["status"], object) {
		return err
	}
	owner = owner.DeepCopy()
	owner.Object["status"] = object
	_, err = r.client.Resource(pluginapi.RolloutPluginGVR).Namespace(owner.GetNamespace()).UpdateStatus(ctx, owner, metav1.UpdateOptions{})
	return err
}

// cached returns nil for an object that is missing, and for an ordinary Rollout, which is stored in another type.
func cached[T metav1.Object](store cache.Store, key string) T {
	item, _, _ := store.GetByKey(key) // An informer's store never fails.
	object, _ := item.(T)
	return object
}

// mirror says what a Rollout's status says, in a RolloutPlugin's words.
func mirror(rollout *v1alpha1.Rollout) pluginapi.RolloutPluginStatus {
	mirrored := pluginapi.RolloutPluginStatus{
		Phase:             pluginapi.RolloutPluginProgressing,
		CurrentStepIndex:  rollout.Status.CurrentStepIndex,
		Replicas:          rollout.Status.Replicas,
		UpdatedReplicas:   rollout.Status.UpdatedReplicas,
		ReadyReplicas:     rollout.Status.ReadyReplicas,
		AvailableReplicas: rollout.Status.AvailableReplicas,
		StableRevision:    rollout.Status.StableRS,
		UpdatedRevision:   rollout.Status.CurrentPodHash,
	}
	switch {
	case rollout.DeletionTimestamp != nil:
		mirrored.Message = "the Rollout is being deleted, and will be created again"
		return mirrored
	case rollout.Status.Phase == "":
		mirrored.Message = "waiting for the Rollout's first status"
		return mirrored
	}
	phase, message := rolloututil.GetRolloutPhase(rollout)
	mirrored.Message = rolloutplugin.Reword(message)
	switch phase {
	case v1alpha1.RolloutPhaseHealthy:
		mirrored.Phase = pluginapi.RolloutPluginSuccessful
	case v1alpha1.RolloutPhasePaused:
		mirrored.Phase = pluginapi.RolloutPluginPaused
	case v1alpha1.RolloutPhaseDegraded:
		mirrored.Phase = pluginapi.RolloutPluginFailed
	}
	return mirrored
}
