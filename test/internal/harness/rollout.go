package harness

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// The phases of a Rollout.
const (
	Healthy     = v1alpha1.RolloutPhaseHealthy
	Progressing = v1alpha1.RolloutPhaseProgressing
	Paused      = v1alpha1.RolloutPhasePaused
	Degraded    = v1alpha1.RolloutPhaseDegraded
)

// Rollout is a Rollout in the test's namespace.
type Rollout struct {
	Name string
	h    *H
}

// Rollout refers to a Rollout that is made some other way.
func (h *H) Rollout(name string) *Rollout { return &Rollout{Name: name, h: h} }

// NewRollout applies a Rollout whose spec is the YAML fragments merged in order. It does not wait.
func (h *H) NewRollout(name string, spec ...string) *Rollout {
	h.T.Helper()
	merged := map[string]any{}
	for _, fragment := range spec {
		merge(merged, h.parse(fragment))
	}
	return h.applyRollout(name, merged)
}

func (h *H) applyRollout(name string, spec map[string]any) *Rollout {
	h.T.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("Rollout"))
	object.SetName(name)
	require.NoError(h.T, h.apply(object))
	return h.Rollout(name)
}

func (h *H) parse(text string) map[string]any {
	h.T.Helper()
	var fields map[string]any
	require.NoError(h.T, utilyaml.Unmarshal([]byte(text), &fields))
	return fields
}

func merge(into, from map[string]any) {
	for key, value := range from {
		inner, innerIsMap := into[key].(map[string]any)
		if added, isMap := value.(map[string]any); isMap && innerIsMap {
			merge(inner, added)
		} else if value == nil {
			delete(into, key)
		} else {
			into[key] = value
		}
	}
}

// NewRollout applies a Rollout of the workload's name that refers to it. The strategy is the YAML of
// spec.strategy, and further fragments are merged into spec. It does not wait.
func (w *Workload) NewRollout(strategy string, spec ...string) *Rollout {
	w.h.T.Helper()
	merged := w.h.parse(fmt.Sprintf("resourcePlugin: {name: %s, workloadRef: {apiVersion: apps/v1, kind: %s, name: %q}}",
		strings.ToLower(w.Kind), w.Kind, w.Name))
	merged["strategy"] = w.h.parse(strategy)
	for _, fragment := range spec {
		merge(merged, w.h.parse(fragment))
	}
	return w.h.applyRollout(w.Name, merged)
}

// Rollout is NewRollout, and waits until the workload is adopted and Healthy.
func (w *Workload) Rollout(strategy string, spec ...string) *Rollout {
	w.h.T.Helper()
	rollout := w.NewRollout(strategy, spec...)
	rollout.WaitPhase(Healthy)
	return rollout
}

// Get reads the Rollout.
func (r *Rollout) Get() *api.Rollout {
	r.h.T.Helper()
	object, err := r.h.Resource(v1alpha1.RolloutGVR).Get(r.h.Ctx, r.Name, metav1.GetOptions{})
	require.NoError(r.h.T, err)
	rollout, err := api.FromUnstructured(object)
	require.NoError(r.h.T, err)
	return rollout
}

// Patch sends a merge patch, written as YAML or JSON.
func (r *Rollout) Patch(patch string) {
	r.h.T.Helper()
	r.h.Patch(v1alpha1.RolloutGVR, r.Name, patch)
}

// SetImage puts the first container of the Rollout's own template on app:<version>.
func (r *Rollout) SetImage(version string) {
	r.h.T.Helper()
	r.h.patch(v1alpha1.RolloutGVR, r.Name, types.JSONPatchType, imagePatch(version))
}

// ChangeAgain sets a StatefulSet's image while its partition is open. Kubernetes then replaces pod after pod until
// the controller reacts, so the highest is made to linger until it has.
func (r *Rollout) ChangeAgain(set *Workload, version string) {
	r.h.T.Helper()
	pods := set.Pods()
	letGo := r.h.Linger(pods[len(pods)-1].Name)
	set.SetImage(version)
	r.WaitMessage()
	letGo()
}

// Delete deletes the Rollout and waits until it has gone.
func (r *Rollout) Delete() {
	r.h.T.Helper()
	rollouts := r.h.Resource(v1alpha1.RolloutGVR)
	require.NoError(r.h.T, rollouts.Delete(r.h.Ctx, r.Name, metav1.DeleteOptions{}))
	r.h.Eventually(func() error {
		_, err := rollouts.Get(r.h.Ctx, r.Name, metav1.GetOptions{})
		return Equal("Rollout "+r.Name+" has gone", apierrors.IsNotFound(err), true)
	})
}

// Promote, like the other actions, runs the released CLI.
func (r *Rollout) Promote()     { r.h.T.Helper(); r.h.CLI("promote", r.Name) }
func (r *Rollout) PromoteFull() { r.h.T.Helper(); r.h.CLI("promote", "--full", r.Name) }
func (r *Rollout) Abort()       { r.h.T.Helper(); r.h.CLI("abort", r.Name) }
func (r *Rollout) Retry()       { r.h.T.Helper(); r.h.CLI("retry", "rollout", r.Name) }
func (r *Rollout) Pause()       { r.h.T.Helper(); r.h.CLI("pause", r.Name) }
func (r *Rollout) Restart()     { r.h.T.Helper(); AgePods(); r.h.CLI("restart", r.Name) }

