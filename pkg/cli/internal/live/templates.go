package live

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// defaultTemplatePath is where most kinds have their one pod template.
const defaultTemplatePath = "spec.template"

func fieldsOf(path string) []string { return strings.Split(path, ".") }

// templatesIn returns the pod templates that a workload, or a revision's copy of one, has at these paths.
func templatesIn(object map[string]any, paths ...string) (templates []Template) {
	for _, path := range paths {
		raw, found, _ := unstructured.NestedMap(object, fieldsOf(path)...)
		if !found {
			continue
		}
		delete(raw, "$patch")
		unstructured.RemoveNestedField(raw, "metadata", "creationTimestamp")
		template := Template{Path: path, raw: raw}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &template.PodTemplateSpec) == nil && len(template.Spec.Containers) > 0 {
			templates = append(templates, template)
		}
	}
	return templates
}
