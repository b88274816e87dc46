package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/record"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

const (
	// cosmeticDelay is how long counts and messages lag while pods are moving.
	cosmeticDelay = 2 * time.Second
	// All Rollouts share a rate for such writes, until the longest delay. Without one, a large batch of updates
	// would be slowed down by them, and so call for yet more.
	cosmeticRate, cosmeticBurst = 2, 20
	longestCosmeticDelay        = 30 * time.Second
)

// rollouts is a dynamic client, because upstream's typed one would drop our fields.
func (p *pass) rollouts() dynamic.ResourceInterface {
	return p.Dynamic.Resource(v1alpha1.RolloutGVR).Namespace(p.key.Namespace)
}

// remember makes the object the stored Rollout.
func (p *pass) remember(object *unstructured.Unstructured) error {
	p.mu.Lock()
	p.memory.newest = object
	p.mu.Unlock()
	p.object = object
	if p.rollout, p.unreadable = api.FromUnstructured(object); p.unreadable == nil {
		return nil
	}
	// Enough is read to report the fault, and to let go of the workload.
	rest := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	block, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourcePlugin")
	rest.Object["spec"] = map[string]any{"resourcePlugin": block}
	var err error
	p.rollout, err = api.FromUnstructured(rest)
	return err
}

func (p *pass) wrote(object *unstructured.Unstructured, err error) error {
	if err != nil {
		// Someone else has written, or the write went through and its reply was lost.
		p.memory.current = false
		return fmt.Errorf("writing the Rollout: %w", err)
	}
	object.SetManagedFields(nil)
	return p.remember(object)
}

// storeStatus fails if the Rollout has changed since it was read, so that no promote or abort is overwritten.
func (p *pass) storeStatus(next *api.Rollout) error {
	status, err := next.StatusObject()
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: maps.Clone(p.object.Object)}
	object.Object["status"] = status
	p.memory.unsavedSince = time.Time{}
	return p.wrote(p.rollouts().UpdateStatus(p.ctx, object, metav1.UpdateOptions{FieldManager: api.FieldManager}))
}

type rolloutPatch struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     *specPatch    `json:"spec,omitempty"`
}

type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Annotations     mergepatch.Strings `json:"annotations,omitempty"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
}

type specPatch struct {
	Replicas int32 `json:"replicas"`
}

func (p *pass) patch(patch rolloutPatch) error {
	patch.Metadata.ResourceVersion = p.object.GetResourceVersion()
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return p.wrote(p.rollouts().Patch(p.ctx, p.key.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: api.FieldManager}))
}

// conclude stores a decision, and then announces it.
func (p *pass) conclude(decision decide.Decision, troubled bool) error {
	p.comeBackIn(decision.After)
	change := decide.Compare(p.rollout, decision.Rollout)
	phase := decision.Rollout.Status.Phase
	busy := troubled || (!p.goalHolds && (phase == v1alpha1.RolloutPhaseProgressing || phase == v1alpha1.RolloutPhaseDegraded))
	switch {
	case change == decide.Unchanged:
		p.memory.unsavedSince = time.Time{}
	case change == decide.Cosmetic && busy && p.putOff():
	default:
		if err := p.storeStatus(decision.Rollout); err != nil {
			return err
		}
	}
	if change == decide.Moved {
		p.comeBackIn(atOnce)
	}
	err := p.storeAnnotations()
	p.emit(decision.Rollout, decision.Events)
	return err
}

// putOff reports whether a cosmetic change can wait for the next write a little longer.
func (p *pass) putOff() bool {
	if p.memory.unsavedSince.IsZero() {
		p.memory.unsavedSince = time.Now()
	}
	waited := time.Since(p.memory.unsavedSince)
	left := cosmeticDelay - waited
	if left <= 0 && !p.cosmeticWrites.TryAccept() {
		left = min(waited, longestCosmeticDelay-waited)
	}
	p.comeBackIn(left)
	return left > 0
}

// storeAnnotations repeats the stored status where the CLI and Argo CD look for it.
func (p *pass) storeAnnotations() error {
	status, wanted := p.rollout.Status, map[string]string{}
	if number := p.rollout.PluginStatus.RevisionNumber(status.CurrentPodHash); number > 0 {
		wanted[annotations.RevisionAnnotation] = strconv.FormatInt(number, 10)
	}
	if p.rollout.Spec.WorkloadRef != nil && status.WorkloadObservedGeneration != "" {
		wanted[annotations.WorkloadGenerationAnnotation] = status.WorkloadObservedGeneration
	}
	have := p.rollout.Annotations
	after := mergepatch.Strings{annotations.WorkloadGenerationAnnotation: nil}.Apply(have)
	maps.Copy(after, wanted)
	if changes := mergepatch.Between(have, after); len(changes) > 0 {
		return p.patch(rolloutPatch{Metadata: metadataPatch{Annotations: changes}})
	}
	return nil
}

// emit sends events, and with them notifications, whose templates expect a pod template in the Rollout.
func (p *pass) emit(rollout *api.Rollout, events []decide.Event) {
	for _, event := range events {
		send, options := p.Recorder.Eventf, record.EventOptions{EventType: corev1.EventTypeNormal, EventReason: event.Reason}
		if event.Warning {
			send, options.EventType = p.Recorder.Warnf, corev1.EventTypeWarning
		}
		send(standin.Rollout(rollout, p.workload), options, "%s", event.Message)
	}
}

// specRewritten reports whether the spec has been written since it was last reconciled.
func specRewritten(rollout *api.Rollout) bool {
	return rollout.Status.ObservedGeneration != strconv.FormatInt(rollout.Generation, 10)
}
