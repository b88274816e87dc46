package commands

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

var controllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")

// podOwner has the fields that the workloads of all built-in plugins share.
type podOwner struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func (o *podOwner) selector() string { return metav1.FormatLabelSelector(o.Spec.Selector) }

// ownedBy selects what the controller has created for the Rollout.
func ownedBy(rollout *api.Rollout) string { return api.OwnerLabel + "=" + string(rollout.UID) }

// readHistory returns a built-in plugin's workload in typed form, and its revisions.
func readHistory(ctx context.Context, r reader, rollout *api.Rollout, object *unstructured.Unstructured) (*podOwner, *workload.History, error) {
	owner, err := convert[podOwner](object)
	if err != nil {
		return nil, nil, err
	}
	saved, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: ownedBy(rollout)})
	if err != nil {
		return nil, nil, err
	}
	selected, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: owner.selector()})
	if err != nil {
		return nil, nil, err
	}
	return owner, workload.NewHistory(owner, selected, saved), nil
}
