package dashboard_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/browser"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestTheList(t *testing.T) {
	h := harness.New(t)
	u := newUser(h, "--namespace="+h.Namespace)
	u.open("")
	u.sees("main", "No Rollouts yet", "adopt")
	u.fitsEveryScreen("empty")

	u = newUser(h)
	u.open("?namespace=" + h.Namespace)
	ordinary(h, "api", twoPauses)
	h.DaemonSet("agent", 2).Rollout(twoPauses)
	pausedSet(h)
	h.Workload("StatefulSet", "absent").NewRollout(twoPauses).WaitInvalid()
	u.reads("#urgent .rollout strong", "absent db")
	u.reads(".rollout strong", "absent db agent api")
	u.sees("#urgent", "Paused", "1 new", "step 2/4", "Degraded")
	u.fitsEveryScreen("list")

	u.press("/")
	u.write("daemonset")
	u.reads(".rollout strong", "agent")
	u.finds("location.search", "?namespace="+h.Namespace+"&search=daemonset")
	u.click(".rollout")
	u.reads("h1", "agent")
	u.finds("history.back()", "undefined")
	u.reads(".rollout strong", "agent")
	u.click("input")
	u.write("nothing like this")
	u.sees("main", "No Rollout matches")

	u.openRollout("later")
	u.sees("main", "has no Rollout named later")
	ordinary(h, "later", twoPauses)
	u.counts(".tile", 4)
}

func TestADatabaseWithItsAnalysis(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	var calls atomic.Int32
	monitor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"rate": %g}`, []float64{0.2, 0.3, 0.7, 0.1}[(calls.Add(1)-1)%4])
	}))
	t.Cleanup(monitor.Close)
	set := h.StatefulSet("db", 4, harness.Parallel, harness.WithDatabase)
	db.SetLeaders("db-3")
	h.Apply(fmt.Sprintf(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: quorum}
spec: {selector: {matchLabels: {app: db}}, minAvailable: 3}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: errors}
spec:
  metrics: [{name: errors, interval: 1s, count: 4, failureLimit: 1, successCondition: result < 0.5, provider: {web: {url: %q, jsonPath: "{$.rate}"}}}]`, monitor.URL))
	rollout := set.Rollout(`canary: {steps: [{setWeight: 25}, {analysis: {templates: [{templateName: errors}]}}, {pause: {}}]}`,
		harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover))
	set.SetImage("v2")
	rollout.WaitPausedAt(2)

	u := newUser(h)
	u.openRollout("db")
	u.sees(`[data-pod="db-3"]`, "leader", "stable")
	u.sees(`[data-pod="db-2"]`, "follower", "new")
	u.sees("#checks", "caught-up", "result.lag < 1000", "Handover")
	u.sees("#budgets", "quorum", "4 healthy, 3 needed", "1 may go")
	u.sees("#analysis", "Successful", "passes if result < 0.5", "limit 0.5")
	u.counts(".plot .point", 4)
	u.counts(`.plot .point[data-tone="failed"]`, 1)
	u.fitsEveryScreen("database")

	u.begin("promote")
	u.reads("dialog .chips li", "db-1 db-0 db-3")
	u.sees("dialog", "db-3 hands over")
	u.fitsEveryScreen("promote")
	u.confirm()
	set.WaitVersions("v2 v2 v2 v2")
	rollout.WaitPhase(harness.Healthy)
}

func TestABlueGreenUpdateWithABrokenPod(t *testing.T) {
	h := harness.New(t)
	set := h.StatefulSet("db", 4, harness.Parallel)
	h.Service("active", "db")
	rollout := set.Rollout(`blueGreen: {activeService: active, autoPromotionEnabled: false, previewReplicaCount: 1}`)
	u := newUser(h)
	u.openRollout("db")
	set.SetImage("v2-nonexistent")
	u.sees(".tile.failing", "db-3")
	u.sees("#situation", "db-3", "abort to go back")
	u.sees("[aria-current=step]", "Preview")
	u.fitsEveryScreen("broken")

	u.reviewImage("app:v3")
	u.confirm()
	u.sees("#situation", "switch the traffic")
	u.sees("[aria-current=step]", "Pause")
	u.sees("#traffic", "0% new", "active Service")
	u.begin("promote")
	u.sees("dialog .moves", "db-2", "db-1", "db-0")
	u.confirm()
	set.WaitVersions("v3 v3 v3 v3")
	rollout.WaitPhase(harness.Healthy)
}

func TestAReplacementThatCouldNotStart(t *testing.T) {
	h := harness.New(t)
	set := h.StatefulSet("db", 2, harness.Parallel)
	set.Rollout(twoPauses)
	u := newUser(h)
	u.openRollout("db")
	h.Kubectl("patch", "statefulset", "db", "--patch", `{"spec":{"template":{"spec":{"containers":[{"name":"app","envFrom":[{"configMapRef":{"name":"absent"}}]}]}}}}`)
	u.sees("#situation", "Pod db-1 is kept", "ConfigMap absent does not exist: correct that")
	u.fitsEveryScreen("preflight")
	u.open("?namespace=" + h.Namespace)
	u.reads("#urgent .rollout strong", "db")
}

