package commands

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	plugins "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

var controllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")

// podOwner is what StatefulSets, DaemonSets and their ControllerRevisions' data have in common.
type podOwner struct {
	Spec struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// revision is one template that a built-in workload has had.
type revision struct {
	*appsv1.ControllerRevision
	template corev1.PodTemplateSpec
}

// history is a workload's revisions by hash.
type history map[string]revision

func selectorOf(workload *unstructured.Unstructured) (string, error) {
	owner, err := convert[podOwner](workload)
	if err != nil {
		return "", err
	}
	selector, err := metav1.LabelSelectorAsSelector(owner.Spec.Selector)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

func ownedBy(rollout *api.Rollout) string { return api.OwnerLabel + "=" + string(rollout.UID) }

// readHistory includes the copies that the controller saves of revisions that Kubernetes may prune.
func readHistory(ctx context.Context, r reader, rollout *api.Rollout, workload *unstructured.Unstructured) (history, error) {
	selector, err := selectorOf(workload)
	if err != nil {
		return nil, err
	}
	saved, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: ownedBy(rollout)})
	if err != nil {
		return nil, err
	}
	kept, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: selector})
	if err != nil {
		return nil, err
	}
	byHash := map[string]*appsv1.ControllerRevision{}
	for _, stored := range saved {
		if hash := stored.Annotations[api.RevisionAnnotation]; hash != "" {
			byHash[hash] = stored
		}
	}
	for _, stored := range kept {
		if metav1.IsControlledBy(stored, workload) {
			byHash[plugins.HashOf(stored.Name)] = stored
		}
	}
	revisions := history{}
	for hash, stored := range byHash {
		var data podOwner
		if err := json.Unmarshal(stored.Data.Raw, &data); err != nil {
			return nil, fmt.Errorf("reading ControllerRevision %s: %w", stored.Name, err)
		}
		revisions[hash] = revision{stored, data.Spec.Template}
	}
	return revisions, nil
}
