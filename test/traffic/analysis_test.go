package traffic

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// monitor is a metrics server that gives the verdict it has been told to, and notes what it was asked.
type monitor struct {
	url     string
	mutex   sync.Mutex
	verdict string
	queries []url.Values
}

const outage = "outage"

func startMonitor(t *testing.T, verdict string) *monitor {
	m := &monitor{verdict: verdict}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *monitor) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.queries = append(m.queries, request.URL.Query())
	if m.verdict == outage {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintf(w, `{"verdict": %q}`, m.verdict)
}

func (m *monitor) say(verdict string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.verdict = verdict
}

func (m *monitor) asked() []url.Values {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.queries)
}

// metric passes on "good", fails on "bad" and is inconclusive on anything else.
func (m *monitor) metric(name, query, fields string) string {
	return fmt.Sprintf(`{name: %s, successCondition: result == "good", failureCondition: result == "bad", consecutiveErrorLimit: 0,
		provider: {web: {url: "%s?%s", jsonPath: "{$.verdict}", timeoutSeconds: 60}}, %s}`, name, m.url, query, fields)
}

func template(name, spec string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: %s}, spec: {%s}}", name, spec)
}

const (
	check        = `{templates: [{templateName: check}]}`
	halfAnalysed = `canary: {steps: [{setWeight: 50}, {analysis: ` + check + `}, {pause: {}}]}`
)

func phases(h *harness.H) string {
	var phases []v1alpha1.AnalysisPhase
	for _, run := range h.AnalysisRuns() {
		phases = append(phases, run.Status.Phase)
	}
	slices.Sort(phases)
	return fmt.Sprint(phases)
}

func TestEachResultOfAWebAnalysis(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "bad")
	h.Apply(template("check", "metrics: ["+m.metric("web", "", "")+"]"))
	db := database(h, 2)
	rollout := db.Rollout(halfAnalysed)

	db.SetImage("v2")
	rollout.WaitPhase(harness.Degraded, "ended as Failed", `"web"`)
	db.WaitVersions("v1 v1")

	m.say(outage)
	rollout.Retry()
	rollout.WaitPhase(harness.Degraded, "ended as Error", "503")
	db.WaitVersions("v1 v1")

	m.say("unsure")
	rollout.Retry()
	assert.Equal(t, v1alpha1.PauseReasonInconclusiveAnalysis, rollout.WaitPausedAt(1).Status.PauseConditions[0].Reason)
	assert.Equal(t, "v1 v2", db.Versions())

	m.say("good")
	db.SetImage("v3")
	rollout.WaitPausedAt(2)
	assert.Equal(t, "[Error Failed Inconclusive Successful]", phases(h))
}

func TestJobAnalysis(t *testing.T) {
	h := harness.New(t)
	exitWith := func(code int) {
		h.Apply(template("check", fmt.Sprintf(`metrics: [{name: job, provider: {job: {spec: {backoffLimit: 0, template: {spec: {
			restartPolicy: Never, containers: [{name: check, image: check, command: [sh, -c, "exit %d"]}]}}}}}}]`, code)))
	}
	exitWith(1)
	db := database(h, 2)
	rollout := db.Rollout(halfAnalysed)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Degraded, "ended as Failed")
	db.WaitVersions("v1 v1")

	exitWith(0)
	rollout.Retry()
	rollout.WaitPausedAt(2)
	assert.Equal(t, "[Failed Successful]", phases(h))
}

func TestArgumentsReachNestedAndClusterTemplates(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "good")
	h.Apply(fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate, metadata: {name: %s}, spec: {%s}}", h.Namespace,
		"args: [{name: stable}, {name: latest}], metrics: ["+m.metric("hashes", "stable={{args.stable}}&latest={{args.latest}}", "")+"]"))
	h.Apply(template("inner", fmt.Sprintf("templates: [{templateName: %s, clusterScope: true}], args: [{name: text}, {name: name}, {name: app}], metrics: [%s]",
		h.Namespace, m.metric("fields", "text={{args.text}}&name={{args.name}}&app={{args.app}}", ""))))
	h.Apply(template("check", "templates: [{templateName: inner}]"))
	db := database(h, 2)
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: check}, {templateName: inner}], args: [
		{name: text, value: plain},
		{name: name, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
		{name: app, valueFrom: {fieldRef: {fieldPath: spec.template.metadata.labels.app}}},
		{name: stable, valueFrom: {podTemplateHashValue: Stable}},
		{name: latest, valueFrom: {podTemplateHashValue: Latest}}]}}, {pause: {}}]}`)

	db.SetImage("v2")
	rollout.WaitPausedAt(2)
	hashOf := func(pod string) []string { return []string{h.Pod(pod).Labels[v1alpha1.DefaultRolloutUniqueLabelKey]} }
	assert.NotEqual(t, hashOf("db-0"), hashOf("db-1"))
	assert.Subset(t, m.asked(), []url.Values{{"text": {"plain"}, "name": {"db"}, "app": {"db"}}, {"stable": hashOf("db-0"), "latest": hashOf("db-1")}})
	require.Len(t, h.AnalysisRuns(), 1)
	assert.Len(t, h.AnalysisRuns()[0].Spec.Metrics, 2, "a template that is named twice counts once")
}

func TestTemplatesThatCannotWorkAreRefused(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "good")
	rollout := database(h, 1).NewRollout(halfAnalysed)
	rollout.WaitInvalid("check", "not found")

	h.Apply(template("check", "templates: [{templateName: inner}]"))
	rollout.WaitInvalid("inner", "not found")

	h.Apply(template("inner", "metrics: ["+m.metric("web", "", "interval: 1s")+"]"))
	rollout.WaitInvalid("runs indefinitely")

	h.Apply(template("inner", "templates: [{templateName: check}], metrics: ["+m.metric("web", "", "")+"]"))
	rollout.WaitPhase(harness.Healthy)
}

func TestDryRunAndMeasurementRetention(t *testing.T) {
	h := harness.New(t)
	good, bad := startMonitor(t, "good"), startMonitor(t, "bad")
	h.Apply(template("check", "metrics: ["+good.metric("real", "", "count: 3, interval: 1s")+", "+bad.metric("rehearsal", "", "")+"]"))
	db := database(h, 2)
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: check}],
		dryRun: [{metricName: rehearsal}], measurementRetention: [{metricName: real, limit: 1}]}}, {pause: {}}]}`)
	db.SetImage("v2")
	rollout.WaitPausedAt(2)

	status := h.AnalysisRuns()[0].Status
	assert.EqualValues(t, 1, status.DryRunSummary.Failed)
	result := status.MetricResults[slices.IndexFunc(status.MetricResults, func(result v1alpha1.MetricResult) bool { return result.Name == "real" })]
	assert.EqualValues(t, 3, result.Count)
	assert.Len(t, result.Measurements, 1)
}

