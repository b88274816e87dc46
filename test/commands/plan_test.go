package commands_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

func planOf(h *harness.H, args ...string) (plan forecast.Plan) {
	h.T.Helper()
	output := ourcli.Run(h, append([]string{"plan", "-o", "json"}, args...)...)
	require.NoError(h.T, json.Unmarshal([]byte(output), &plan), output)
	return plan
}

// placesOf names each move's pod, or its node for a daemon pod, whose replacement has another name.
func placesOf(moves []forecast.Move) (places []string) {
	for _, move := range moves {
		if move.Node != "" {
			move.Pod = move.Node
		}
		places = append(places, move.Pod)
	}
	return places
}

// predictedUpTo gives "step place" for each move of the canary steps before this one, or of all steps for -1.
func predictedUpTo(plan forecast.Plan, end int32) (moves []string) {
	for _, step := range plan.Steps {
		if end >= 0 && ptr.Deref(step.Index, end) >= end {
			break
		}
		when := step.Name
		if step.Index != nil {
			when = fmt.Sprint(*step.Index)
		}
		for _, place := range placesOf(step.Moves) {
			moves = append(moves, when+" "+place)
		}
	}
	return moves
}

// removals follows the pods that really go, by the cluster's own record.
type removals struct {
	h    *harness.H
	seen int
}

// next returns those since the last call, in order: as places, and as predictedUpTo gives them.
func (r *removals) next() (places, withSteps []string) {
	gone, when := map[types.UID]bool{}, ""
	for _, change := range r.h.History().Changes {
		switch object := change.Object.(type) {
		case *api.Rollout:
			when = stepOf(object)
		case *corev1.Pod:
			owner := metav1.GetControllerOf(object)
			// A daemon pod that loses the race for a node, and a preview's, never served in the workload's place.
			isNoUnit := owner == nil || object.Spec.NodeName == "" || strings.HasSuffix(owner.Name, "-preview")
			if gone[object.UID] || isNoUnit || (!change.Deleted && object.DeletionTimestamp == nil) {
				continue
			}
			place := object.Name
			if owner.Kind == "DaemonSet" {
				place = object.Spec.NodeName
			}
			gone[object.UID], places, withSteps = true, append(places, place), append(withSteps, when+" "+place)
		}
	}
	from := r.seen
	if r.seen = len(places); from == len(places) {
		return nil, nil
	}
	return places[from:], withSteps[from:]
}

func stepOf(rollout *api.Rollout) string {
	canary, index := rollout.Spec.Strategy.Canary, ptr.Deref(rollout.Status.CurrentStepIndex, 0)
	switch {
	case canary == nil && rollout.PluginStatus.Stage == "":
		return "Preview"
	case canary == nil:
		return string(rollout.PluginStatus.Stage)
	case int(index) < len(canary.Steps):
		return fmt.Sprint(index)
	}
	return "Finish"
}

