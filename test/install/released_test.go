package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// podsOf is the part of a Rollout's spec that asks for two pods labelled app=<name>.
func podsOf(name string) string {
	return fmt.Sprintf(`
replicas: 2
selector: {matchLabels: {app: %[1]s}}
template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:v1"}]}}`, name)
}

// pausedOrdinary returns an ordinary Rollout, web, with one pod on each of two revisions.
func pausedOrdinary(h *harness.H) *harness.Rollout {
	h.T.Helper()
	web := h.NewRollout("web", podsOf("web"), "strategy: {"+halfThenPause+"}")
	web.WaitPhase(harness.Healthy)
	web.SetImage("v2")
	web.WaitPausedAt(1)
	waitPods(h, "web", "v1 v2")
	return web
}

func podsLabelled(h *harness.H, app string) []corev1.Pod {
	return slices.DeleteFunc(h.Pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != app })
}

func waitPods(h *harness.H, app, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		var versions []string
		for _, pod := range podsLabelled(h, app) {
			versions = append(versions, harness.Version(pod))
		}
		slices.Sort(versions)
		return harness.Equal("pods of "+app, strings.Join(versions, " "), want)
	})
}

// samePods returns a check that passes while the app has the pods that it has now.
func samePods(h *harness.H, app string) func() error {
	living := func() string {
		uids := sets.New[types.UID]()
		for _, pod := range podsLabelled(h, app) {
			if pod.DeletionTimestamp == nil {
				uids.Insert(pod.UID)
			}
		}
		return fmt.Sprint(sets.List(uids))
	}
	before := living()
	return func() error { return harness.Equal("pods of "+app, living(), before) }
}

// applyAsAdministrator applies as the manual does.
func applyAsAdministrator(h *harness.H, file string, args ...string) {
	h.T.Helper()
	args = append([]string{"apply", "--server-side", "--force-conflicts", "--field-manager=rollouts-install", "--filename", file}, args...)
	output, err := h.Cluster.Command(h.Ctx, "kubectl", args...).CombinedOutput()
	require.NoError(h.T, err, string(output))
}

// waitCRD waits until the API server knows spec.resourcePlugin, or no longer does.
func waitCRD(h *harness.H, ours bool) {
	h.T.Helper()
	probe, err := manifests.Parse([]byte("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: probe}, spec: {resourcePlugin: {name: statefulset}}}"))
	require.NoError(h.T, err)
	h.Eventually(func() error {
		stored, err := h.Resource(v1alpha1.RolloutGVR).Create(h.Ctx, probe[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			return err
		}
		return harness.Equal("the CRD is ours", api.IsPluginRollout(stored), ours)
	})
}

// applyReleasedCRD does what the chart's installCRDs does. What the cluster started with is back when the test ends.
func applyReleasedCRD(h *harness.H) {
	h.T.Helper()
	h.T.Cleanup(func() {
		require.NoError(h.T, h.Cluster.Apply(context.Background(), cluster.Namespace, slices.Clone(h.Cluster.Manifests.Install)))
		waitCRD(h, true)
	})
	upstream, err := manifests.UpstreamDir(repository(h.T))
	require.NoError(h.T, err)
	applyAsAdministrator(h, filepath.Join(upstream, "manifests", "crds", "rollout-crd.yaml"), "--field-manager=helm")
	waitCRD(h, false)
}

func applyOurCRDs(h *harness.H) {
	h.T.Helper()
	applyAsAdministrator(h, harness.FileOf(h.T, yamlOf(h.T, h.Cluster.Manifests.CRDs)))
	waitCRD(h, true)
}

func logOf(h *harness.H, controller *cluster.Controller) string {
	log, err := os.ReadFile(controller.LogFile)
	require.NoError(h.T, err)
	return string(log)
}

func TestReplacingTheReleasedControllerMidUpdate(t *testing.T) {
	h := alone(t)
	added := harness.FileOf(t, yamlOf(t, h.Cluster.Manifests.RBAC))
	applyReleasedCRD(h)
	h.Kubectl("delete", "--filename", added)
	election := []string{"--leader-elect", "--leader-election-lease-duration=6s", "--leader-election-renew-deadline=5s", "--leader-election-retry-period=200ms"}
	released := start(h, cluster.ControllerOptions{Released: true, Args: election})
	web := pausedOrdinary(h)
	unchanged := samePods(h, "web")

	applyOurCRDs(h)
	applyAsAdministrator(h, added)
	ours := start(h, cluster.ControllerOptions{Args: election})
	db := h.StatefulSet("db", 2)
	h.Eventually(func() error { return harness.Contains("our log", logOf(h, ours), "argo-rollouts-controller-lock") })
	// Until the released one gives up the lease that they share, it is the one that answers.
	rollout := db.NewRollout(halfThenPause)
	rollout.WaitInvalid("missing field")
	assert.Empty(t, db.StatefulSet().Labels)

	released.Stop()
	rollout.WaitPhase(harness.Healthy)
	web.StaysAt(harness.Paused, 1, time.Second)
	require.NoError(t, unchanged())

	web.Promote()
	web.WaitPhase(harness.Healthy)
	waitPods(h, "web", "v2 v2")
	assert.Empty(t, db.Restarts())
}

func TestTryingItBesideTheReleasedController(t *testing.T) {
	h := alone(t)
	released := start(h, cluster.ControllerOptions{Released: true})
	web := pausedOrdinary(h)
	// Every controller resets the ALB actions of Rollouts that it cannot see, unless it is told to leave ALB alone.
	const action = "alb.ingress.kubernetes.io/actions.web"
	released.Kill()
	ingress := h.Apply(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    rollouts.argoproj.io/managed-alb-annotations: '{"other":["` + action + `"]}'
    ` + action + `: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"web","ServicePort":"80","Weight":50}]}}'
