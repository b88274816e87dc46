package faults_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func (r *run) cutWhenPaused() {
	r.T.Helper()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.cut.Store(true)
}

// claim patches the status under the controller's field manager.
func (r *run) claim(status string) {
	r.T.Helper()
	_, err := r.rollouts.Patch(r.Ctx, name, types.MergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{FieldManager: api.FieldManager}, "status")
	require.NoError(r.T, err)
}

// Each case cuts the controller off from a Rollout, and does in its place what a faulty one might.
func TestTheChecksFailWhenAGuaranteeIsBroken(t *testing.T) {
	t.Parallel()
	const openPartition = "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}"
	// The watcher takes what is deleted through the cluster's own client for the controller's doing.
	core := controlPlane.Kube.CoreV1()
	cases := atOnce(t, 14)
	defer cases.Wait()
	for title, c := range map[string]struct {
		rule     guarantee.Rule
		sabotage func(*run)
	}{
		"held": {guarantee.Held, func(r *run) {
			r.cut.Store(true)
			r.workload.Patch(openPartition)
			r.workload.SetImage("v2")
		}},
		"counted": {guarantee.Counted, func(r *run) {
			r.cutWhenPaused()
			r.workload.Patch(openPartition)
		}},
		"gentle": {guarantee.Gentle, func(r *run) {
			r.cut.Store(true)
			require.NoError(r.T, core.Pods(r.Namespace).DeleteCollection(r.Ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		}},
		"served": {guarantee.Served, func(r *run) {
			r.cut.Store(true)
			r.Patch(corev1.SchemeGroupVersion.WithResource("services"), "web", "spec: {selector: {controller-revision-hash: none}}")
		}},
		"harmless": {guarantee.Harmless, func(r *run) {
			r.cut.Store(true)
			require.NoError(r.T, core.PersistentVolumeClaims(r.Namespace).Delete(r.Ctx, "data-app-0", metav1.DeleteOptions{}))
		}},
		"oneway": {guarantee.OneWay, func(r *run) {
			r.rollout.Patch("spec: {resourcePlugin: {config: {onAbort: hold}}}")
			r.cutWhenPaused()
			r.workload.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 2}}}")
			r.DeletePod("app-1")
		}},
		"remembered": {guarantee.Remembered, func(r *run) {
			r.workload.SetImage("v2")
			r.awaitPause(1)
			r.abort()
			r.awaitVersions("v1 v1")
			r.cut.Store(true)
			r.workload.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 1}}}")
		}},
		"nonewrights": {guarantee.NoNewRights, func(r *run) {
			r.StatefulSet("other", 0).Patch(`metadata: {labels: {` + api.ManagedLabel + `: "true"}}`)
		}},
		"steady": {guarantee.Steady, func(r *run) {
			r.workload.SetImage("v2-" + kubelet.ImageFlapping)
			r.awaitPause(1)
			r.await(func() error {
				return harness.Equal("it keeps crashing", r.Pod("app-1").Status.ContainerStatuses[0].RestartCount > 2, true)
			})
			r.cut.Store(true)
			r.claim(`{"currentStepIndex": 2, "pauseConditions": null, "phase": "Progressing"}`)
		}},
		"stablerevision": {guarantee.Earned, func(r *run) {
			r.cutWhenPaused()
			r.claim(fmt.Sprintf(`{"stableRS": %q}`, r.rollout.Get().Status.CurrentPodHash))
		}},
		"step": {guarantee.Earned, func(r *run) {
			r.cutWhenPaused()
			r.claim(`{"currentStepIndex": 2, "pauseConditions": null}`)
		}},
		"promotefull": {guarantee.Earned, func(r *run) {
			r.cutWhenPaused()
			r.claim(`{"promoteFull": true}`)
		}},
		"disruptionbudget": {guarantee.Gentle, func(r *run) {
			r.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: app}, spec: {minAvailable: 2, selector: {}}}`)
			r.workload.SetImage("v2")
			r.rollout.WaitMessage("PodDisruptionBudget")
			r.cut.Store(true)
			// The watcher allows for a budget that is too new to be in a cache.
			time.Sleep(2 * quiet)
			r.workload.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 1}}}")
		}},
		"justready": {guarantee.Gentle, func(r *run) {
			r.cut.Store(true)
			r.SetPodState("app-0", kubelet.Unready)
			time.Sleep(2 * quiet)
			r.SetPodState("app-1", kubelet.Unready)
			r.SetPodState("app-1", kubelet.Healthy)
			require.NoError(r.T, core.Pods(r.Namespace).Delete(r.Ctx, "app-1", metav1.DeleteOptions{}))
		}},
	} {
		cases.run(title, func(t *testing.T) {
			r := newRun(t, fault{}, steady)
			r.statefulSet(2, harness.Parallel, harness.WithClaims)
			r.services("web")
			r.WaitEndpoints("web", "app-0", "app-1")
			r.adopt("", `canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
			require.Empty(t, guarantee.Check(r.History()).Violations)
			before := &outcome{state: r.state()}

			c.sabotage(r)
			r.Eventually(func() error {
				return harness.Contains("violations", fmt.Sprint(guarantee.Check(r.History()).Violations), strconv.Quote(string(c.rule)))
			})
			if title != "gentle" { // Those pods come back as they were.
				assert.Error(t, r.differenceFrom(before))
			}
			for _, broken := range []guarantee.Rule{c.rule, guarantee.Held, guarantee.Served, guarantee.Earned, guarantee.Remembered} {
				r.Exempt(broken, "it is broken on purpose")
			}
		})
	}
}
