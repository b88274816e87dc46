// Package rawrollout is how the controller caches a plugin Rollout: with its spec and status as JSON. Upstream's type
// would drop our fields, and the maps of an unstructured object take five times the memory.
package rawrollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/transient"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Rollout is one version of a Rollout, and is never changed once it is shared. Its JSON is the Rollout as stored.
type Rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
	Status            json.RawMessage `json:"status,omitempty"`

	typed    transient.Value[typedRollout]
	outlined sync.Once
	outline  Outline
}

type typedRollout struct {
	v1alpha1.Rollout
	err error
}

// Parse reads a Rollout's JSON, less its managedFields.
func Parse(text []byte) (*Rollout, error) {
	raw := &Rollout{}
	err := utiljson.Unmarshal(text, raw)
	raw.ManagedFields = nil
	return raw, err
}

// Unstructured returns a copy for the dynamic client.
func (r *Rollout) Unstructured() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, utiljson.Unmarshal(api.MustMarshal(r), &object.Object)
}

// DeepCopyObject implements runtime.Object.
func (r *Rollout) DeepCopyObject() runtime.Object { return r.WithStatus(r.Status) }

// WithStatus returns a copy that has another status.
func (r *Rollout) WithStatus(status json.RawMessage) *Rollout {
	metadata := r.ObjectMeta
	return &Rollout{TypeMeta: r.TypeMeta, ObjectMeta: *metadata.DeepCopy(), Spec: r.Spec, Status: status}
}

// Typed is as much of the Rollout as upstream's type can hold, less whatever is malformed. It must not be changed.
func (r *Rollout) Typed() *v1alpha1.Rollout { return &r.decodeTyped().Rollout }

func (r *Rollout) decodeTyped() *typedRollout {
	return r.typed.Get(func() *typedRollout {
		typed := &typedRollout{Rollout: v1alpha1.Rollout{TypeMeta: r.TypeMeta, ObjectMeta: r.ObjectMeta}}
		typed.err = r.decodeInto(&typed.Spec, &typed.Status)
		return typed
	})
}

// Decode returns the whole Rollout, as a copy that shares nothing.
func (r *Rollout) Decode() (*api.Rollout, error) {
	var added pluginapi.RolloutFields
	typed := r.decodeTyped()
	if err := errors.Join(typed.err, r.decodeInto(&added.Spec, &added.Status)); err != nil {
		return nil, fmt.Errorf("reading Rollout %q: %w", r.Name, err)
	}
	return api.Join(typed.DeepCopy(), added), nil
}

// WithBlockOnly returns a copy whose spec has nothing but resourcePlugin.
func (r *Rollout) WithBlockOnly() *Rollout {
	var spec struct {
		Block json.RawMessage `json:"resourcePlugin"`
	}
	// This cannot fail on a spec that is an object, and any other has no block.
	_ = utiljson.Unmarshal(r.Spec, &spec)
	return &Rollout{TypeMeta: r.TypeMeta, ObjectMeta: r.ObjectMeta, Spec: api.MustMarshal(spec), Status: r.Status}
}

func (r *Rollout) decodeInto(spec, status any) error {
	return errors.Join(decodeIfPresent(r.Spec, spec), decodeIfPresent(r.Status, status))
}

func decodeIfPresent(text json.RawMessage, into any) error {
	if len(text) == 0 {
		return nil
	}
	return utiljson.Unmarshal(text, into)
}
