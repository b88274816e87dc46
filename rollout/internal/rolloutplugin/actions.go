package rolloutplugin

// An action in Argo CD can write only to the object that it is run on. So it leaves a request in the RolloutPlugin's
// status, which is passed on to the Rollout here and then dropped. A crash in between repeats the request, so each
// says what the user was looking at.

import (
	"context"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// changesFor returns what an action sets in the Rollout's status and in its spec, as JSON. Either may be empty.
func changesFor(request pluginapi.ActionRequest, rollout *v1alpha1.Rollout, now time.Time) (status, spec string) {
	sameRevision := request.Revision == "" || request.Revision == rollout.Status.CurrentPodHash
	sameStep := sameRevision && (request.StepIndex == nil || ptr.Equal(request.StepIndex, rollout.Status.CurrentStepIndex))
	switch action := request.Action; {
	case action == pluginapi.ActionAbort:
		return `{"abort":true}`, ""
	case action == pluginapi.ActionPause:
		return "", `{"paused":true}`
	case action == pluginapi.ActionRestart:
		return "", fmt.Sprintf(`{"restartAt":%q}`, now.UTC().Format(time.RFC3339))
	case action == pluginapi.ActionResume && sameStep && rollout.Spec.Paused:
		return `{"pauseConditions":null}`, `{"paused":false}`
	case action == pluginapi.ActionResume && sameStep:
		return `{"pauseConditions":null}`, ""
	case action == pluginapi.ActionRetry && sameRevision:
		return `{"abort":false}`, ""
	case action == pluginapi.ActionPromoteFull && sameRevision:
		return `{"promoteFull":true}`, ""
	}
	return "", ""
}

// passOnRequest carries out the request in the RolloutPlugin's status, if there is one.
func (r *reconciler) passOnRequest(ctx context.Context, owner *unstructured.Unstructured, rollout *v1alpha1.Rollout) error {
	fields, found, err := unstructured.NestedMap(owner.Object, "status", "request")
	if !found {
		return err
	}
	// The cache may still show a request that has been dropped.
	if err := r.confirmUnchanged(ctx, owner); err != nil {
		return err
	}
	var request pluginapi.ActionRequest
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &request); err != nil {
		return err
	}
	client := r.client.Resource(v1alpha1.RolloutGVR).Namespace(rollout.Namespace)
	status, spec := changesFor(request, rollout, time.Now())
	if status != "" {
		// An approval is for the state that it was checked against. An abort holds in any.
		precondition := fmt.Sprintf(`{"resourceVersion":%q}`, rollout.ResourceVersion)
		if request.Action == pluginapi.ActionAbort {
			precondition = "{}"
		}
		patch := fmt.Appendf(nil, `{"metadata":%s,"status":%s}`, precondition, status)
		if _, err := client.Patch(ctx, rollout.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	if spec != "" {
		_, err = client.Patch(ctx, rollout.Name, types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, spec), metav1.PatchOptions{})
	}
	return err
}