spec: {ingressClassName: alb, defaultBackend: {service: {name: web, port: {number: 80}}}}`)[0]

	start(h, cluster.ControllerOptions{Args: []string{"--instance-id=trial", "--alb-ingress-classes=none"}})
	unchanged := samePods(h, "web")
	web.Promote()
	db := h.StatefulSet("db", 2)
	rollout := trialRollout(h, "db", "statefulset", "{apiVersion: apps/v1, kind: StatefulSet, name: db}")
	rollout.WaitPhase(harness.Healthy)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	require.NoError(t, unchanged(), "a promotion is for the released controller to carry out")
	live, err := h.Kube.NetworkingV1().Ingresses(h.Namespace).Get(h.Ctx, "web", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, ingress.GetAnnotations(), live.Annotations)

	require.NoError(t, released.Restart())
	waitPods(h, "web", "v2 v2")
	rollout.Promote()
	db.WaitVersions("v2 v2")
	for _, state := range recorded[*api.Rollout](h) {
		assert.NotEqual(t, harness.Degraded, state.Status.Phase, "Rollout %s: %s", state.Name, state.Status.Message)
	}
}

// trialRollout applies a Rollout for the controller whose instance id is "trial".
func trialRollout(h *harness.H, name, plugin, workloadRef string) *harness.Rollout {
	h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %s, labels: {%s: trial}}
spec:
  resourcePlugin: {name: %s, workloadRef: %s}
  strategy: {%s}`, name, v1alpha1.LabelKeyControllerInstanceID, plugin, workloadRef, halfThenPause))
	return h.Rollout(name)
}

func TestReleasedCRDAppliedOverOurs(t *testing.T) {
	const missing = "spec.resourcePlugin is missing"
	h := alone(t)
	ours := start(h, cluster.ControllerOptions{})
	// Without its block, a Rollout with a template would pass for an ordinary one.
	withTemplate := func(name string) *harness.Rollout {
		return h.NewRollout(name, "resourcePlugin: {name: statefulset}", podsOf(name), "strategy: {"+halfThenPause+"}")
	}
	db := h.StatefulSet("db", 2)
	untouched, annotated, edited := db.NewRollout(halfThenPause), withTemplate("annotated"), withTemplate("edited")
	rollouts := []*harness.Rollout{untouched, annotated, edited}
	for _, rollout := range rollouts {
		rollout.WaitPhase(harness.Healthy)
	}
	db.SetImage("v2")
	untouched.WaitPausedAt(1)
	dbPods, annotatedPods, editedPods := samePods(h, "db"), samePods(h, "annotated"), samePods(h, "edited")
	unchanged := func() error { return errors.Join(dbPods(), annotatedPods(), editedPods()) }
	strategies := func() string {
		return h.Kubectl("get", "statefulsets", "--output=jsonpath={.items[*].spec.updateStrategy}")
	}
	held := strategies()

	applyReleasedCRD(h)
	for _, rollout := range rollouts {
		assert.Equal(t, corev1.EventTypeWarning, rollout.WaitEvent("InvalidSpec", missing, "CRD").Type)
	}
	assert.Regexp(t, "level=error.*"+missing, logOf(h, ours))
	// Each of these writes erases the block for good.
	annotated.Patch("metadata: {annotations: {owner: me}}")
	edited.Patch("spec: {minReadySeconds: 1}")
	edited.WaitInvalid(missing)
	h.Stays(time.Second, unchanged)
	assert.Equal(t, held, strategies())

	applyOurCRDs(h)
	untouched.WaitPausedAt(1)
	for _, rollout := range []*harness.Rollout{annotated, edited} {
		rollout.WaitInvalid(missing)
		withTemplate(rollout.Name).WaitPhase(harness.Healthy)
	}
	require.NoError(t, unchanged())
	assert.Empty(t, h.Kubectl("get", "replicasets", "--output=name"))
	untouched.Abort()
	db.WaitVersions("v1 v1")
}