// checkPrediction holds a plan made at rest against the real update as far as a pause, and against an abort there. It
// then holds the plan for the retry against the whole update. The canary pauses at its odd steps.
func checkPrediction(h *harness.H, rollout *harness.Rollout, change func(), abortAt int32) (first forecast.Plan) {
	t, actual := h.T, &removals{h: h}
	actual.next()
	podsAtRest := len(h.Pods())
	first = planOf(h, rollout.Name)
	t.Log(ourcli.Run(h, "plan", rollout.Name))
	require.Equal(t, forecast.NextChange, first.Subject)
	assert.Empty(t, first.Blockers)
	assert.Nil(t, first.AbortNow)

	change()
	for pause := int32(1); pause < abortAt; pause += 2 {
		rollout.WaitPausedAt(pause)
		rollout.Promote()
	}
	rollout.WaitPausedAt(abortAt)
	_, moved := actual.next()
	require.NotEmpty(t, moved)
	assert.Equal(t, predictedUpTo(first, abortAt), moved, "the steps")
	rest := planOf(h, rollout.Name)
	assert.Equal(t, forecast.Update, rest.Subject)
	assert.Equal(t, predictedUpTo(first, -1), slices.Concat(moved, predictedUpTo(rest, -1)), "the plan from the pause on")

	ourcli.Run(h, "abort", rollout.Name)
	h.Eventually(func() error {
		if now := planOf(h, rollout.Name); now.Subject != forecast.Retry || len(now.AbortNow.Moves)+len(now.AbortNow.Blockers)+len(now.Blockers) > 0 {
			return fmt.Errorf("the abort has more to do: %+v", now)
		}
		// A pod that is being replaced is no blocker, so the plan does not tell when the last one is back.
		back := slices.DeleteFunc(h.Pods(), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || !podutils.IsPodReady(&pod) })
		return harness.Equal("ready pods", len(back), podsAtRest)
	})
	putBack, _ := actual.next()
	assert.Equal(t, placesOf(rest.AbortNow.Moves), putBack, "the abort, as predicted at the pause")
	assert.Equal(t, placesOf(first.Steps[abortAt].Abort.Moves), putBack, "the abort, as predicted at rest")

	retry := planOf(h, rollout.Name)
	rollout.Retry()
	for pause := int32(1); int(pause) < len(rollout.Get().Spec.Strategy.Canary.Steps); pause += 2 {
		rollout.WaitPausedAt(pause)
		rollout.Promote()
	}
	rollout.WaitPhase(harness.Healthy)
	_, moved = actual.next()
	assert.Equal(t, predictedUpTo(retry, -1), moved, "the retry")
	return first
}

func TestPlanPredictsAStatefulSet(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 4)
	h.Kubectl("create", "poddisruptionbudget", "one", "--selector=app=db", "--max-unavailable=1")
	h.Kubectl("wait", "poddisruptionbudget/one", "--for=jsonpath={.status.disruptionsAllowed}=1")
	rollout := db.Rollout(harness.PausingAt(25, 100))
	assert.Equal(t, fmt.Sprintf(`Rollout:    %s/db
Status:     Healthy
Plan for:   the next change of the template

Step 1/4, setWeight: 25
  Moves:    db-3
  Updated:  1 of 4
  Abort:    puts back db-3

Step 2/4, pause
  Moves:    none
  Abort:    as in the step before

Step 3/4, setWeight: 100
  Moves:    db-2, db-1, db-0
  Updated:  4 of 4
  Abort:    puts back db-3, db-2, db-1, db-0

Step 4/4, pause
  Moves:    none
  Abort:    as in the step before

Finish
  Moves:    none
  Abort:    as in the step before
`, h.Namespace), ourcli.Run(h, "plan", "db"))
	checkPrediction(h, rollout, func() { db.SetImage("v2") }, 3)

	actual, restart := &removals{h: h}, planOf(h, "db", "--restart")
	actual.next()
	rollout.Restart()
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
	restarted, _ := actual.next()
	assert.Len(t, restarted, 4)
	assert.Equal(t, placesOf(restart.Steps[0].Moves), restarted)
}

func TestPlanPredictsADaemonSet(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 4)
	chosen := h.Nodes()[2]
	h.Kubectl("label", "node", chosen, "canary=yes")
	rollout := agent.Rollout(harness.PausingAt(25, 50), `resourcePlugin: {config: {canaryNodeSelector: {canary: "yes"}}}`)
	podsBefore := agent.Pods()
	first := checkPrediction(h, rollout, func() { agent.SetImage("v2") }, 3).Steps[0].Moves[0]
	assert.Equal(t, chosen, first.Node)
	assert.True(t, slices.ContainsFunc(podsBefore, func(pod corev1.Pod) bool { return pod.Name == first.Pod && pod.Spec.NodeName == chosen }), first)
}

