package rolloutplugin

import (
	"fmt"
	"maps"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Kind is the kind that this package reconciles.
const Kind = "RolloutPlugin"

// Resource is where the API server serves Kind.
var Resource = v1alpha1.SchemeGroupVersion.WithResource("rolloutplugins")

const subscriptionPrefix = "notifications.argoproj.io/"

// sharedFields mean the same in both specs. The Rollout's others, such as paused and restartAt, are left to the CLI.
var sharedFields = []string{
	"strategy", "analysis", "minReadySeconds", "progressDeadlineSeconds", "progressDeadlineAbort",
	"revisionHistoryLimit", "rollbackWindow",
}

// NewRollout returns the Rollout that a RolloutPlugin stands for, or says why it stands for none.
func NewRollout(front *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	rollout := &unstructured.Unstructured{}
	rollout.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(rollouts.RolloutKind))
	rollout.SetNamespace(front.GetNamespace())
	rollout.SetName(front.GetName())
	rollout.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(front, Resource.GroupVersion().WithKind(Kind))})
	return alignedRollout(front, rollout)
}

// alignedRollout returns a copy of the Rollout in which everything the RolloutPlugin decides is as it says.
func alignedRollout(front, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted, _, err := unstructured.NestedMap(front.Object, "spec")
	if err != nil {
		return nil, err
	}
	block, hasPlugin := wanted["plugin"].(map[string]any)
	ref, hasRef := wanted["workloadRef"].(map[string]any)
	if !hasPlugin || !hasRef {
		return nil, fmt.Errorf("a %s needs spec.plugin and spec.workloadRef", Kind)
	}
	if namespace, _ := ref["namespace"].(string); namespace != "" && namespace != front.GetNamespace() {
		return nil, fmt.Errorf("spec.workloadRef.namespace is %q, but a %s only manages workloads of its own namespace: create it in %q",
			namespace, Kind, namespace)
	}
	delete(ref, "namespace")
	block["workloadRef"] = ref

	rollout := current.DeepCopy()
	spec, _ := rollout.Object["spec"].(map[string]any)
	if spec == nil {
		spec = map[string]any{}
		rollout.Object["spec"] = spec
	}
	spec["resourcePlugin"] = block
	for _, field := range sharedFields {
		delete(spec, field)
		if value := wanted[field]; value != nil {
			spec[field] = dropNulls(value)
		}
	}
	rollout.SetLabels(mirrorKeys(rollout.GetLabels(), front.GetLabels(), func(key string) bool {
		return key == v1alpha1.LabelKeyControllerInstanceID
	}))
	rollout.SetAnnotations(mirrorKeys(rollout.GetAnnotations(), front.GetAnnotations(), func(key string) bool {
		return strings.HasPrefix(key, subscriptionPrefix)
	}))
	return rollout, nil
}

// dropNulls does what the API server does to a Rollout, which would otherwise never look up to date.
func dropNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if dropNulls(child) == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, child := range value {
			dropNulls(child)
		}
	}
	return value
}

// mirrorKeys returns target with the matching keys as they are in source, or nil if that leaves none.
func mirrorKeys(target, source map[string]string, matches func(key string) bool) map[string]string {
	mirrored := map[string]string{}
	maps.Copy(mirrored, target)
	maps.DeleteFunc(mirrored, func(key, _ string) bool { return matches(key) })
	for key, value := range source {
		if matches(key) {
			mirrored[key] = value
		}
	}
	if len(mirrored) == 0 {
		return nil
	}
	return mirrored
}