func TestAPodOnRestoredConfigurationIsStable(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("settings", "good")
	set := h.StatefulSet("db", 2, func(set *appsv1.StatefulSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") })
	rollout := set.Rollout(twoPauses, harness.RestoresConfigMaps)
	h.WaitCopies("good")
	h.SetConfig("settings", "bad")
	set.SetImage("v2")
	rollout.WaitPausedAt(1)
	u := newUser(h)
	u.openRollout("db")
	u.begin("abort")
	u.confirm()
	set.WaitConfigs("v1:bad v1:good")
	u.sees(`[data-pod="db-1"].ready`, "rev 1 · stable")
	u.sees("#warnings", "ConfigRestored")
	u.fitsEveryScreen("restored")
}

func TestTheKeyboardAlone(t *testing.T) {
	h := harness.New(t)
	set, _ := pausedSet(h)
	u := newUser(h)
	u.openRollout("db")
	tabTo := func(selector string) {
		t.Helper()
		h.Eventually(func() error {
			u.press("Tab")
			text, err := u.page.Text(h.Ctx, selector+":focus-visible")
			return errors.Join(err, harness.Equal("the focus is on "+selector, text != "", true))
		})
	}
	tabTo(`[data-action="abort"]`)
	u.press("Enter")
	u.sees("dialog .moves", "db-3")
	u.press("Escape")
	u.reads(":focus", "Abort")

	tabTo(".tile")
	u.press("End", "ArrowLeft")
	u.sees("#pod", "db-2", "Revision 1", "zone-")
	u.finds("location.search", "?pod=db-2")
	u.open("rollout/" + h.Namespace + "/db?pod=db-3&group=revision")
	u.sees("#pod", "db-3", "app:v2")
	u.sees(".group h3", "Revision 1 · stable 3/3 ready", "Revision 2 · new")

	tabTo(`[data-action="promote"]`)
	u.press("Enter")
	u.sees("dialog .moves", "db-2")
	tabTo("#confirm")
	u.press("Enter")
	set.WaitVersions("v1 v1 v2 v2")
}

func TestTextStaysTextAndSecretsStaySecret(t *testing.T) {
	const markup, secret = `<img src=x onerror="document.title='run'"><b>bold</b>`, "hunter2"
	h := harness.New(t)
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(hangsUp.Close)
	// The controller masks the value in a provider's error, but not once a URL has escaped its space.
	h.Kubectl("create", "secret", "generic", "monitor", "--from-literal=token="+secret+" 4711")
	h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: errors}
spec:
  args: [{name: token, valueFrom: {secretKeyRef: {name: monitor, key: token}}}]
  metrics: [{name: errors, consecutiveErrorLimit: 0, successCondition: %q, provider: {web: {url: "%s/{{args.token}}"}}}]`, "result == `"+markup+"`", hangsUp.URL))
	set := h.StatefulSet("db", 2, harness.Parallel, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "DB_PASSWORD", Value: "old-" + secret}}
	})
	rollout := set.Rollout(`canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: errors}]}}]}`)
	h.Kubectl("set", "env", "statefulset/db", "DB_PASSWORD=new-"+secret, "NOTE="+markup)
	rollout.WaitPhase(harness.Degraded, secret)

	u := newUser(h)
	u.openRollout("db")
	u.sees("#changes", markup, "- value: (hidden)", "+ value: (hidden)")
	u.sees("#analysis", markup, "Error")
	u.sees("#events", "RolloutAborted")
	u.counts("main img, main b", 0)
	u.fitsEveryScreen("aborted")
	for _, path := range []string{"api/rollouts", "api/rollout/" + h.Namespace + "/db"} {
		sent, err := browser.Evaluate[string](h.Ctx, u.page, fmt.Sprintf(`new Promise((resolve) => {
			const source = new EventSource(%q);
			source.addEventListener("view", (event) => { source.close(); resolve(event.data) }) })`, path))
		require.NoError(t, err)
		assert.Contains(t, sent, "consecutiveErrors")
		assert.NotContains(t, sent, secret)
	}
}

// The other tests wait for this one, which takes all the processor.
func TestAThousandPods(t *testing.T) {
	h := harness.Serial(t)
	set := h.StatefulSet("big", 1000, harness.Parallel)
	rollout := set.Rollout(`canary: {steps: [{setWeight: 5}, {pause: {}}]}`, `resourcePlugin: {config: {maxUnavailable: 50}}`)
	u := newUser(h)
	u.openRollout("big")
	u.counts(".tile", 1000)
	u.finds(`(window.first = document.querySelector('[data-pod="big-0"]'), first.focus(), "kept")`, "kept")

	set.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.SetPodState("big-500", kubelet.Unready)
	u.counts(".tile.new.ready", 50)
	u.sees(".legend", "950 stable", "50 new", "1 unready")
	u.finds("document.activeElement === first", "true")
	u.counts(".group", 3)
	u.fitsEveryScreen("thousand")

	milliseconds, err := browser.Evaluate[float64](h.Ctx, u.page, `{
		const times = Array.from({length: 21}, () => {
			const start = performance.now();
			dispatchEvent(new PopStateEvent("popstate"));
			document.body.offsetHeight;
			return performance.now() - start;
		});
		times.sort((a, b) => a - b)[10] }`)
	require.NoError(t, err)
	t.Logf("the median redraw takes %.1f ms", milliseconds)

	u.click("#pods input")
	u.write("not ready")
	u.finds(`[...document.querySelectorAll(".tile")].map((tile) => tile.dataset.pod)`, "big-500")
	u.begin("promote")
	u.sees("dialog .moves", "950 pods", "big-949")
	u.fitsEveryScreen("thousand-promote")
}