func TestPlanPredictsTheLeaderAndItsHandover(t *testing.T) {
	h := harness.New(t)
	members := h.Database()
	db := h.StatefulSet("db", 3, harness.WithDatabase)
	members.SetLeaders("db-2")
	rollout := db.Rollout("canary: {steps: [{pause: {}}, {setWeight: 100}, {pause: {}}]}",
		harness.Application(harness.ByRole, harness.Switchover, harness.CaughtUp, harness.Drain))
	atRest := planOf(h, "db")
	assert.Contains(t, atRest.Provisional, "roles are not known yet")
	assert.True(t, atRest.Steps[1].Moves[0].Provisional)
	ourcli.RequireAll(h, ourcli.Run(h, "plan", "db"), "provisional", "waits for the checks caught-up; gets drain before it is taken")
	assert.Empty(t, members.Calls(), "the CLI calls no pod")

	db.SetImage("v2")
	rollout.WaitPausedAt(0)
	h.Eventually(func() error { return harness.Equal("provisional", planOf(h, "db").Provisional, "") })
	plan, actual := planOf(h, "db"), &removals{h: h}
	ourcli.RequireAll(h, ourcli.Run(h, "plan", "db"), "Moves:    db-1, db-0, db-2 (leader, hands over to db-0)")
	rollout.Promote()
	rollout.WaitPausedAt(2)
	_, moved := actual.next()
	assert.Equal(t, predictedUpTo(plan, -1), moved)
	assert.Equal(t, []string{plan.Steps[1].Moves[2].Successor + ":v2"}, members.Leaders())

	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
	putBack, _ := actual.next()
	abort := plan.Steps[2].Abort.Moves
	assert.Equal(t, placesOf(abort), putBack)
	assert.Equal(t, []string{abort[2].Successor + ":v1"}, members.Leaders())
}

