package faults_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// Each case cuts the controller off from a Rollout, and does in its place what a faulty one might.
func TestTheChecksFailWhenAGuaranteeIsBroken(t *testing.T) {
	t.Parallel()
	const openPartition = "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}"
	// The watcher takes what is deleted through the cluster's own client for the controller's doing.
	core := controlPlane.Kube.CoreV1()
	cases := atOnce(t, 9)
	defer cases.Wait()
	for rule, sabotage := range map[guarantee.Rule]func(*run){
		guarantee.Held: func(r *run) {
			r.cut.Store(true)
			r.workload.Patch(openPartition)
			r.workload.SetImage("v2")
		},
		guarantee.Counted: func(r *run) {
			r.workload.SetImage("v2")
			r.awaitPause(1)
			r.cut.Store(true)
			r.workload.Patch(openPartition)
		},
		guarantee.Gentle: func(r *run) {
			r.cut.Store(true)
			require.NoError(r.T, core.Pods(r.Namespace).DeleteCollection(r.Ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		},
		guarantee.Served: func(r *run) {
			r.cut.Store(true)
			r.Patch(corev1.SchemeGroupVersion.WithResource("services"), "web", "spec: {selector: {controller-revision-hash: none}}")
		},
		guarantee.Harmless: func(r *run) {
			r.cut.Store(true)
			require.NoError(r.T, core.PersistentVolumeClaims(r.Namespace).Delete(r.Ctx, "data-app-0", metav1.DeleteOptions{}))
		},
		guarantee.OneWay: func(r *run) {
			r.rollout.Patch("spec: {resourcePlugin: {config: {onAbort: hold}}}")
			r.workload.SetImage("v2")
			r.awaitPause(1)
			r.cut.Store(true)
			r.workload.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 2}}}")
			r.DeletePod("app-1")
		},
		guarantee.Remembered: func(r *run) {
			r.workload.SetImage("v2")
			r.awaitPause(1)
			r.abort()
			r.awaitVersions("v1 v1")
			r.cut.Store(true)
			r.workload.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 1}}}")
		},
		guarantee.NoNewRights: func(r *run) {
			r.StatefulSet("other", 0).Patch(`metadata: {labels: {` + api.ManagedLabel + `: "true"}}`)
		},
		guarantee.Steady: func(r *run) {
			r.workload.SetImage("v2-" + kubelet.ImageFlapping)
			r.awaitPause(1)
			r.await(func() error {
				return harness.Equal("it keeps crashing", r.Pod("app-1").Status.ContainerStatuses[0].RestartCount > 2, true)
			})
			r.cut.Store(true)
			r.Patch(v1alpha1.RolloutGVR, name, "status: {currentStepIndex: 2, pauseConditions: null, phase: Progressing}", "status")
		},
	} {
		cases.run(string(rule), func(t *testing.T) {
			r := newRun(t, fault{}, steady)
			r.statefulSet(2, harness.Parallel, harness.WithClaims)
			r.services("web")
			r.WaitEndpoints("web", "app-0", "app-1")
			r.adopt("", `canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
			require.Empty(t, guarantee.Check(r.History()).Violations)
			before := &outcome{state: r.state()}

			sabotage(r)
			r.Eventually(func() error {
				return harness.Contains("violations", fmt.Sprint(guarantee.Check(r.History()).Violations), strconv.Quote(string(rule)))
			})
			if rule != guarantee.Gentle { // Those pods come back as they were.
				assert.Error(t, r.differenceFrom(before))
			}
			for _, broken := range []guarantee.Rule{rule, guarantee.Held, guarantee.Served} {
				r.Exempt(broken, "it is broken on purpose")
			}
		})
	}
}
