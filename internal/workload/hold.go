// The hold is the update strategy that keeps Kubernetes from replacing pods: a partition above every pod for a
// StatefulSet, and OnDelete for a DaemonSet. It must be in place before a template changes, so every call checks it
// and sets it again if need be. The strategy that the workload had before is kept in an annotation, for release.
//
// Every write here fails with a conflict if the workload is no longer the one that the call has read.

package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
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
	// hasHold says that this call has found the hold in place, or set it.
	hasHold bool
}

func (h *Held[T]) isOurs() bool { return h.call.HasMarked(h.Object) }

// ensureHold marks the workload as ours and sets its hold, if either is needed.
func (h *Held[T]) ensureHold() error {
	facts := h.plugin.driver.Describe(h.Object)
	annotations, state := h.Object.GetAnnotations(), facts.HoldState()
	marked := h.isOurs() && h.Object.GetLabels()[api.ManagedLabel] == "true" && h.ownersToRemove() == nil
	if marked && state == HoldIntact {
		return nil
	}

	marks := map[string]*string{api.RolloutAnnotation: &h.call.Rollout.Name}
	// The strategy that an earlier Rollout saved is valid only while the hold that it left is still on.
	if _, saved := annotations[api.OriginalStrategyAnnotation]; !saved || (!h.isOurs() && state == HoldUndone) {
		marks[api.OriginalStrategyAnnotation] = new(encode(facts.Strategy))
	}
	if state == HoldUndone {
		byManifest, err := h.undoneByManifest(facts)
		if err != nil {
			return err
		}
		if byManifest {
			marks[api.HoldUndoneAnnotation] = new(podtemplate.Fingerprint(facts.Template))
		}
	}
	metadata := metadataPatch{Labels: map[string]*string{api.ManagedLabel: new("true")}, Annotations: marks, Owners: h.ownersToRemove()}
	holder := h.oneWayHolder()
	if holder == nil {
		marks[api.OpenedAnnotation] = nil
		return h.mergePatch(metadata, &facts.Hold)
	}
	// The hold may take several calls. Writing the marks in each could lose every time to a status that keeps changing.
	if metadata.changes(h.Object) {
		if err := h.mergePatch(metadata, nil); err != nil {
			return err
		}
	}
	_, err := holder.HoldOneWay(h.call, h, false)
	return err
}

// OneWayHolder is a Driver whose hold can make a lost pod come back on an older revision than it ran. With
// "onAbort: hold" the shared code never sets Facts.Hold on its workloads, but asks the driver.
type OneWayHolder[T watch.Object] interface {
	// HoldOneWay makes one move toward a strategy under which Kubernetes replaces no pod and downgrades none, and
	// reports whether that is reached. If not, the workload's own controller has yet to observe the workload.
	// templateChanges asks for a strategy that will also hold against the next template.
	HoldOneWay(call *Call, held *Held[T], templateChanges bool) (bool, error)
}

// oneWayHolder returns nil if Facts.Hold can simply be set.
func (h *Held[T]) oneWayHolder() OneWayHolder[T] {
	holder, _ := h.plugin.driver.(OneWayHolder[T])
	if !h.call.Settings.OneWay() || h.checkSize() != nil {
		return nil
	}
	return holder
}

// CheckReplicas refuses a count beyond api.MaxReplicas.
func CheckReplicas(field string, replicas *int32) error {
	if replicas != nil && *replicas > api.MaxReplicas {
		return Invalidf("%s is %d, but the limit is %d pods: lower it", field, *replicas, api.MaxReplicas)
	}
	return nil
}

func (h *Held[T]) checkSize() error {
	driver := h.plugin.driver
	return CheckReplicas(fmt.Sprintf("spec.replicas of %s %q", driver.Kind().Name(), h.Object.GetName()), driver.Describe(h.Object).Replicas)
}

// ownerRemoval is how a strategic merge patch takes an entry out of ownerReferences. A shorter list would not.
type ownerRemoval struct {
	UID       types.UID `json:"uid"`
	Directive string    `json:"$patch"`
}

// ownersToRemove names the Rollout if it made the workload and no longer has the template. The workload is then the user's.
func (h *Held[T]) ownersToRemove() []ownerRemoval {
	if h.call.Workload.FromTemplate && !h.call.NoLongerNamed {
		return nil
	}
	return h.disowning()
}

