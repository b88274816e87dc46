//go:build linux

package nodes

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	// canaryWeight moves one pod, of two or of three, also where a router has it rounded up.
	canaryWeight = 33
	// crashesAfterReady is the one change in which a pod that has traffic dies unannounced.
	crashesAfterReady = "Crashes after it was ready"
)

// goThroughReleases is the story that every workload is put through, beside a rolling update without a Rollout.
func (w *workload) goThroughReleases() {
	w.measure("Plain rolling update", func() {
		w.SetImage("v2")
		w.waitAll("v2")
	})
	rollout := w.Rollout(harness.PausingAt(canaryWeight, 100), w.spec...)
	w.measure("Update", func() {
		w.updateAllPods(rollout, "v2", "v3")
		rollout.Promote()
		rollout.WaitPhase(harness.Healthy)
	})
	assert.Len(w.h.T, w.podsEverMade("v3"), w.size, "an update replaces each pod once")

	w.updateAllPods(rollout, "v3", "v4")
	w.measure("Abort at 100%", func() {
		rollout.Abort()
		w.waitRolledBack(rollout, "v3")
	})
	assert.Len(w.h.T, w.podsEverMade("v3"), 2*w.size, "an abort replaces each pod once")
	w.assertStarted("v4", w.size)

	w.measure("Image exits at once", func() { w.abortBadImage(rollout, "v3", kubelet.ImageCrashLoop, hasRestarted) })
	w.measure("Image does not exist", func() { w.abortBadImage(rollout, "v3", kubelet.ImageUnpullable, cannotPull) })
	w.measure(crashesAfterReady, func() { w.releaseFlappingImage(rollout, "v3") })
}

// startCanary goes to the first pause.
func (w *workload) startCanary(rollout *harness.Rollout, stable, version string) {
	w.h.T.Helper()
	w.SetImage(version)
	rollout.WaitPausedAt(1)
	w.WaitCount(map[string]int{stable: w.size - 1, version: 1})
}

// updateAllPods goes to the pause at 100%.
func (w *workload) updateAllPods(rollout *harness.Rollout, stable, version string) {
	w.h.T.Helper()
	w.startCanary(rollout, stable, version)
	rollout.Promote()
	rollout.WaitPausedAt(3)
	w.waitAll(version)
}

func (w *workload) waitRolledBack(rollout *harness.Rollout, stable string) {
	w.h.T.Helper()
	w.waitAll(stable)
	rollout.WaitPhase(harness.Degraded, "aborted")
}

// assertStarted counts the pods of a version in which a container ever ran.
func (w *workload) assertStarted(version string, want int) {
	w.h.T.Helper()
	started := 0
	for _, pod := range w.podsEverMade(version) {
		if slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool { return container.ContainerID != "" }) {
			started++
		}
	}
	assert.Equal(w.h.T, want, started, "pods that ran %s", version)
}

// costsOnePod requires a bad release to end on the stable version, with all pods but one never disturbed.
func (w *workload) costsOnePod(rollout *harness.Rollout, stable string, release func()) {
	w.h.T.Helper()
	before := w.runsOf(stable)
	release()
	w.waitRolledBack(rollout, stable)
	disturbed := slices.DeleteFunc(w.runsOf(stable), func(now run) bool { return slices.Contains(before, now) })
	assert.Len(w.h.T, disturbed, 1, "pods that were replaced or restarted")
}

func hasRestarted(container corev1.ContainerStatus) bool { return container.RestartCount > 0 }

func cannotPull(container corev1.ContainerStatus) bool {
	return container.State.Waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff"}, container.State.Waiting.Reason)
}

func (w *workload) abortBadImage(rollout *harness.Rollout, stable, version string, hasFailed func(corev1.ContainerStatus) bool) {
	w.h.T.Helper()
	w.costsOnePod(rollout, stable, func() {
		w.SetImage(version)
		w.h.Eventually(func() error {
			for _, pod := range w.Pods() {
				if harness.Version(pod) == version+"!" && slices.ContainsFunc(pod.Status.ContainerStatuses, hasFailed) {
					return nil
				}
			}
			return errors.New("no pod has failed yet: " + w.Versions())
		})
		rollout.Abort()
	})
}

// releaseFlappingImage leaves a Rollout to itself, with a pause that outlasts the first run and ends in a later one.
func (w *workload) releaseFlappingImage(rollout *harness.Rollout, stable string) {
	w.h.T.Helper()
	pause, deadline := w.runsFor+4*time.Second, w.runsFor+20*time.Second
	w.costsOnePod(rollout, stable, func() {
		rollout.Patch(fmt.Sprintf(`spec: {progressDeadlineAbort: true, progressDeadlineSeconds: %.0f,
			strategy: {canary: {steps: [{setWeight: %d}, {pause: {duration: %s}}]}}}`, deadline.Seconds(), canaryWeight, pause))
		w.SetImage(kubelet.ImageFlapping)
		w.WaitCount(map[string]int{stable: w.size - 1, kubelet.ImageFlapping: 1})
		rollout.WaitMessage("restart")
		rollout.WaitPhase(harness.Degraded, "aborted")
	})
	w.assertStarted(kubelet.ImageFlapping, 1)
}
