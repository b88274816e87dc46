package manifests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fieldsOf returns the schema of every field of the CRDs by its path, such as "Rollout.status.conditions[].type".
func fieldsOf(crds Objects) map[string]map[string]any {
	fields := map[string]map[string]any{}
	var walk func(path string, schema map[string]any)
	walk = func(path string, schema map[string]any) {
		fields[path] = schema
		if items, isList := schema["items"].(map[string]any); isList {
			walk(path+"[]", items)
		}
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			walk(path+"."+name, property.(map[string]any))
		}
	}
	for _, crd := range crds {
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
		for _, version := range versions {
			schema, _, _ := unstructured.NestedMap(version.(map[string]any), "schema", "openAPIV3Schema")
			walk(kind, schema)
		}
	}
	return fields
}

func TestAddedFields(t *testing.T) {
	rendered, err := Render(root, DefaultImage)
	require.NoError(t, err)
	released, err := Read(filepath.Join(upstreamDir(t), "manifests", "install.yaml"))
	require.NoError(t, err)
	all, added := fieldsOf(rendered.CRDs), fieldsOf(rendered.CRDs)
	for path := range fieldsOf(released) {
		require.Contains(t, added, path)
		delete(added, path)
	}

	t.Run("each has a description", func(t *testing.T) {
		require.Contains(t, added, "Rollout.status.resourcePlugin.traffic.main")
		require.Contains(t, added, "RolloutPlugin.spec.plugin.name")
		for path, schema := range added {
			// The API server describes metadata itself, and the items of a list are not a field.
			if path != "RolloutPlugin.metadata" && !strings.HasSuffix(path, "[]") {
				assert.NotEmpty(t, schema["description"], path)
			}
		}
	})

	t.Run("each field of RolloutFields is in the Rollout CRD", func(t *testing.T) {
		generated, err := Read(filepath.Join(root, "manifests", "patches", "rollout-fields.yaml"))
		require.NoError(t, err)
		for path := range fieldsOf(generated) {
			assert.NotNil(t, all[strings.Replace(path, "RolloutFields", "Rollout", 1)], path)
		}
	})

	t.Run("the status stores what another release writes", func(t *testing.T) {
		for path, schema := range added {
			if strings.HasPrefix(path, "Rollout.status.") {
				assert.NotContains(t, schema, "required", path)
				assert.NotContains(t, schema, "enum", path)
				assert.Equal(t, schema["type"] == "object", schema["x-kubernetes-preserve-unknown-fields"] == true, path)
			}
		}
	})
}