func TestBackgroundAnalysisRollsBack(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "good")
	h.Apply(template("check", "metrics: ["+m.metric("web", "", "interval: 1s")+"]"))
	db := database(h, 2)
	rollout := db.Rollout(`canary: {analysis: {templates: [{templateName: check}], startingStep: 2},
		steps: [{setWeight: 50}, {pause: {}}, {setWeight: 100}, {pause: {}}]}`)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Empty(t, h.AnalysisRuns())

	rollout.Promote()
	rollout.WaitPausedAt(3)
	h.Eventually(func() error { return harness.Equal("runs", phases(h), "[Running]") })
	m.say("bad")
	rollout.WaitPhase(harness.Degraded, "Background analysis", "ended as Failed")
	db.WaitVersions("v1 v1")
}

func TestHistoryLimits(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "bad")
	h.Apply(template("check", "metrics: ["+m.metric("web", "", "")+"]"))
	db := database(h, 1)
	const analysis = `{analysis: ` + check + `}, `
	rollout := db.Rollout(`canary: {steps: [{setWeight: 100}, `+strings.Repeat(analysis, 3)+`{pause: {}}]}`,
		`analysis: {successfulRunHistoryLimit: 2, unsuccessfulRunHistoryLimit: 1}`)
	for _, version := range []string{"v2", "v3"} {
		db.SetImage(version)
		rollout.WaitPhase(harness.Degraded, "ended as Failed")
	}
	m.say("good")
	rollout.Retry()
	rollout.WaitPausedAt(4)
	h.Eventually(func() error { return harness.Equal("runs", phases(h), "[Failed Successful Successful]") })
}

func TestAnAnalysisNeedsAPodOnTheNewRevision(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "good")
	h.Apply(template("check", "metrics: ["+m.metric("web", "", "")+"]"))
	db := database(h, 1)
	db.NewRollout(`canary: {steps: [{analysis: ` + check + `}]}`).WaitInvalid("no pod on the new revision")

	rollout := db.Rollout(halfAnalysed)
	db.Scale(0)
	db.WaitVersions("")
	db.SetImage("v2")
	rollout.WaitMessage("an analysis needs a pod on the new revision")
	rollout.StaysAt(harness.Progressing, 1, time.Second)
	assert.Empty(t, m.asked())

	db.Scale(2)
	rollout.WaitPausedAt(2)
	// After a change at zero replicas, Kubernetes starts both pods on the new template.
	db.WaitVersions("v1 v2")
}

func TestADeletedRunIsStartedAgain(t *testing.T) {
	h := harness.New(t)
	m := startMonitor(t, "good")
	h.Apply(template("check", "metrics: ["+m.metric("web", "", "initialDelay: 1h")+"]"))
	db := database(h, 2)
	rollout := db.Rollout(halfAnalysed)
	db.SetImage("v2")
	name := rollout.WaitMessage("waiting for AnalysisRun").Status.Canary.CurrentStepAnalysisRunStatus.Name
	h.Eventually(func() error { return harness.Equal("runs", phases(h), "[Running]") })

	h.Apply(template("check", "metrics: ["+m.metric("web", "", "")+"]"))
	require.NoError(t, h.Resource(v1alpha1.AnalysisRunGVR).Delete(h.Ctx, name, metav1.DeleteOptions{}))
	rollout.WaitPausedAt(2)
	assert.Equal(t, "[Successful]", phases(h))
}

func TestARunFollowsItsRolloutToAnotherController(t *testing.T) {
	h := harness.New(t)
	first, metrics := h.OwnController(cluster.ControllerOptions{}), startMonitor(t, "good")
	secondID := h.Namespace + "-second"
	second, err := h.Cluster.StartController(h.Ctx, cluster.ControllerOptions{Args: []string{"--instance-id=" + secondID}})
	require.NoError(t, err)
	t.Cleanup(second.Kill)
	h.Apply(template("check", "metrics: ["+metrics.metric("health", "", "interval: 1s")+"]"))
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(`canary: {analysis: ` + check + `, steps: [{setWeight: 50}, {pause: {}}]}`)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.Eventually(func() error { return harness.Equal("measured", len(metrics.asked()) > 0, true) })

	first.Kill()
	moveToSecond := fmt.Sprintf("metadata: {labels: {%s: %s}}", v1alpha1.LabelKeyControllerInstanceID, secondID)
	h.Patch(v1alpha1.AnalysisTemplateGVR, "check", moveToSecond)
	rollout.Patch(moveToSecond)
	metrics.say("bad")

	db.WaitVersions("v1 v1")
	assert.Len(t, h.AnalysisRuns(), 1)
}