// disowning names the Rollout if it made the workload.
func (h *Held[T]) disowning() []ownerRemoval {
	if !metav1.IsControlledBy(h.Object, h.call.Rollout) {
		return nil
	}
	return []ownerRemoval{{h.call.Rollout.UID, "delete"}}
}

type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          mergepatch.Strings `json:"labels,omitempty"`
	Annotations     mergepatch.Strings `json:"annotations,omitempty"`
	Owners          []ownerRemoval     `json:"ownerReferences,omitempty"`
}

func (p metadataPatch) changes(object metav1.Object) bool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	return len(p.Owners) > 0 || !maps.Equal(p.Labels.Apply(labels), labels) || !maps.Equal(p.Annotations.Apply(annotations), annotations)
}

// mergePatch writes the metadata, and the strategy if there is one, unless the workload has changed at all.
func (h *Held[T]) mergePatch(metadata metadataPatch, strategy *Strategy) error {
	metadata.ResourceVersion = h.Object.GetResourceVersion()
	// The hold policy puts this back, if it is in force.
	annotations := map[string]*string{api.HoldPolicyAnnotation: nil}
	maps.Copy(annotations, metadata.Annotations)
	metadata.Annotations = annotations
	patch := map[string]any{"metadata": metadata}
	if strategy != nil {
		patch["spec"] = map[string]any{"updateStrategy": struct {
			*Strategy
			Directive string `json:"$patch"`
		}{strategy, "replace"}}
	}
	return h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.StrategicMergePatchType).Name(h.Object.GetName()).Body(api.MustMarshal(patch)))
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
	err := h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.JSONPatchType).Name(h.Object.GetName()).Body(api.MustMarshal(operations)))
	// A failed test is the only 422 that names no object.
	var status apierrors.APIStatus
	if apierrors.IsInvalid(err) && errors.As(err, &status) && (status.Status().Details == nil || status.Status().Details.Name == "") {
		return apierrors.NewConflict(h.plugin.Kind().Resource.GroupResource(), h.Object.GetName(), errors.New("it has changed since it was read"))
	}
	return err
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// PatchStatus merges into the status, unless the workload has changed at all.
func (h *Held[T]) PatchStatus(status map[string]any) error {
	patch := map[string]any{"metadata": metadataPatch{ResourceVersion: h.Object.GetResourceVersion()}, "status": status}
	return h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.MergePatchType).Name(h.Object.GetName()).SubResource("status").Body(api.MustMarshal(patch)))
}

// Reread returns the workload as the API server has it now, or nil if its spec has changed or it is no longer ours.
func (h *Held[T]) Reread() (*Held[T], error) {
	object, found, err := h.plugin.driver.Kind().Get(h.call.Ctx, h.call.Source.Live(), h.Object.GetNamespace(), h.Object.GetName())
	live := &Held[T]{Object: object, call: h.call, plugin: h.plugin}
	sameSpec := found && object.GetUID() == h.Object.GetUID() && object.GetGeneration() == h.Object.GetGeneration()
	if !sameSpec || !live.isOurs() {
		return nil, err
	}
	return live, nil
}

// IsOutdated reports whether the caches have a later Rollout, or a later spec of the workload, than the call has read.
func (h *Held[T]) IsOutdated() bool {
	source := h.call.Source
	cached, found := h.plugin.driver.Kind().GetCached(source, h.Object.GetNamespace(), h.Object.GetName())
	hasNewSpec := found && watch.IsOlder(h.Object, cached) && (cached.GetUID() != h.Object.GetUID() || cached.GetGeneration() != h.Object.GetGeneration())
	return hasNewSpec || source.HasLaterRollout(h.call.Rollout)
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
		if h.call.ReadsFromCache() {
			h.plugin.writes.Record(object)
		}
	}
	return nil
}

// OriginalStrategy is what the workload had before the hold, or what the hold policy has since seen its manifest declare.
func OriginalStrategy(object metav1.Object) (Strategy, bool) {
	var strategy Strategy
	err := json.Unmarshal([]byte(object.GetAnnotations()[api.OriginalStrategyAnnotation]), &strategy)
	return strategy, err == nil
}

// encode is api.MustMarshal as text.
func encode(value any) string { return string(api.MustMarshal(value)) }
