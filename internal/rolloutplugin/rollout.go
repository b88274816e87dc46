// Package rolloutplugin translates between a RolloutPlugin and the Rollout that it owns, for the controller and the CLI.
package rolloutplugin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

const subscriptionPrefix = "notifications.argoproj.io/"

// sharedFields mean the same in both specs. The Rollout's others, such as paused and restartAt, are left to the CLI.
var sharedFields = []string{
	"strategy", "analysis", "minReadySeconds", "progressDeadlineSeconds", "progressDeadlineAbort",
	"revisionHistoryLimit", "rollbackWindow",
}

// NewRollout returns the Rollout that a RolloutPlugin stands for, or says why it stands for none.
func NewRollout(owner *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	rollout := &unstructured.Unstructured{}
	rollout.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(rollouts.RolloutKind))
	rollout.SetNamespace(owner.GetNamespace())
	rollout.SetName(owner.GetName())
	rollout.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, pluginapi.SchemeGroupVersion.WithKind(pluginapi.RolloutPluginKind))})
	return Aligned(owner, rollout)
}

// Aligned returns a copy of the Rollout in which everything the RolloutPlugin decides is as it says.
// The spec stays unstructured, so that a wrong or misspelt field reaches the check that can name it.
func Aligned(owner, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted, _, err := unstructured.NestedMap(owner.Object, "spec")
	if err != nil {
		return nil, err
	}
	block, hasPlugin := wanted["plugin"].(map[string]any)
	ref, hasRef := wanted["workloadRef"].(map[string]any)
	list, hasList := wanted["workloadRefs"].([]any)
	if !hasPlugin || (!hasRef && !hasList) {
		return nil, errors.New("a RolloutPlugin needs spec.plugin and spec.workloadRef or spec.workloadRefs")
	}
	if hasRef {
		block["workloadRef"], err = ref, dropNamespace(owner, "spec.workloadRef", ref)
	}
	for i, item := range list {
		member, _ := item.(map[string]any)
		block["workloadRefs"], err = list, cmp.Or(err, dropNamespace(owner, fmt.Sprintf("spec.workloadRefs[%d]", i), member))
	}
	if err != nil {
		return nil, err
	}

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
	rollout.SetLabels(mirrorKeys(rollout.GetLabels(), owner.GetLabels(), func(key string) bool {
		return key == v1alpha1.LabelKeyControllerInstanceID
	}))
	rollout.SetAnnotations(mirrorKeys(rollout.GetAnnotations(), owner.GetAnnotations(), func(key string) bool {
		return strings.HasPrefix(key, subscriptionPrefix)
	}))
	return rollout, nil
}

// dropNamespace takes the namespace out of a reference, unless it is another than the RolloutPlugin's.
func dropNamespace(owner *unstructured.Unstructured, field string, ref map[string]any) error {
	if namespace, _ := ref["namespace"].(string); namespace != "" && namespace != owner.GetNamespace() {
		return fmt.Errorf("%s.namespace is %q, but a RolloutPlugin only manages workloads of its own namespace: create it in %q", field, namespace, namespace)
	}
	delete(ref, "namespace")
	return nil
}

var fieldNames = strings.NewReplacer("spec.resourcePlugin.workloadRef", "spec.workloadRef", "spec.resourcePlugin", "spec.plugin")

// Reword makes a message about the Rollout name the fields of the RolloutPlugin, which is what the user can edit.
func Reword(message string) string { return fieldNames.Replace(message) }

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
	kept, copied := maps.Clone(target), maps.Clone(source)
	maps.DeleteFunc(kept, func(key, _ string) bool { return matches(key) })
	maps.DeleteFunc(copied, func(key, _ string) bool { return !matches(key) })
	if len(kept)+len(copied) == 0 {
		return nil
	}
	return labels.Merge(kept, copied)
}
