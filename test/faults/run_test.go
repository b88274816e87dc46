package faults_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	clientset "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned/typed/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/abort"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/promote"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/retry"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	// name is that of each run's workload and Rollout.
	name = "app"

	pollInterval = 400 * time.Millisecond
	// patience counts only the time in which the run has a controller.
	patience = harness.Timeout
	// quiet is how long the controller must not have written for a run to count as settled.
	quiet = lag + time.Second
)

// run is one workload and its Rollout, in a namespace of their own.
type run struct {
	*harness.H
	*link
	instanceID string
	// application has the fields of the Rollout's block, if it is to have one.
	application string
	workload    *harness.Workload
	// members are set if the Rollout lists several workloads. The workload is then one of them.
	members harness.Members
	rollout *harness.Rollout
	// rollouts is for the CLI's own functions, which cost less than its process.
	rollouts clientset.RolloutInterface
}

func newRun(t *testing.T, f fault, controllers ...*controller) *run {
	t.Helper()
	r := &run{link: &link{fault: f, applied: -1}, instanceID: controllers[0].instanceID}
	// Registered first so that it runs last, after the guarantees have been checked.
	t.Cleanup(func() {
		links.Delete(r.Namespace)
		if t.Failed() {
			r.explain(controllers)
		}
	})
	r.H = harness.Serial(t)
	t.Cleanup(func() { r.cut.Store(true) })
	links.Store(r.Namespace, r.link)
	r.rollout, r.rollouts = r.Rollout(name), clientset.NewForConfigOrDie(r.Cluster.Config).Rollouts(r.Namespace)
	return r
}

func (r *run) explain(controllers []*controller) {
	var text strings.Builder
	for _, w := range r.writes() {
		fmt.Fprintln(&text, w)
	}
	for _, c := range controllers {
		log, _ := os.ReadFile(c.LogFile)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, r.Namespace) && !strings.Contains(line, "injected fault") {
				text.WriteString(line)
			}
		}
	}
	r.T.Logf("the controller's writes and log:\n%s", &text)
}

func (r *run) await(check func() error) {
	r.T.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		err := check()
		switch {
		case err == nil:
			return
		case r.cut.Load():
			time.Sleep(2 * pollInterval)
			deadline = time.Now().Add(patience)
		case time.Now().After(deadline):
			r.T.Fatalf("still not so after %s: %v", patience, err)
		}
	}
}

func (r *run) awaitRollout(check func(*api.Rollout) error) {
	r.T.Helper()
	r.await(func() error { return check(r.rollout.Get()) })
}

// adopt creates the Rollout and waits until it holds the workload.
func (r *run) adopt(config, strategy string) {
	r.T.Helper()
	r.applyRollout(config, strategy)
	r.awaitPhase(harness.Healthy)
}

func (r *run) applyRollout(config, strategy string) {
	r.T.Helper()
	var block string
	if r.application != "" {
		block = ", application: {" + r.application + "}"
	}
	r.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s, labels: {%[2]s: %[3]s}}
spec:
  progressDeadlineSeconds: 3600
  resourcePlugin: {name: %[4]s, %[5]s, config: {%[6]s}%[8]s}
  strategy: {%[7]s}
`, name, v1alpha1.LabelKeyControllerInstanceID, r.instanceID, strings.ToLower(r.workload.Kind), r.reference(), config, strategy, block))
}

func (r *run) awaitPhase(phase v1alpha1.RolloutPhase) {
	r.T.Helper()
	r.awaitRollout(func(ro *api.Rollout) error { return harness.Equal("phase", ro.Status.Phase, phase) })
}

// awaitPause waits for a pause at a step. Blue-green has no steps, and so pauses at 0.
func (r *run) awaitPause(step int32) {
	r.T.Helper()
	r.awaitRollout(func(ro *api.Rollout) error {
		return errors.Join(harness.Equal("step", ptr.Deref(ro.Status.CurrentStepIndex, 0), step),
			harness.Equal("pause conditions", len(ro.Status.PauseConditions), 1))
	})
}

func (r *run) awaitVersions(want string) {
	r.T.Helper()
	r.await(func() error { return harness.Equal("pods", r.workloads().Versions(), want) })
}

func (r *run) promote() {
	r.T.Helper()
	_, err := promote.PromoteRollout(r.rollouts, name, false, false, false)
	require.NoError(r.T, err)
}

func (r *run) abort() {
	r.T.Helper()
	_, err := abort.AbortRollout(r.rollouts, name)
	require.NoError(r.T, err)
}

func (r *run) retry() {
	r.T.Helper()
	_, err := retry.RetryRollout(r.rollouts, name)
	require.NoError(r.T, err)
}

func (r *run) deleteRollout() {
	r.T.Helper()
	require.NoError(r.T, r.rollouts.Delete(r.Ctx, name, metav1.DeleteOptions{}))
	r.await(func() error { return harness.Equal("the Rollout has gone", r.rolloutIsGone(), true) })
}

func (r *run) rolloutIsGone() bool {
	_, err := r.rollouts.Get(r.Ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// settle waits until the check passes with the controller quiet, and requires that a further reconcile writes nothing.
func (r *run) settle(check func() error) {
	r.T.Helper()
	var unmet error
	var since time.Time
	before := -1
	r.await(func() error {
		if count := len(r.writes()); count != before || r.cut.Load() {
			before, since, unmet = count, time.Now(), errors.New("the controller has not stopped writing")
		}
		if time.Since(since) < quiet {
			return unmet
		}
		if unmet = check(); unmet != nil {
			since = time.Now()
			return unmet
		}
		return harness.Equal("writes", len(r.writes()), before)
	})
	if !r.rolloutIsGone() {
		r.rollout.Patch(fmt.Sprintf("metadata: {annotations: {test/nudged: %q}}", time.Now()))
	}
	time.Sleep(quiet)
	require.Empty(r.T, r.writes()[before:], "the controller wrote after the run had settled")
}
