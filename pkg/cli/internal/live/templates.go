package live

// This file finds the pod templates in a workload or in a ControllerRevision, whose data has the workload's shape.

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
)

// path leads to a field of an object.
type path []string

func (p path) String() string { return strings.Join(p, ".") }

// usualPath is where most kinds have their one pod template.
var usualPath = path{"spec", "template"}

func (m *Member) templatePaths() (paths []path) {
	rules := m.View.PluginStatus.Layout
	if m.BuiltIn || m.FromTemplate || rules == nil || len(rules.Templates) == 0 {
		return []path{usualPath}
	}
	for _, pointer := range rules.Templates {
		paths = append(paths, layout.Path(pointer))
	}
	return paths
}

func templatesIn(object map[string]any, paths []path) (templates []corev1.PodTemplateSpec) {
	for _, at := range paths {
		fields, isMap := valueAt(object, at).(map[string]any)
		var template corev1.PodTemplateSpec
		if isMap && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template) == nil && len(template.Spec.Containers) > 0 {
			templates = append(templates, template)
		}
	}
	return templates
}

func valueAt(object map[string]any, at path) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, at...)
	return value
}

// fieldEdit sets a field, or removes it if the value is nil. The value is not decoded, because without the fields that
// this build does not know it would be another revision.
type fieldEdit struct {
	at    path
	value any
}

const patchDirective = "$patch"

// editsIn returns what a revision's data replaces, as `kubectl rollout undo` would. Data that marks nothing as
// replaced gives its templates.
func editsIn(data map[string]any, templates []path) []fieldEdit {
	if edits := replacedIn(data, nil); len(edits) > 0 {
		return edits
	}
	edits := make([]fieldEdit, len(templates))
	for i, at := range templates {
		edits[i] = fieldEdit{at, withoutNulls(valueAt(data, at))}
	}
	return edits
}

func replacedIn(fields map[string]any, at path) (edits []fieldEdit) {
	if fields[patchDirective] == "replace" && len(at) > 0 {
		value := maps.Clone(fields)
		delete(value, patchDirective)
		return []fieldEdit{{at, withoutNulls(value)}}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if inner, isMap := fields[key].(map[string]any); isMap {
			edits = append(edits, replacedIn(inner, slices.Concat(at, path{key}))...)
		}
	}
	return edits
}

// withoutNulls drops what a typed client leaves behind, such as creationTimestamp: null, and the API server removes.
func withoutNulls(value any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	kept := map[string]any{}
	for key, inner := range fields {
		if inner != nil {
			kept[key] = withoutNulls(inner)
		}
	}
	return kept
}

func (e fieldEdit) changes(object map[string]any) bool {
	return !equality.Semantic.DeepEqual(withoutNulls(valueAt(object, e.at)), e.value)
}

func applyEdits(object map[string]any, edits []fieldEdit) error {
	for _, edit := range edits {
		if edit.value == nil {
			unstructured.RemoveNestedField(object, edit.at...)
		} else if err := unstructured.SetNestedField(object, edit.value, edit.at...); err != nil {
			return err
		}
	}
	return nil
}
