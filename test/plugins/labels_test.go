package plugins_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// faultAnnotation, on a Rollout, tells the misleading plugin what to get wrong.
const faultAnnotation = "test/fault"

// misleading is the StatefulSet plugin with a fault in its report: "v1" or "v2" for wrong labels on that version, "wide"
// for labels that select every pod, or "stale" for the last report from before it was told so.
type misleading struct {
	unwatchable
	lastReports sync.Map
}

func (m *misleading) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	result, err := m.ResourcePlugin.Run(rollout, input)
	return m.withFault(rollout, result), err
}

func (m *misleading) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	result, err := m.ResourcePlugin.Abort(rollout, input)
	return m.withFault(rollout, result), err
}

func (m *misleading) withFault(rollout *v1alpha1.Rollout, result resourceplugin.ResourceResult) resourceplugin.ResourceResult {
	fault := rollout.Annotations[faultAnnotation]
	if last, found := m.lastReports.Load(rollout.UID); found && fault == "stale" {
		result.Workload = last.(resourceplugin.WorkloadState)
		return result
	}
	for i, group := range result.Workload.Groups {
		switch {
		case group.Template == nil:
		case group.Template.Spec.Containers[0].Image == "app:"+fault:
			result.Workload.Groups[i].Labels = map[string]string{"revision": group.Revision}
		case fault == "wide":
			result.Workload.Groups[i].Labels = group.Template.Labels
		}
	}
	m.lastReports.Store(rollout.UID, result.Workload)
	return result
}

func setFault(ro *harness.Rollout, fault string) {
	ro.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", faultAnnotation, fault))
}

// misledCanary returns three pods at rest behind a stable and a canary Service.
func misledCanary(t *testing.T, strategy string) (*harness.H, *harness.Workload, *harness.Rollout) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	h.Service("stable", "db")
	h.Service("canary", "db")
	h.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: db}, spec: {ingressClassName: nginx, rules: [
  {http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: stable, port: {number: 80}}}}]}}]}}`)
	ro := db.Rollout("canary: {stableService: stable, canaryService: canary, "+strategy+"}", through("misleading"))
	h.WaitEndpoints("stable", "db-0", "db-1", "db-2")
	h.MustServe("stable")
	return h, db, ro
}

const (
	oneThenAll = "steps: [{setWeight: 34}, {pause: {}}, {setWeight: 100}, {pause: {}}]"
	routed     = "trafficRouting: {nginx: {stableIngress: db}}, steps: [{setWeight: 30}, {pause: {}}, {setWeight: 100}, {pause: {}}]"
	blamed     = "plugin test/misleading reports wrong Group.Labels"
)

func selectorOf(h *harness.H, name string) map[string]string {
	h.T.Helper()
	service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
	require.NoError(h.T, err)
	return service.Spec.Selector
}

func waitWeight(h *harness.H, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		ingress, err := h.Kube.NetworkingV1().Ingresses(h.Namespace).Get(h.Ctx, "db-db-canary", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return harness.Equal("weight", ingress.Annotations["nginx.ingress.kubernetes.io/canary-weight"], want)
	})
}

func TestWrongLabelsLeaveTheServiceAloneAndStopTheUpdate(t *testing.T) {
	for fault, c := range map[string]struct {
		service, finding string
		selected         []string
	}{
		"v2":   {"canary", "do not select its ready pod db-2", []string{"db-0", "db-1"}},
		"wide": {"stable", "select pod db-2, and so do those of", []string{"db-0", "db-1", "db-2"}},
	} {
		t.Run(fault, func(t *testing.T) {
			h, db, ro := misledCanary(t, routed)
			h.MustServe("canary")
			setFault(ro, fault)
			if fault == "wide" {
				// While there is one revision, these labels are right.
				h.Eventually(func() error { return harness.Equal("selector", fmt.Sprint(selectorOf(h, "canary")), "map[app:db]") })
			}
			db.SetImage("v2")
			ro.WaitPhase(harness.Progressing, blamed, fmt.Sprintf("Service %q", c.service), c.finding)
			ro.WaitEvent("WrongGroupLabels", c.finding)
			h.WaitEndpoints("canary", c.selected...)
			waitWeight(h, "0")
			assert.Equal(t, "v1 v1 v2", db.Versions())

			setFault(ro, "")
			ro.WaitPausedAt(1)
			h.WaitEndpoints("canary", "db-2")
			waitWeight(h, "30")
		})
	}
}

func TestARolloutWithWrongLabelsIsNotHealthy(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	ro := db.Rollout("canary: {}", through("misleading"))
	h.Service("active", "db")
	h.WaitEndpoints("active", "db-0", "db-1")
	h.MustServe("active")
	setFault(ro, "v1")
	ro.Patch("spec: {strategy: {canary: null, blueGreen: {activeService: active}}}")

	ro.WaitPhase(harness.Progressing, blamed, `Service "active"`)
	assert.Equal(t, map[string]string{"app": "db"}, selectorOf(h, "active"))
}

func TestWrongLabelsDoNotKeepUnitsFromGoingBack(t *testing.T) {
	for name, c := range map[string]struct {
		strategy string
		reverts  bool
	}{"abort": {oneThenAll, false}, "routed abort": {routed, false}, "revert": {oneThenAll, true}} {
		t.Run(name, func(t *testing.T) {
			h, db, ro := misledCanary(t, c.strategy)
			db.SetImage("v2")
			ro.WaitPausedAt(1)
			ro.Promote()
			ro.WaitPausedAt(3)
			h.WaitEndpoints("stable", "db-0", "db-1", "db-2")

			setFault(ro, "v1")
			if c.reverts {
				db.SetImage("v1")
			} else {
				ro.Abort()
			}
			db.WaitVersions("v1 v1 v1")
			h.WaitEndpoints("stable", "db-0", "db-1", "db-2")
			if c.strategy == routed {
				waitWeight(h, "0")
			}
			ro.WaitMessage(blamed)
		})
	}
}

func TestTrafficLeavesAFailedSideDespiteWrongLabels(t *testing.T) {
	h, db, ro := misledCanary(t, routed)
	db.SetImage("v2")
	ro.WaitPausedAt(1)
	waitWeight(h, "30")

	setFault(ro, "v1")
	ro.WaitMessage(`narrowing Service "stable"`)
	h.SetPodState("db-2", "unready")
	waitWeight(h, "0")
	h.WaitEndpoints("canary", "db-0", "db-1")
	h.WaitEndpoints("stable", "db-0", "db-1")
}

func TestAStaleReportIsNotTheFaultOfThePlugin(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	h.Service("canary", "db")
	ro := db.Rollout("canary: {"+oneThenAll+"}", through("misleading"))
	db.SetImage("v2")
	ro.WaitPausedAt(1)

	setFault(ro, "stale")
	ro.Patch("spec: {progressDeadlineSeconds: 601}")
	ro.WaitPausedAt(1)
	h.SetPodState("db-2", "unready")
	db.WaitVersions("v1 v1 v2!")
	ro.Patch("spec: {strategy: {canary: {canaryService: canary}}}")
	ro.WaitMessage("waiting for the plugin's report to agree with the pods")
	// This is longer than the controller waits before it blames a plugin.
	h.Stays(15*time.Second, func() error {
		if message := ro.Get().Status.Message; strings.Contains(message, blamed) {
			return fmt.Errorf("the message is %q", message)
		}
		return harness.Equal("endpoints", fmt.Sprint(h.Endpoints("canary")), "[db-0 db-1]")
	})

	h.SetPodState("db-2", "")
	h.WaitEndpoints("canary", "db-2")
}