func TestGoingBackToTheReleasedController(t *testing.T) {
	h := alone(t)
	ours := start(h, cluster.ControllerOptions{})
	h.Service("db-stable", "db")
	h.Service("db-canary", "db")
	h.MustServe("db-stable")
	db, agent, cache := h.StatefulSet("db", 2), h.DaemonSet("agent", 2), h.Workload("StatefulSet", "cache")
	dbStrategy, agentStrategy := db.StatefulSet().Spec.UpdateStrategy, agent.DaemonSet().Spec.UpdateStrategy
	rollouts := []*harness.Rollout{
		db.NewRollout("canary: {stableService: db-stable, canaryService: db-canary}"),
		agent.NewRollout("canary: {}"),
		h.NewRollout("cache", "resourcePlugin: {name: statefulset}", podsOf("cache"), "strategy: {canary: {}}"),
	}
	web := pausedOrdinary(h)
	for _, rollout := range rollouts {
		rollout.WaitPhase(harness.Healthy)
	}
	db.SetImage("v2")
	db.WaitVersions("v2 v2")
	rollouts[0].WaitPhase(harness.Healthy)
	require.Contains(t, h.Kubectl("get", "service", "db-stable", "--output=jsonpath={.spec.selector}"), "controller-revision-hash")
	var unchanged []func() error
	for _, app := range []string{"db", "agent", "cache", "web"} {
		unchanged = append(unchanged, samePods(h, app))
	}

	listed := h.Kubectl("get", "rollouts", `--output=jsonpath={range .items[?(@.spec.resourcePlugin)]}{.metadata.name}{"\n"}{end}`)
	require.Equal(t, "agent\ncache\ndb\n", listed)
	h.Kubectl("delete", "rollout", "cache", "--cascade=orphan")
	h.Kubectl("delete", "rollout", "agent", "db")
	h.Eventually(func() error {
		left, err := manifests.Parse([]byte(h.Kubectl("get", "statefulsets,daemonsets,services,pods,rollouts", "--output=json")))
		require.NoError(t, err)
		items, _, _ := unstructured.NestedFieldNoCopy(left[0].Object, "items")
		// Kubernetes copies a workload's annotations to its revisions, so only our own revisions count.
		saved := h.Kubectl("get", "controllerrevisions", "--selector", api.OwnerLabel, "--output=name")
		return errors.Join(harness.Equal("marks of ours", strings.Count(fmt.Sprint(items), "resourceplugin.argoproj.io"), 0), harness.Equal("saved revisions", saved, ""))
	})
	assert.Equal(t, dbStrategy, db.StatefulSet().Spec.UpdateStrategy)
	assert.Equal(t, agentStrategy, agent.DaemonSet().Spec.UpdateStrategy)
	assert.Equal(t, `{"app":"db"} {"app":"db"}`, h.Kubectl("get", "services", "--output=jsonpath={.items[*].spec.selector}"))

	ours.Stop()
	applyReleasedCRD(h)
	h.Kubectl("delete", "--filename", harness.FileOf(t, yamlOf(t, h.Cluster.Manifests.RBAC)))
	start(h, cluster.ControllerOptions{Released: true})
	for _, check := range unchanged {
		require.NoError(t, check())
	}
	web.Promote()
	for _, workload := range []*harness.Workload{db, agent, cache} {
		workload.SetImage("v3")
	}
	for _, workload := range []*harness.Workload{db, agent, cache} {
		workload.WaitVersions("v3 v3")
	}
	waitPods(h, "web", "v2 v2")
}
