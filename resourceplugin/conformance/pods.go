package conformance

// This file has the rules that need pods, but for those on labels and budgets.

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// stateAnnotation tells the test cluster's kubelet how a pod is.
const stateAnnotation = "kubelet.test/state"

// awaitPods lets the workload start before the plugin sees it, and learns how many pods a unit has.
func (h *host) awaitPods(ctx context.Context) error {
	if h.pods == nil {
		return nil
	}
	awaited := fmt.Sprintf("the Workload's %d pods to be ready", h.pods.Pods)
	err := h.until(ctx, awaited, noCall, func(resourceplugin.ResourceResult) (bool, error) {
		pods := h.units.pods()
		return len(pods) == h.pods.Pods && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !podutil.IsPodReady(pod) }), nil
	})
	if err == nil {
		h.pods.unitSize = len(slices.MinFunc(h.units, func(a, b unit) int { return len(a.pods) - len(b.pods) }).pods)
	}
	return err
}

// respectsPauseInAbort is for a Rollout with several workloads, which go back in turn.
func (h *host) respectsPauseInAbort(ctx context.Context) error {
	goal := h.goal(0)
	goal.Paused = true
	return h.staysAt(ctx, 1, unfinished(h.abort(goal)))
}

func (h *host) seesEveryPod(ctx context.Context) error {
	for _, pod := range h.units.running(h.next.name).pods() {
		if err := h.breakPod(ctx, pod.Name); err != nil {
			return err
		}
		nothingElse := func() error { return nil }
		if err := h.watch(ctx, "Run to stay Running", unfinished(h.run(h.goal(1))), nothingElse); err != nil {
			return fmt.Errorf("while pod %s is not ready: %w", pod.Name, err)
		}
		if err := h.patchPod(ctx, pod.Name, "annotations", stateAnnotation, ""); err != nil {
			return err
		}
		if err := h.moveTo(ctx, 1); err != nil {
			return fmt.Errorf("once pod %s is ready again: %w", pod.Name, err)
		}
	}
	return nil
}

func (h *host) waitsForDownUnit(ctx context.Context) error {
	moved, stable := h.units.running(h.next.name).pods(), h.units.running(h.stable.name)
	broken := moved[len(moved)-1].Name
	if err := h.breakPod(ctx, broken); err != nil {
		return err
	}
	if err := h.watch(ctx, "the other units to stay", h.run(h.goal(h.total)), func() error { return h.checkKept(stable) }); err != nil {
		return fmt.Errorf("while pod %s is not ready: %w", broken, err)
	}
	return nil
}

// breakPod makes a pod of the one moved unit unready, and waits for the report to show it.
func (h *host) breakPod(ctx context.Context, name string) error {
	if err := h.patchPod(ctx, name, "annotations", stateAnnotation, "unready"); err != nil {
		return err
	}
	err := h.soon(ctx, "the test cluster's kubelet to make pod "+name+" unready", noCall, func() bool {
		return slices.ContainsFunc(h.units.pods(), func(pod *corev1.Pod) bool { return pod.Name == name && !podutil.IsPodReady(pod) })
	})
	if err != nil {
		return err
	}
	awaited := fmt.Sprintf("the report to count no Ready unit on %s, as pod %s is not ready", h.next.name, name)
	return h.soon(ctx, awaited, h.report, func() bool { return h.state.Group(h.next.revision).Ready == 0 })
}

// patchPod sets one of a pod's labels or annotations.
func (h *host) patchPod(ctx context.Context, name, field, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{%q:{%q:%q}}}`, field, key, value)
	if _, err := h.pods.kube.CoreV1().Pods(h.pods.namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("setting %s on pod %s: %w", key, name, err)
	}
	return nil
}

// terminatesMidUpdate lets the moved unit stay or go back.
func (h *host) terminatesMidUpdate(ctx context.Context) error {
	return h.terminateKeeping(ctx, h.units.running(h.stable.name))
}

func (h *host) terminateKeeping(ctx context.Context, kept units) error {
	if err := h.until(ctx, "Terminate to be Successful", h.terminate, successful); err != nil {
		return err
	}
	return h.watch(ctx, "the stable pods to stay", noCall, func() error { return h.checkKept(kept) })
}

// releases takes either of two signs that the hold has gone: the spec is as it was, or an edit replaces a pod.
func (h *host) releases(ctx context.Context) error {
	before, created := h.units, h.pods.created
	if err := h.terminateKeeping(ctx, before); err != nil {
		return err
	}
	released, err := h.pods.resource.Get(ctx, created.GetName(), metav1.GetOptions{})
	if err != nil || equality.Semantic.DeepEqual(released.Object["spec"], created.Object["spec"]) {
		return err
	}
	if err := h.edit(ctx, "v2"); err != nil {
		return err
	}
	return h.soon(ctx, "the released workload to update itself, as its spec is not what it was", noCall, func() bool { return h.checkKept(before) != nil })
}
