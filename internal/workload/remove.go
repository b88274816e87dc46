package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// removalMemory is far longer than a cache can lag, since a watch is renewed within ten minutes.
const removalMemory = time.Hour

// Remove evicts a ready pod, so that budgets are kept, unless the Rollout ignores them. It deletes any other, since
// a budget that an unready pod has used up would refuse to evict that very pod. gracePeriod, if set, replaces the
// pod's own.
func (c *Call) Remove(pod *Pod, budgets Budgets, gracePeriod *int64) error {
	// StatefulSet pods reuse their names.
	options := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID)), GracePeriodSeconds: gracePeriod}
	if pod.Unit != nil {
		// Its successor must not be created while the rest of the unit still runs.
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	if !pod.Ready {
		// It must not have become ready since we looked.
		options.Preconditions.ResourceVersion = &pod.ResourceVersion
	}
	request, evicts := c.Kube.CoreV1().RESTClient().Delete().Body(options), pod.Ready && !c.Settings.IgnoresBudgets()
	if evicts {
		request = c.Kube.CoreV1().RESTClient().Post().SubResource("eviction").
			Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}, DeleteOptions: options})
	}
	// The client would otherwise sleep through a budget's Retry-After.
	err := request.Namespace(pod.Namespace).Resource("pods").Name(pod.Name).MaxRetries(0).Do(c.Ctx).Error()
	if refusal := budgets.asRefusal(err, pod); evicts && refusal != nil {
		return refusal
	}
	if isPodNotFound(err) {
		err = nil
	}
	// The removal may have worked and only its reply been lost. That is checked now, because what follows a
	// removal, such as creating a stable daemon pod, cannot wait for the next call.
	if err != nil && (apierrors.IsConflict(err) || !c.isBeingDeleted(pod)) {
		return fmt.Errorf("removing pod %s: %w", pod.Name, err)
	}
	c.removed.Set(pod.UID, true, removalMemory)
	return nil
}

// isPodNotFound looks at what is missing, because an eviction is also "not found" if its budget is deleted meanwhile.
func isPodNotFound(err error) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "pods"
}

// PatchPod patches a pod, unless it is gone.
func (c *Call) PatchPod(pod *Pod, patchType types.PatchType, patch string) error {
	_, err := c.Kube.CoreV1().Pods(pod.Namespace).Patch(c.Ctx, pod.Name, patchType, []byte(patch), metav1.PatchOptions{})
	return IgnoreNotFound(err)
}

// SetRevisionLabel changes a pod's controller-revision-hash. The UID keeps the patch off a successor of the same name.
func (c *Call) SetRevisionLabel(pod *Pod, value string) error {
	return c.PatchPod(pod, types.MergePatchType, fmt.Sprintf(`{"metadata":{"uid":%q,"labels":{%q:%q}}}`, pod.UID, hashLabel, value))
}

// PostPod sends a pod as JSON, which unlike the typed client can carry fields that are newer than our API types.
// A pod of that name that exists already is no error.
func PostPod(ctx context.Context, request *rest.Request, pod *corev1.Pod, newerFields podtemplate.NewerFields) error {
	request = request.Namespace(pod.Namespace).Resource("pods").SetHeader("Content-Type", runtime.ContentTypeJSON)
	return utilerrors.FilterOut(request.Body(newerFields.EncodePod(pod)).Do(ctx).Error(), apierrors.IsAlreadyExists)
}

// IsRefusal reports whether the API server has turned a write down for what it is, so that repeating it is no use.
func IsRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (c *Call) isBeingDeleted(pod *Pod) bool {
	live, found, _ := watch.RevisionPods.Get(c.Ctx, c.Source.Live(), pod.Namespace, pod.Name)
	return found && live.UID == pod.UID && live.DeletionTimestamp != nil
}
