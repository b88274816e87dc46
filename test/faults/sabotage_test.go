package faults_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// Each case cuts the controller off from a Rollout, and does in its place what a faulty one might.
func TestTheChecksFailWhenAGuaranteeIsBroken(t *testing.T) {
	t.Parallel()
	const openPartition = "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}"
	// The watcher takes what is deleted through the cluster's own client for the controller's doing.
	core := controlPlane.Kube.CoreV1()
	cases := atOnce(t, 5)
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
