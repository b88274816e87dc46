package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// HoldLeftOn is the reason of the warning that Terminate gives when restoring the update strategy would
// roll pods onto a template that no step has approved.
const HoldLeftOn = "HoldLeftOn"

func (p *Plugin[T]) terminate(call *Call) error {
	kind := p.driver.Kind()
	if CheckKind(call.Workload, kind.Name()) != nil {
		return nil
	}
	// A release is rare and final, so it reads nothing from a cache.
	call.ReadLive()
	defer func() {
		if call.Result.Phase == resourceplugin.PhaseRunning {
			call.LookAgainIn(500 * time.Millisecond)
		}
	}()

	if err := p.driver.RemoveExtras(call); err != nil || call.Result.Phase == resourceplugin.PhaseRunning {
		return err
	}
	object, found, err := kind.Get(call.Ctx, call.Source, call.Rollout.Namespace, call.Workload.Name)
	held := Held[T]{Object: object, call: call, plugin: p}
	switch {
	case err != nil:
		return err
	case !found:
		return call.warnIfRefused(savedNotUpdated, held.keepSavedForOrphans())
	case !held.isOurs():
		return nil
	}
	history, err := call.LoadHistory(object, p.driver.Describe(object))
	if err != nil {
		return err
	}
	if err := call.warnIfRefused(savedNotUpdated, held.releaseSaved(history)); err != nil || object.GetDeletionTimestamp() != nil {
		return err
	}
	p.writes.Forget(object.GetUID())
	// A Rollout that merely names another workload may have a typo, which must not cost the one that it made.
	takesDependentsAlong := call.Rollout.DeletionTimestamp != nil && !slices.Contains(call.Rollout.Finalizers, metav1.FinalizerOrphanDependents)
	if call.Workload.FromTemplate && metav1.IsControlledBy(object, call.Rollout) && takesDependentsAlong && !call.NoLongerNamed {
		return held.delete()
	}
	// The config may have been written for the next workload, so the last valid one counts too.
	if call.Settings = fallbackConfig(nil, call.LastValidConfig); !call.Settings.OneWay() {
		call.Settings = fallbackConfig(call.Config, call.LastValidConfig)
	}
	// The workload's own controller may have written its status since it was read, which is no fault.
	if err := held.prepareAndRelease(history); !apierrors.IsConflict(err) {
		return err
	}
	call.Result.Warnings = nil
	call.Wait("waiting to see a concurrent change to the workload")
	return nil
}

func (h *Held[T]) prepareAndRelease(history *History) error {
	call := h.call
	if err := h.plugin.driver.PrepareRelease(call, *h, history); err != nil || call.Result.Phase == resourceplugin.PhaseRunning {
		return err
	}
	if holder := h.oneWayHolder(); holder != nil {
		if reached, err := holder.HoldOneWay(call, h, false); err != nil || !reached {
			h.WaitForController()
			return err
		}
	}
	pods, err := h.plugin.wouldMove(call, h.Object, history)
	if err != nil {
		return err
	}
	return h.release(pods == "")
}

// WouldMove implements BuiltIn.
func (p *Plugin[T]) WouldMove(ctx context.Context, rollout *v1alpha1.Rollout, name string) (string, error) {
	call := &Call{Cluster: p.cluster, Ctx: ctx, Rollout: rollout}
	object, found, err := p.driver.Kind().Get(ctx, call.Source, rollout.Namespace, name)
	if !found {
		return "", err
	}
	history, err := call.LoadHistory(object, p.driver.Describe(object))
	if err != nil {
		return "", err
	}
	return p.wouldMove(call, object, history)
}

// wouldMove describes the pods that only the hold keeps off the workload's template, or returns "".
func (p *Plugin[T]) wouldMove(call *Call, object T, history *History) (string, error) {
	facts := p.driver.Describe(object)
	pods, err := call.LoadPods(call.Source, object, facts, 0)
	if err != nil {
		return "", err
	}
	total, template := len(pods), history.RevisionOf(facts.Template)
	if others := slices.DeleteFunc(pods, func(pod *Pod) bool { return pod.Revision == template }); len(others) > 0 {
		return fmt.Sprintf("%d of %d pods", len(others), total), nil
	}
	// A missing pod would come back on the template, which no step has approved unless the update is over.
	if podsMissing := facts.Replicas != nil && total < int(*facts.Replicas); podsMissing && facts.UpdatePending {
		return "the missing pods", nil
	}
	return "", nil
}

// release takes our marks off the workload, and restores its update strategy unless that would move pods.
func (h *Held[T]) release(podsMatchTemplate bool) error {
	marks := map[string]*string{}
	for _, key := range []string{api.RolloutAnnotation, api.OpenedAnnotation, api.HoldUndoneAnnotation, api.TemplateHashAnnotation, api.StoredTemplateAnnotation, api.TakenNodesAnnotation} {
		marks[key] = nil
	}
	marks[api.CheckpointAnnotation] = nil
	if checkpoint := h.call.CheckpointToLeave(); checkpoint != "" {
		marks[api.CheckpointAnnotation] = &checkpoint
	}
	hold := h.plugin.driver.Describe(h.Object).Hold
	strategy := strategyToRestore(h.Object, hold)
	metadata := metadataPatch{Labels: map[string]*string{api.ManagedLabel: nil}, Annotations: marks, Owners: h.disowning()}
	why := "not every pod matches its template. Once the template is one that you want on every pod"
	if podsMatchTemplate {
		marks[api.OriginalStrategyAnnotation] = nil
		// Kubernetes does not check a DaemonSet's limits while it is held. They must not keep the Rollout from going.
		err := h.mergePatch(metadata, &strategy)
		if !apierrors.IsInvalid(err) {
			return err
		}
		why = fmt.Sprintf("its own strategy is refused (%v). Once you have corrected that", err)
	}
	if HasHoldPolicy(h.Object) {
		metadata.Labels[api.ManagedLabel] = new(api.LeftOn)
	}
	h.call.Warn(HoldLeftOn, fmt.Sprintf(`%s %q stays held, because %s, run "kubectl argo rollouts release %[2]s --force" to set spec.updateStrategy back to %[4]s`,
		h.plugin.driver.Kind().Name(), h.Object.GetName(), why, encode(strategy)))
	marks[api.OriginalStrategyAnnotation] = new(encode(strategy))
	if h.oneWayHolder() == nil {
		return h.mergePatch(metadata, &hold)
	}
	// The strategy stays as HoldOneWay left it, with the mark that tells a later Rollout that it is not the user's.
	delete(marks, api.OpenedAnnotation)
	return h.mergePatch(metadata, nil)
}

// strategyToRestore takes the limits from the hold, which leaves them as the user has last set them.
func strategyToRestore(object metav1.Object, hold Strategy) Strategy {
	strategy, known := OriginalStrategy(object)
	if !known {
		return Strategy{Type: "RollingUpdate"}
	}
	if rolling, live := strategy.RollingUpdate, hold.RollingUpdate; rolling != nil && live != nil {
		rolling.MaxUnavailable, rolling.MaxSurge = live.MaxUnavailable, live.MaxSurge
	}
	return strategy
}
