package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// Strategy is the spec.updateStrategy of either kind.
type Strategy struct {
	Type          string         `json:"type,omitempty"`
	RollingUpdate *RollingUpdate `json:"rollingUpdate,omitempty"`
}

// RollingUpdate is the rollingUpdate block of either kind.
type RollingUpdate struct {
	Partition      *int32              `json:"partition,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// HoldState says whether a workload's update strategy is as we left it.
type HoldState int

const (
	// HoldIntact means that nothing moves but what we have allowed.
	HoldIntact HoldState = iota
	// HoldOutdated means that we opened it for a template that has since been replaced.
	HoldOutdated
	// HoldUndone means that we never set it, or that someone has changed it.
	HoldUndone
)

// Held is a workload during one call. Its writes keep Object current.
type Held[T watch.Object] struct {
	Object T
	call   *Call
	plugin *Plugin[T]
}

func (h *Held[T]) isOurs() bool {
	return h.Object.GetAnnotations()[api.RolloutAnnotation] == h.call.Rollout.Name
}

// keep marks the workload and closes its hold, if either is needed.
func (h *Held[T]) keep() error {
	facts := h.plugin.driver.Describe(h.Object)
	annotations := h.Object.GetAnnotations()
	// Closing over pods that the last template has reached would downgrade the one now being replaced.
	if facts.HoldState == HoldOutdated && h.call.Settings.Holds() {
		facts.HoldState = HoldIntact
	}
	if facts.HoldState == HoldIntact && h.isOurs() && h.Object.GetLabels()[api.ManagedLabel] == "true" && h.disowning() == nil {
		return nil
	}

	marks := map[string]*string{api.RolloutAnnotation: &h.call.Rollout.Name, api.OpenedAnnotation: nil}
	// An earlier Rollout's record stands only for as long as the hold that it left on.
	if _, saved := annotations[api.OriginalStrategyAnnotation]; !saved || (!h.isOurs() && facts.HoldState == HoldUndone) {
		marks[api.OriginalStrategyAnnotation] = new(encode(facts.Strategy))
	}
	if facts.HoldState == HoldUndone {
		contested, err := h.undoneByManifest(facts)
		if err != nil {
			return err
		}
		if contested {
			marks[api.HoldUndoneAnnotation] = new(Fingerprint(facts.Template))
		}
	}
	return h.mergePatch(metadataPatch{Labels: map[string]*string{api.ManagedLabel: new("true")}, Annotations: marks, Owners: h.disowning()}, &facts.Hold)
}

// ownerRemoval is how a strategic merge patch takes an entry out of ownerReferences. A shorter list would not.
type ownerRemoval struct {
	UID       types.UID `json:"uid"`
	Directive string    `json:"$patch"`
}

// disowning gives the user a workload that the Rollout made and now only references.
func (h *Held[T]) disowning() []ownerRemoval {
	if h.call.Workload.FromTemplate || !metav1.IsControlledBy(h.Object, h.call.Rollout) {
		return nil
	}
	return []ownerRemoval{{h.call.Rollout.UID, "delete"}}
}

type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
	Owners          []ownerRemoval     `json:"ownerReferences,omitempty"`
}

// mergePatch writes the metadata, and the strategy if there is one, unless the workload has changed at all.
func (h *Held[T]) mergePatch(metadata metadataPatch, strategy *Strategy) error {
	metadata.ResourceVersion = h.Object.GetResourceVersion()
	patch := map[string]any{"metadata": metadata}
	if strategy != nil {
		patch["spec"] = map[string]any{"updateStrategy": struct {
			*Strategy
			Directive string `json:"$patch"`
		}{strategy, "replace"}}
	}
	return h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.StrategicMergePatchType).Name(h.Object.GetName()).Body([]byte(encode(patch))))
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Annotate sets one annotation, or removes it if the value is empty, and the strategy if there is one. It
// fails with a conflict if the spec has changed, so that what was meant for one template never lands on
// the next. Unlike a resourceVersion, that test is not upset by the status changing as pods come and go.
func (h *Held[T]) Annotate(key, value string, strategy *Strategy) error {
	operations := []patchOperation{
		{"test", "/metadata/uid", h.Object.GetUID()},
		{"test", "/metadata/generation", h.Object.GetGeneration()},
		{"test", annotationPath(api.RolloutAnnotation), h.call.Rollout.Name},
	}
	if value != "" {
		operations = append(operations, patchOperation{"add", annotationPath(key), value})
	} else if _, found := h.Object.GetAnnotations()[key]; found {
		operations = append(operations, patchOperation{Op: "remove", Path: annotationPath(key)})
	}
	if strategy != nil {
		operations = append(operations, patchOperation{"add", "/spec/updateStrategy", strategy})
	}
	err := h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.JSONPatchType).Name(h.Object.GetName()).Body([]byte(encode(operations))))
	// A failed test is the only 422 that names no object.
	var status apierrors.APIStatus
	if apierrors.IsInvalid(err) && errors.As(err, &status) && (status.Status().Details == nil || status.Status().Details.Name == "") {
		return apierrors.NewConflict(schema.GroupResource{}, h.Object.GetName(), err)
	}
	return err
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// PatchStatus merges into the status, unless the workload has changed at all.
func (h *Held[T]) PatchStatus(status map[string]any) error {
	patch := map[string]any{"metadata": metadataPatch{ResourceVersion: h.Object.GetResourceVersion()}, "status": status}
	return h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.MergePatchType).Name(h.Object.GetName()).SubResource("status").Body([]byte(encode(patch))))
}

// Reread replaces Object with what the API server has now. It reports false if the spec is no longer the same.
func (h *Held[T]) Reread() (bool, error) {
	live, found, err := h.plugin.driver.Kind().Get(h.call.Ctx, h.call.Source.Live(), h.Object.GetNamespace(), h.Object.GetName())
	if !found || live.GetUID() != h.Object.GetUID() || live.GetGeneration() != h.Object.GetGeneration() {
		return false, err
	}
	h.Object = live
	return h.isOurs(), nil
}

func (h *Held[T]) request(request *rest.Request) (runtime.Object, error) {
	kind := h.plugin.driver.Kind().Name()
	answer, err := request.UseProtobufAsDefault().Namespace(h.call.Rollout.Namespace).Resource(strings.ToLower(kind)+"s").
		Param("fieldManager", api.FieldManager).Do(h.call.Ctx).Get()
	if err != nil {
		return nil, fmt.Errorf("writing %s %q: %w", kind, h.call.Workload.Name, err)
	}
	return answer, nil
}

// send makes a write, and takes its answer as the workload.
func (h *Held[T]) send(request *rest.Request) error {
	written, err := h.request(request)
	if err != nil {
		return err
	}
	if object, ok := written.(T); ok {
		h.Object = object
		if h.call.Source.Hub != nil {
			h.plugin.writes.Record(object)
		}
	}
	return nil
}

// OriginalStrategy is what the workload had before the hold.
func OriginalStrategy(object metav1.Object) (Strategy, bool) {
	var strategy Strategy
	err := json.Unmarshal([]byte(object.GetAnnotations()[api.OriginalStrategyAnnotation]), &strategy)
	return strategy, err == nil
}

// encode is for values that are known to marshal.
func encode[V any](value V) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