func TestPlanPredictsTraffic(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 4, harness.Parallel)
	h.Service("main", "db")
	h.Service("trial", "db")
	h.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: db},
  spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: main, port: {number: 80}}}}]}}]}}`)
	rollout := db.Rollout(`canary: {stableService: main, canaryService: trial, trafficRouting: {nginx: {stableIngress: db}}, steps: [{setWeight: 30}, {pause: {}}]}`)
	var weight string
	plan := checkPrediction(h, rollout, func() {
		db.SetImage("v2")
		rollout.WaitPausedAt(1)
		weight = h.Kubectl("get", "ingress", "db-db-canary", "-o", `jsonpath={.metadata.annotations.nginx\.ingress\.kubernetes\.io/canary-weight}`)
		h.WaitEndpoints("trial", "db-2", "db-3")
	}, 1)
	step := plan.Steps[0]
	assert.Equal(t, weight, fmt.Sprint(*step.Traffic.Weight))
	assert.Equal(t, []forecast.Service{{Name: "main", Selects: forecast.Stable}, {Name: "trial", Selects: forecast.New}}, step.Traffic.Services)
	assert.Equal(t, []string{"db-3", "db-2"}, placesOf(step.Moves), "a router rounds up")
	assert.Zero(t, *step.Abort.Traffic.Weight)
}

func TestPlanPredictsBlueGreen(t *testing.T) {
	for _, mode := range []string{"inPlace", "sideBySide"} {
		t.Run(mode, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 3, harness.Parallel)
			h.Service("active", "db")
			rollout := db.Rollout(`blueGreen: {activeService: active, autoPromotionEnabled: false, scaleDownDelaySeconds: 5}`, "resourcePlugin: {config: {blueGreen: "+mode+"}}")
			plan, actual := planOf(h, "db"), &removals{h: h}
			t.Log(ourcli.Run(h, "plan", "db"))
			assert.Empty(t, plan.Blockers)
			db.SetImage("v2")
			rollout.WaitPhase(harness.Paused)
			assert.Len(t, h.Pods(), 3+int(plan.Steps[0].PreviewUnits))
			assert.Equal(t, forecast.Stable, plan.Steps[0].Traffic.Services[0].Selects)
			rollout.Promote()
			rollout.WaitPhase(harness.Healthy)
			_, moved := actual.next()
			assert.Len(t, moved, 3)
			assert.Equal(t, predictedUpTo(plan, -1), moved)
		})
	}
}

func TestPlanFlagsWhatWouldBlock(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(34), "resourcePlugin: {config: {onAbort: hold}}")
	h.SetPodState("db-0", kubelet.Unready)
	h.Kubectl("create", "poddisruptionbudget", "all", "--selector=app=db", "--min-available=3")
	h.Kubectl("wait", "poddisruptionbudget/all", "--for=jsonpath={.status.expectedPods}=3")
	rollout.Pause()

	plan := planOf(h, "db")
	require.Len(t, plan.Blockers, 3, plan.Blockers)
	assert.Contains(t, plan.Blockers[0].Message, "paused")
	assert.Equal(t, []string{"0 db-2", "Finish db-1", "Finish db-0"}, predictedUpTo(plan, -1), "the steps go on past the blockers")
	ourcli.RequireAll(h, ourcli.Run(h, "plan", "db"), "Abort:    stops the update, and puts no pod back")

	// Each is what the controller then says.
	rollout.Promote()
	db.SetImage("v2")
	rollout.WaitMessage(plan.Blockers[1].Message)
	h.SetPodState("db-0", kubelet.Healthy)
	rollout.WaitMessage(plan.Blockers[2].Message)
	assert.Empty(t, db.Restarts())

	rollout.Patch("spec: {resourcePlugin: {config: {typo: 1}}}")
	invalid := planOf(h, "db")
	assert.Contains(t, invalid.Blockers[0].Message, `unknown key "typo"`)
	assert.Empty(t, invalid.Steps)
	assert.True(t, invalid.AbortNow.OneWay)
}

func TestPlanOfAFileNeedsOnlyToRead(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3)
	h.Kubectl("create", "role", "reader", "--verb=get,list", "--resource=rollouts,statefulsets,controllerrevisions,pods,poddisruptionbudgets,services,analysistemplates")
	h.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
	h.Eventually(func() error { _, err := h.TryKubectl("get", "statefulset/db", "--as=reader"); return err })
	steps := "canary: {stableService: stable, steps: [{setWeight: 34}, {analysis: {templates: [{templateName: smoke}]}}, {pause: {duration: 1h}}]}"
	manifest := ourcli.ManifestOf("Rollout", "db", "resourcePlugin: {name: statefulset, "+ourcli.ReferenceTo("db")+"}\nstrategy: {"+steps+"}")
	template := ourcli.ManifestOf("AnalysisTemplate", "smoke", "metrics: [{name: smoke, provider: {}}]")
	untouched := db.StatefulSet().ResourceVersion

	plan := planOf(h, "-f", ourcli.Save(h, "\ufeff"+strings.ReplaceAll(manifest+template, "\n", "\r\n")), "--as=reader")
	assert.Equal(t, []string{"0 db-2", "Finish db-1", "Finish db-0"}, predictedUpTo(plan, -1))
	assert.Len(t, plan.Steps, 4)
	assert.Equal(t, []forecast.Blocker{{Message: `Service "stable" is neither in the file nor in the cluster`}}, plan.Blockers)
	assert.Empty(t, plan.Warnings)
	assert.Equal(t, untouched, db.StatefulSet().ResourceVersion)
	assert.Empty(t, h.Kubectl("get", "rollouts", "-o", "name"))

	h.NewRollout("web", ourcli.TwoPods("web"), "strategy: {canary: {}}")
	other := strings.ReplaceAll(manifest, "name: db", "name: other")
	for want, args := range map[string][]string{
		`"absent" not found`:                     {"absent"},
		"has no resource plugin":                 {"web"},
		`--output is "yaml"`:                     {"web", "-o", "yaml"},
		"has no Rollout with a resource plugin":  {"-f", ourcli.Save(h, template)},
		"has the Rollouts db, other: name one":   {"-f", ourcli.Save(h, manifest+other)},
		`StatefulSet "other" was not found`:      {"-f", ourcli.Save(h, manifest+other), "other"},
		`unknown field "spec.strategy.canery"`:   {"-f", ourcli.Save(h, strings.Replace(manifest, "canary", "canery", 1))},
		"the Rollout is invalid":                 {"-f", ourcli.Save(h, strings.Replace(manifest, "34", "134", 1))},
		`"zone-z" is not among the Rollout's wo`: {"-f", ourcli.Save(h, manifest), "--member=zone-z"},
	} {
		assert.Contains(t, ourcli.Fail(h, append([]string{"plan"}, args...)...), want)
	}
}
