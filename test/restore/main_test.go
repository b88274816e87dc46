// Package restore tests config.restore, the pre-flight check and config.prePull. No container runs here, so a pod is judged
// by the objects that its spec names. `make test-restore` runs it, and test/nodes has the same on real kubelets.
package restore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Cluster: cluster.Options{Audit: true}, Parallelism: 12})
}

// quiet is how long a test watches for something that must not happen.
const quiet = 3 * time.Second

// app is a workload of three pods, of either kind.
type app struct {
	*harness.Workload
	h *harness.H
}

func onBothKinds(t *testing.T, test func(t *testing.T, h *harness.H, create func(edit func(*corev1.PodSpec)) app)) {
	t.Parallel()
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			test(t, h, func(edit func(*corev1.PodSpec)) app { return newApp(h, kind, edit) })
		})
	}
}

func newApp(h *harness.H, kind string, edit func(*corev1.PodSpec)) app {
	h.T.Helper()
	if kind == "DaemonSet" {
		return app{h.DaemonSet("app", 3, func(set *appsv1.DaemonSet) { edit(&set.Spec.Template.Spec) }), h}
	}
	return app{h.StatefulSet("app", 3, func(set *appsv1.StatefulSet) { edit(&set.Spec.Template.Spec) }), h}
}

func plain(*corev1.PodSpec) {}

func mountsSettings(spec *corev1.PodSpec) { harness.MountConfig(spec, "settings") }

// inOrder lists three pods, the first to be updated first, in the order in which the harness lists them.
func (a app) inOrder(first, second, third string) string {
	if a.Kind == "StatefulSet" {
		first, third = third, first
	}
	return strings.Join([]string{first, second, third}, " ")
}

// pod returns the pod that is updated in the given place, counted from 0.
func (a app) pod(place int) corev1.Pod {
	a.h.T.Helper()
	if a.Kind == "StatefulSet" {
		place = 2 - place
	}
	return a.Pods()[place]
}

// release changes the image and, in the same write, more of the pod's spec. It is a strategic merge patch, as YAML.
func (a app) release(version, spec, container string) {
	a.h.T.Helper()
	a.h.Kubectl("patch", a.Kind, a.Name, "-p", fmt.Sprintf("spec: {template: {spec: {containers: [{name: app, image: 'app:%s', %s}], %s}}}", version, container, spec))
}

// staysUntouched requires that no pod has been replaced, and that none is for a while.
func (a app) staysUntouched() {
	a.h.T.Helper()
	a.StaysVersions("v1 v1 v1", quiet)
	a.staysAtRestarts(0)
}

func (a app) staysAtRestarts(want int) {
	a.h.T.Helper()
	a.h.Stays(time.Second, func() error { return harness.Equal("restarts", a.restarts(), want) })
}

// staysRolledBack is staysAtRestarts after pods have gone back. The DaemonSet controller may fill a node before our stable
// pod is there, and the swap is then repeated. So of a DaemonSet it requires that many restarts at least, and an end to them.
func (a app) staysRolledBack(restarts int) {
	a.h.T.Helper()
	if a.Kind == "DaemonSet" {
		restarts = max(restarts, a.restarts())
	}
	a.staysAtRestarts(restarts)
}

func (a app) restarts() (total int) {
	for _, count := range a.Restarts() {
		total += count
	}
	return total
}
