package podtemplate

import (
	"errors"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	strictjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// NewerFields are the fields of a stored template that our API types lack, because the cluster is newer than they
// are. The keys are paths such as "spec.containers[0].someField".
type NewerFields map[string]any

// Decode reads a template's JSON, and loses nothing of it.
func Decode(data []byte) (*corev1.PodTemplateSpec, NewerFields, error) {
	var template corev1.PodTemplateSpec
	unknown, err := strictjson.UnmarshalStrict(data, &template, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, err
	}
	var whole map[string]any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(data, &whole); err != nil {
		return nil, nil, err
	}
	// A ControllerRevision stores its template as a patch.
	delete(whole, "$patch")
	newer := NewerFields{}
	for _, problem := range unknown {
		var field strictjson.FieldError
		if !errors.As(problem, &field) {
			return nil, nil, problem
		}
		if parent, name := locate(whole, field.FieldPath()); parent[name] != nil {
			newer[field.FieldPath()] = parent[name]
		}
	}
	return &template, newer, nil
}

// EncodePod returns the JSON of a pod that was made from the template, with the fields back in their places.
func (n NewerFields) EncodePod(pod *corev1.Pod) []byte { return api.MustMarshal(n.addedTo(pod)) }

// EncodeRevision returns the data of a ControllerRevision that has the template, with the fields back in their places.
func (n NewerFields) EncodeRevision(template *corev1.PodTemplateSpec) []byte {
	whole := n.addedTo(template)
	whole["$patch"] = "replace"
	return api.MustMarshal(map[string]any{"spec": map[string]any{"template": whole}})
}

func (n NewerFields) addedTo(object metav1.Object) map[string]any {
	whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	// Every value of the API's types can be converted.
	utilruntime.Must(err)
	for path, value := range n {
		if parent, name := locate(whole, path); parent != nil {
			parent[name] = value
		}
	}
	return whole
}

// locate returns the object that a path's last field belongs in, or nil if there is none, and that field's name.
func locate(root map[string]any, path string) (map[string]any, string) {
	parent, steps := root, strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		name, subscript, isItem := strings.Cut(strings.TrimSuffix(step, "]"), "[")
		child := parent[name]
		if isItem {
			items, _ := child.([]any)
			index, err := strconv.Atoi(subscript)
			if err != nil || index < 0 || index >= len(items) {
				return nil, ""
			}
			child = items[index]
		}
		parent, _ = child.(map[string]any)
	}
	return parent, steps[len(steps)-1]
}
