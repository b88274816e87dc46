// Package services narrows a Service to one group of a workload, and gives it back as it was.
package services

import (
	"context"
	"encoding/json"
	"errors"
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

// NarrowedBy names the plugin Rollout that has narrowed the Service, if one has.
func NarrowedBy(service *corev1.Service) string { return service.Annotations[api.RolloutAnnotation] }

// Original returns a copy of the Service as its owner wrote it.
func Original(service *corev1.Service) *corev1.Service {
	var undo mergepatch.Strings
	// A missing or mangled record leaves nothing to undo.
	_ = json.Unmarshal([]byte(service.Annotations[api.OriginalSelectorAnnotation]), &undo)
	original := *service
	original.Spec.Selector = undo.Apply(service.Spec.Selector)
	original.Annotations = mergepatch.Strings{api.RolloutAnnotation: nil, api.OriginalSelectorAnnotation: nil}.Apply(service.Annotations)
	return &original
}

// Narrowed returns a copy of the Service that also selects on the labels.
func Narrowed(service *corev1.Service, rollout string, labels map[string]string) *corev1.Service {
	narrowed := Original(service)
	// An ordinary Rollout that had the Service before us may have left these.
	delete(narrowed.Spec.Selector, v1alpha1.DefaultRolloutUniqueLabelKey)
	delete(narrowed.Annotations, v1alpha1.ManagedByRolloutsKey)

	var undo mergepatch.Strings
	narrowed.Spec.Selector, undo = mergepatch.Overlay(narrowed.Spec.Selector, labels)
	record := api.MustMarshal(undo)
	narrowed.Annotations[api.RolloutAnnotation], narrowed.Annotations[api.OriginalSelectorAnnotation] = rollout, string(record)
	return narrowed
}

// Write gives the Service the wanted selector and annotations, unless it has changed since it was read.
// It returns the Service that it was given if there is nothing to write.
func Write(ctx context.Context, kube kubernetes.Interface, service, wanted *corev1.Service) (*corev1.Service, error) {
	annotations := mergepatch.Between(service.Annotations, wanted.Annotations)
	selector := mergepatch.Between(service.Spec.Selector, wanted.Spec.Selector)
	if len(annotations)+len(selector) == 0 {
		return service, nil
	}
	body := api.MustMarshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": service.ResourceVersion, "annotations": annotations},
		"spec":     map[string]any{"selector": selector},
	})
	written, err := kube.CoreV1().Services(service.Namespace).Patch(ctx, service.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: api.FieldManager})
	if err != nil {
		return nil, fmt.Errorf("changing the selector of Service %q: %w", service.Name, err)
	}
	return written, nil
}

// RestoreAll restores every Service that a Rollout has narrowed, whether or not its strategy still names it.
func RestoreAll(ctx context.Context, kube kubernetes.Interface, namespace, rollout string) error {
	list, err := kube.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	var errs []error
	for i := range list.Items {
		if service := &list.Items[i]; NarrowedBy(service) == rollout {
			if _, err := Write(ctx, kube, service, Original(service)); !apierrors.IsNotFound(err) {
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}
