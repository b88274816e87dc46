// Package podlabels puts the revision's hash and a strategy's metadata on pods, and takes them off again.
package podlabels

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// record is the value of api.PodMetadataAnnotation: who marked the pod, and how to undo it.
type record struct {
	Rollout     string             `json:"rollout"`
	Labels      mergepatch.Strings `json:"labels,omitempty"`
	Annotations mergepatch.Strings `json:"annotations,omitempty"`
}

func recordOf(pod *corev1.Pod) record {
	var r record
	// A missing or mangled record leaves nothing to undo.
	_ = json.Unmarshal([]byte(pod.Annotations[api.PodMetadataAnnotation]), &r)
	return r
}

// unmarked is the pod's metadata without ours.
func unmarked(pod *corev1.Pod) v1alpha1.PodTemplateMetadata {
	undo := recordOf(pod)
	metadata := v1alpha1.PodTemplateMetadata{Labels: undo.Labels.Apply(pod.Labels), Annotations: undo.Annotations.Apply(pod.Annotations)}
	delete(metadata.Annotations, api.PodMetadataAnnotation)
	return metadata
}

// marked is the pod's metadata with these marks in place of any earlier ones.
func marked(pod *corev1.Pod, rollout string, marks v1alpha1.PodTemplateMetadata) v1alpha1.PodTemplateMetadata {
	metadata, undo := unmarked(pod), record{Rollout: rollout}
	metadata.Labels, undo.Labels = mergepatch.Overlay(metadata.Labels, marks.Labels)
	metadata.Annotations, undo.Annotations = mergepatch.Overlay(metadata.Annotations, marks.Annotations)
	metadata.Annotations[api.PodMetadataAnnotation] = string(api.MustMarshal(undo))
	return metadata
}

// write returns the pod as it then is. That is the one given if there was nothing to do, or it has gone.
func write(ctx context.Context, kube kubernetes.Interface, pod *corev1.Pod, wanted v1alpha1.PodTemplateMetadata) (*corev1.Pod, error) {
	labels, annotations := mergepatch.Between(pod.Labels, wanted.Labels), mergepatch.Between(pod.Annotations, wanted.Annotations)
	if len(labels)+len(annotations) == 0 {
		return pod, nil
	}
	// The UID keeps the patch off a later pod of the same name.
	body := api.MustMarshal(map[string]any{"metadata": map[string]any{"uid": pod.UID, "labels": labels, "annotations": annotations}})
	written, err := kube.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: api.FieldManager})
	switch {
	case apierrors.IsNotFound(err), isOtherPod(err):
		return pod, nil
	case err != nil:
		return nil, fmt.Errorf("labelling pod %s: %w", pod.Name, err)
	}
	return written, nil
}

// MarkRevision gives a pod that has no marks yet the hash of its revision.
func MarkRevision(ctx context.Context, kube kubernetes.Interface, pod *corev1.Pod, rollout, revision string) error {
	_, err := write(ctx, kube, pod, WithRevision(pod, rollout, revision))
	return err
}

// WithRevision returns the labels and annotations that MarkRevision would leave the pod with.
func WithRevision(pod *corev1.Pod, rollout, revision string) v1alpha1.PodTemplateMetadata {
	return marked(pod, rollout, v1alpha1.PodTemplateMetadata{Labels: map[string]string{v1alpha1.DefaultRolloutUniqueLabelKey: revision}})
}

func isOtherPod(err error) bool {
	cause, found := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	return found && cause.Field == "metadata.uid"
}

// Restore takes a Rollout's marks off the pods that its status.selector matches.
func Restore(ctx context.Context, kube kubernetes.Interface, namespace, rollout, selector string) error {
	// The first release stored "<none>" for a selector that is empty.
	if selector == "" || selector == "<none>" {
		return nil
	}
	pods, err := kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; recordOf(pod).Rollout == rollout {
			// A webhook that edits pods can make every update of one illegal. The marks then go with the pod.
			if _, err := write(ctx, kube, pod, unmarked(pod)); err != nil && !apierrors.IsInvalid(err) {
				return err
			}
		}
	}
	return nil
}
