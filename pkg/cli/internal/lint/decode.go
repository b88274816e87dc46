package lint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rolloutplugin"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// ReadRollout refuses what the API server would refuse or drop. A RolloutPlugin gives the Rollout it stands for.
func ReadRollout(original *unstructured.Unstructured, namespace string) (_ *api.Rollout, err error) {
	if version := v1alpha1.SchemeGroupVersion.String(); original.GetAPIVersion() != version {
		return nil, fmt.Errorf("apiVersion is %q: use %q", original.GetAPIVersion(), version)
	}
	if kind := original.GetKind(); kind != rollouts.RolloutKind && kind != pluginapi.RolloutPluginKind {
		return nil, fmt.Errorf("kind is %q, but only a %q has spec.resourcePlugin", kind, rollouts.RolloutKind)
	}
	if original.GetName() == "" && original.GetGenerateName() == "" {
		return nil, errors.New("metadata.name is missing, or is not a string")
	}
	if problems := validation.IsDNS1123Subdomain(original.GetName()); original.GetName() != "" && len(problems) > 0 {
		return nil, errors.New("metadata.name is not valid: " + problems[0])
	}
	object := original.DeepCopy()
	delete(object.Object, "status")
	// Where the file will be applied may be unknown, and a reference's namespace is then taken to be right.
	plain, _, _ := unstructured.NestedString(object.Object, "spec", "workloadRef", "namespace")
	nested, _, _ := unstructured.NestedString(object.Object, "spec", "resourcePlugin", "workloadRef", "namespace")
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace, plain, nested, namespaceOfMembers(object)))

	if object.GetKind() == pluginapi.RolloutPluginKind {
		if object, err = rolloutOf(object); err != nil {
			return nil, err
		}
	}
	var added pluginapi.RolloutFields
	ordinary := object.DeepCopy()
	block, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourcePlugin")
	unstructured.RemoveNestedField(ordinary.Object, "spec", "resourcePlugin")
	unstructured.RemoveNestedField(ordinary.Object, "spec", "workloadRef", "namespace")
	if err := cmp.Or(
		decodeStrictly(&unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"resourcePlugin": block}}}, &added),
		decodeStrictly(ordinary, &v1alpha1.Rollout{}),
	); err != nil {
		return nil, err
	}
	if added.Spec.ResourcePlugin == nil {
		return nil, errors.New("spec.resourcePlugin is empty: indent its name and workloadRef below it")
	}
	return api.FromUnstructured(object)
}

func namespaceOfMembers(object *unstructured.Unstructured) (namespace string) {
	for _, path := range [][]string{{"spec", "resourcePlugin", "workloadRefs"}, {"spec", "workloadRefs"}} {
		refs, _, _ := unstructured.NestedSlice(object.Object, path...)
		for _, ref := range refs {
			fields, _ := ref.(map[string]any)
			named, _ := fields["namespace"].(string)
			namespace = cmp.Or(namespace, named)
		}
	}
	return namespace
}

func rolloutOf(owner *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	rollout, err := rolloutplugin.NewRollout(owner)
	if err != nil {
		return nil, err
	}
	given, _ := owner.Object["spec"].(map[string]any)
	carried, _ := rollout.Object["spec"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if isInBlock := slices.Contains([]string{"plugin", "workloadRef", "workloadRefs"}, key); !isInBlock && given[key] != nil && (carried[key] == nil || key == "resourcePlugin") {
			return nil, fmt.Errorf("spec has the unknown field %q", key)
		}
	}
	return rollout, nil
}

func decodeStrictly(object *unstructured.Unstructured, into any) error {
	unknown, err := strictjson.UnmarshalStrict(api.MustMarshal(object.Object), into)
	if mismatch := (&json.UnmarshalTypeError{}); errors.As(err, &mismatch) {
		return fmt.Errorf("%s must be of type %s, not %s", strings.TrimPrefix(mismatch.Field, "."), nameOf(mismatch.Type), mismatch.Value)
	}
	if err != nil || len(unknown) == 0 {
		return err
	}
	return errors.New(strings.ReplaceAll(errors.Join(unknown...).Error(), "\n", ", "))
}

// nameOf gives JSON's name for a type whose Go name would mean nothing to the file's author.
func nameOf(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.Map, reflect.Struct:
		return "object"
	case reflect.Slice:
		return "array"
	}
	return wanted.Kind().String()
}