// AgePods comes before a restart, which is for the pods from before its whole second.
func AgePods() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// Wait waits until the check passes on a status that has taken in the Rollout's spec and the test's last write to
// the workload through the harness, and returns that Rollout.
func (r *Rollout) Wait(check func(*api.Rollout) error) *api.Rollout {
	r.h.T.Helper()
	var rollout *api.Rollout
	r.h.Eventually(func() error {
		rollout = r.Get()
		if err := errors.Join(check(rollout), r.current(rollout)); err != nil {
			return fmt.Errorf("%w\nRollout %s is %s: %s", err, r.Name, rollout.Status.Phase, rollout.Status.Message)
		}
		return nil
	})
	return rollout
}

func (r *Rollout) current(rollout *api.Rollout) error {
	if err := Equal("observedGeneration", rollout.Status.ObservedGeneration, strconv.FormatInt(rollout.Generation, 10)); err != nil {
		return err
	}
	ref, _ := rollout.Workload() // A Rollout that names none has nothing to observe.
	observed, err := strconv.ParseInt(rollout.Status.WorkloadObservedGeneration, 10, 64)
	r.h.mutex.Lock()
	defer r.h.mutex.Unlock()
	for _, member := range rollout.PluginStatus.Members {
		if written := r.h.generations[member.Name]; member.ObservedGeneration < written && !invalid(rollout) {
			return fmt.Errorf("member %s is observed at generation %d, but the test wrote generation %d", member.Name, member.ObservedGeneration, written)
		}
	}
	if written := r.h.generations[ref.Name]; err == nil && observed < written && !invalid(rollout) {
		return fmt.Errorf("workloadObservedGeneration is %d, but the test wrote generation %d", observed, written)
	}
	return nil
}

func invalid(rollout *api.Rollout) bool {
	for _, condition := range rollout.Status.Conditions {
		if condition.Type == v1alpha1.InvalidSpec && condition.Status == corev1.ConditionTrue {
			return true
		}
	}
	return false
}

// WaitPhase waits for a phase, and for a message that holds every part.
func (r *Rollout) WaitPhase(phase v1alpha1.RolloutPhase, message ...string) *api.Rollout {
	r.h.T.Helper()
	return r.Wait(func(rollout *api.Rollout) error {
		return errors.Join(Equal("phase", rollout.Status.Phase, phase), Contains("message", rollout.Status.Message, message...))
	})
}

// WaitMessage waits for a message that holds every part.
func (r *Rollout) WaitMessage(parts ...string) *api.Rollout {
	r.h.T.Helper()
	return r.Wait(func(rollout *api.Rollout) error { return Contains("message", rollout.Status.Message, parts...) })
}

// WaitInvalid waits for Degraded with InvalidSpec, and for a message that holds every part.
func (r *Rollout) WaitInvalid(message ...string) *api.Rollout {
	r.h.T.Helper()
	return r.Wait(func(rollout *api.Rollout) error {
		return errors.Join(Equal("phase", rollout.Status.Phase, Degraded), Equal("InvalidSpec", invalid(rollout), true),
			Contains("message", rollout.Status.Message, message...))
	})
}

func atStep(rollout *api.Rollout, index int32) error {
	return Equal("step", ptr.Deref(rollout.Status.CurrentStepIndex, -1), index)
}

// WaitStep waits for a step's index.
func (r *Rollout) WaitStep(index int32) *api.Rollout {
	r.h.T.Helper()
	return r.Wait(func(rollout *api.Rollout) error { return atStep(rollout, index) })
}

// WaitPausedAt waits until the Rollout has paused at a step, so that Promote will move it on.
func (r *Rollout) WaitPausedAt(index int32) *api.Rollout {
	r.h.T.Helper()
	return r.Wait(func(rollout *api.Rollout) error {
		return errors.Join(atStep(rollout, index), Equal("phase", rollout.Status.Phase, Paused),
			Equal("has a pause condition", len(rollout.Status.PauseConditions) > 0, true))
	})
}

// StaysAt requires the phase and step to hold throughout the duration.
func (r *Rollout) StaysAt(phase v1alpha1.RolloutPhase, index int32, duration time.Duration) {
	r.h.T.Helper()
	r.h.Stays(duration, func() error {
		rollout := r.Get()
		return errors.Join(Equal("phase", rollout.Status.Phase, phase), atStep(rollout, index))
	})
}

// Events returns the Rollout's events, oldest first.
func (r *Rollout) Events() []corev1.Event {
	r.h.T.Helper()
	return r.h.Events("involvedObject.kind=Rollout,involvedObject.name=" + r.Name)
}

// WaitEvent waits for an event whose message holds every part. An empty reason matches any.
func (r *Rollout) WaitEvent(reason string, message ...string) corev1.Event {
	r.h.T.Helper()
	var found corev1.Event
	r.h.Eventually(func() error {
		for _, found = range r.Events() {
			if (reason == "" || found.Reason == reason) && Contains("", found.Message, message...) == nil {
				return nil
			}
		}
		return fmt.Errorf("no event with reason %q and %q in its message", reason, message)
	})
	return found
}
