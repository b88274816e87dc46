package application_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestDaemonSet(t *testing.T) {
	h := harness.New(t)
	f := &fixture{H: h, db: h.Database()}
	f.workload = h.DaemonSet("db", 3, func(daemon *appsv1.DaemonSet) {
		database.Declare(&daemon.Spec.Template.Spec)
		// A pod that is gone at once leaves no time for the swap, which is then repeated.
		daemon.Spec.Template.Annotations = map[string]string{kubelet.TerminationAnnotation: "2s"}
	})
	// The first node is the one that would otherwise be the canary.
	nodes := h.Nodes()
	f.db.SetLeaders(nodes[0])
	turn := func(node, from, to string) []string {
		return []string{"POST /drain " + node + from, "stop " + node + from, "POST /undrain " + node + to}
	}
	handover := func(from string) []string { return []string{"POST /switchover " + from, "lead " + f.successor()} }

	catchUp := f.db.Lag("*:v2")
	f.update(harness.PausingAt(100), harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain, harness.Undrain)
	f.workload.WaitVersions("v1 v2 v1")
	f.rollout.WaitMessage("caught-up", f.workload.Pods()[1].Name)
	f.staysStopped(nodes[1] + ":v1")
	catchUp()
	f.rollout.WaitPausedAt(1)
	f.waitStory(slices.Concat(turn(nodes[1], ":v1", ":v2"), turn(nodes[2], ":v1", ":v2"), handover(nodes[0]+":v1"), turn(nodes[0], ":v1", ":v2"))...)

	f.db.SetLeaders(nodes[1])
	f.db.Forget()
	f.rollout.Abort()
	f.waitAborted()
	f.waitFor(nodes[1]+":v1", "POST /undrain")
	require.Len(t, f.db.Story(), 11)
	assert.Equal(t, slices.Concat(handover(nodes[1]+":v2"), turn(nodes[1], ":v2", ":v1")), f.db.Story()[6:])
}

// selected names the pods that a Service selects. Pods on loopback cannot be its endpoints.
func (f *fixture) selected(service string) string {
	f.T.Helper()
	found, err := f.Kube.CoreV1().Services(f.Namespace).Get(f.Ctx, service, metav1.GetOptions{})
	require.NoError(f.T, err)
	var names []string
	for _, pod := range f.Pods() {
		if labels.SelectorFromSet(found.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			names = append(names, pod.Name)
		}
	}
	return strings.Join(names, " ")
}

const blueGreen = `blueGreen: {activeService: active, previewService: preview, autoPromotionEnabled: false, scaleDownDelaySeconds: 0}`

func TestBlueGreenInPlace(t *testing.T) {
	f := newSet(t, 2)
	f.Service("active", "db")
	f.Service("preview", "db")
	catchUp := f.db.Lag("*:v2")
	f.update(blueGreen, harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.rollout.WaitMessage("caught-up", "db-0")
	f.rollout.StaysAt(harness.Progressing, -1, twoProbes)
	catchUp()
	f.rollout.WaitPhase(harness.Paused)
	assert.Equal(t, []string{"db-1", "db-0"}, []string{f.selected("active"), f.selected("preview")})

	f.rollout.Promote()
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "POST /switchover db-1:v1", "lead db-0:v2", "stop db-1:v1")
	assert.Equal(t, "db-0 db-1", f.selected("active"))
}

func TestBlueGreenSideBySide(t *testing.T) {
	f := newSet(t, 2)
	f.Service("active", "db")
	f.Service("preview", "db")
	f.rollout = f.workload.Rollout(blueGreen, "resourcePlugin: {config: {blueGreen: sideBySide}}", harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover))
	f.workload.SetImage("v2")
	f.rollout.WaitPhase(harness.Paused)
	assert.Empty(t, f.db.Story())

	f.rollout.Promote()
	f.waitUpdated()
	f.Eventually(func() error { return harness.Equal("pods", len(f.Pods()), 2) })
	assert.Equal(t, []string{"stop db-0:v1", "POST /switchover db-1:v1", "lead db-0:v2", "stop db-1:v1"}, f.db.Story()[:4])
}

func TestRolloutPlugin(t *testing.T) {
	f := newSet(t, 2)
	f.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: RolloutPlugin
metadata: {name: db}
spec:
  workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  plugin: {name: statefulset, application: {%s, %s}}
  strategy: {canary: {}}`, harness.ByRole, harness.Switchover))
	f.Kubectl("wait", "rolloutplugin/db", "--for=jsonpath={.status.phase}=Successful", "--timeout=2m")
	f.rollout = f.Rollout("db")
	f.workload.SetImage("v2")
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "POST /switchover db-1:v1", "lead db-0:v2", "stop db-1:v1")
}
