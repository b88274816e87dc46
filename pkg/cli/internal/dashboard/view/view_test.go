package view

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func withImage(image string) []corev1.PodTemplateSpec {
	return []corev1.PodTemplateSpec{{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}}
}

// updating is on its way from revision 2 to 3, with these further fields in its status.
func updating(t *testing.T, status string) Facts {
	t.Helper()
	rollout := decoded[*v1alpha1.Rollout](t, `{metadata: {name: db, namespace: data},
		spec: {strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {analysis: {templates: [{templateName: errors}]}}, {pause: {duration: 10m}}]}}},
		status: {stableRS: b, currentPodHash: c, updatedReplicas: 1, `+status+`}}`)
	return Facts{Rollout: &api.Rollout{Rollout: rollout}, IsPlugin: true, Phase: rollout.Status.Phase, Message: rollout.Status.Message, Desired: 4,
		Members: []Member{{Name: "db", Templates: withImage("app:v3"), Revisions: []RevisionFacts{
			{Number: 3, Side: New, Templates: withImage("app:v3")}, {Number: 2, Side: Stable, Templates: withImage("app:v2")}, {Number: 1, Side: Old},
		}}}}
}

const (
	atApproval = `phase: Paused, currentStepIndex: 1, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T00:00:00Z"}]`
	atAnalysis = `phase: Progressing, currentStepIndex: 2, message: more replicas need to be updated`
)

func TestSituation(t *testing.T) {
	for _, c := range []struct {
		status, sentence string
		needsPerson      bool
	}{
		{atApproval, "Waiting for your approval, with 1 of 4 pods updated: promote to go on", true},
		{atApproval + ", message: CanaryPauseStep (waiting for check lag on pod db-1)", "(waiting for check lag on pod db-1): promote", true},
		{strings.Replace(atApproval, "Index: 1", "Index: 3", 1), "Waiting out a timed pause", false},
		{strings.Replace(atApproval, "CanaryPauseStep", "StepsEdited", 1), "interrupted (StepsEdited): promote", true},
		{strings.Replace(atApproval, "CanaryPauseStep", "InconclusiveAnalysisRun", 1), "inconclusive: promote", true},
		{atAnalysis, "Waiting for step 3, analysis errors, to end: nothing is needed", false},
		{"phase: Progressing, message: waiting for PodDisruptionBudget db", "Waiting for PodDisruptionBudget db: repair the pods", false},
		{"phase: Progressing, message: cannot evict pod db-1", "correct the budget or webhook", true},
		{"phase: Progressing, message: 'pod db-1 is kept, because node n1 cannot pull app:v3'", "set an image that can be pulled", true},
		{"phase: Progressing, message: 'waiting for member a, which has 2 of 3 available'", "repair that member's pods", false},
		{"phase: Progressing, message: waiting for pod db-3 to become ready (ImagePullBackOff)", "(ImagePullBackOff): repair that pod", true},
		{"phase: Degraded, message: 'ProgressDeadlineExceeded: late (waiting for pod db-3)'", "progress deadline (waiting for pod db-3): repair", true},
		{"phase: Degraded, abort: true, message: 'RolloutAborted (waiting for pod db-3)'", "aborted, with 1 pod still on it (waiting for pod db-3): undo", true},
		{"phase: Degraded, conditions: [{type: InvalidSpec, message: no such Service.}]", "No such Service: correct it", true},
	} {
		situation := updating(t, c.status).situation()
		assert.Contains(t, situation.Waiting+": "+situation.Advice, c.sentence)
		assert.Equal(t, c.needsPerson, situation.NeedsPerson, c.status)
	}
	timed := updating(t, strings.Replace(atApproval, "Index: 1", "Index: 3", 1))
	assert.Equal(t, "2026-01-01T00:10:00Z", timed.situation().Until.UTC().Format(time.RFC3339))
}

func TestAFailingStablePodNeedsAPerson(t *testing.T) {
	facts := updating(t, "phase: Progressing, message: waiting for pod db-0 to become ready")
	facts.Pods = []PodFacts{{Side: Stable, Pod: decoded[*corev1.Pod](t,
		`{metadata: {name: db-0}, status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}}`)}}
	assert.Equal(t, Situation{State: Progressing, Waiting: "Waiting for pod db-0 to become ready (CrashLoopBackOff)", Advice: "repair pod db-0", NeedsPerson: true},
		facts.situation())
}

func TestARevisionThatOneMemberHasLostCannotBeRestored(t *testing.T) {
	facts := updating(t, atApproval)
	facts.Members = append(facts.Members, Member{Name: "other", Templates: withImage("app:v3"), Revisions: []RevisionFacts{
		{Number: 3, Side: New, Templates: withImage("app:v3")}, {Number: 2, Side: Stable},
	}})
	assert.Equal(t, "No earlier revision is kept.", facts.refusalOf(Undo))
	assert.Contains(t, facts.gaps().Changes, "The stable template of other is not known")
}

func TestSteps(t *testing.T) {
	assert.Equal(t, []Step{
		{"Update 25%", "of the pods", Passed}, {"Pause", "until you promote", Passed}, {"Analysis", "errors", Running},
		{"Pause", "for 10m", Pending}, {"Finish", "every pod is updated", Pending},
	}, updating(t, atAnalysis).steps())
	assert.Equal(t, Running, updating(t, "phase: Progressing, currentStepIndex: 99").steps()[4].Mark)
}

func TestTrafficIsTheRoutersWeight(t *testing.T) {
	facts := updating(t, atApproval+", canary: {weights: {canary: {weight: 25}, verified: false}}")
	facts.Rollout.Spec.Strategy.Canary.TrafficRouting = &v1alpha1.RolloutTrafficRouting{MaxTrafficWeight: new(int32(1000))}
	assert.InDelta(t, 2.5, facts.traffic().Percent, 0)
	assert.Contains(t, facts.traffic().Explanation, "has not confirmed")
}

func TestPromoteSaysWhenItSkipsAStep(t *testing.T) {
	assert.Contains(t, updating(t, atApproval).effectOfPromote(), "Ends the pause. It goes on until every pod is updated")
	facts := updating(t, atAnalysis)
	assert.Contains(t, facts.effectOfPromote(), "Skips what is left of step 3 (Analysis)")
	facts.Rollout.Spec.Paused = true
	assert.Contains(t, facts.effectOfPromote(), "Resumes the update, and skips what is left of step 3")
}

func TestAccept(t *testing.T) {
	facts := updating(t, atApproval)
	for want, request := range map[string]Request{
		"no action":                {Action: "release"},
		"No update is aborted":     {Action: Retry},
		"no container named":       {Action: SetImage, Container: "*", Image: "app:v4"},
		"not the name of an image": {Action: SetImage, Container: "app", Image: "a=b"},
		"has that image already":   {Action: SetImage, Container: "app", Image: "app:v3"},
		"revision 3":               {Action: Undo, Revision: 3},
		"revision 1":               {Action: Undo, Revision: 1},
	} {
		_, err := facts.Accept(request)
		assert.ErrorContains(t, err, want)
	}
	undo, err := facts.Accept(Request{Action: Undo})
	require.NoError(t, err)
	assert.Equal(t, []string{"undo", "db", "--to-revision=2"}, undo.Arguments("db"))
}

func TestPosition(t *testing.T) {
	shown := updating(t, atApproval).Position()
	assert.Equal(t, shown, updating(t, atApproval+", readyReplicas: 3, message: other words").Position())
	for name, change := range map[string]func(*Facts){
		"created again":                       func(f *Facts) { f.Rollout.UID = "other" },
		"edited":                              func(f *Facts) { f.Rollout.Generation++ },
		"another step":                        func(f *Facts) { *f.Rollout.Status.CurrentStepIndex++ },
		"the same pause after a retry":        func(f *Facts) { f.Rollout.Status.PauseConditions[0].StartTime.Time = time.Now() },
		"aborted":                             func(f *Facts) { f.Rollout.Status.Abort = true },
		"another revision":                    func(f *Facts) { f.Rollout.Status.CurrentPodHash = "d" },
		"a template that is not yet observed": func(f *Facts) { f.Members[0].Templates = withImage("app:v4") },
	} {
		facts := updating(t, atApproval)
		change(&facts)
		assert.NotEqual(t, shown, facts.Position(), name)
	}
}

func TestDifferenceShowsThatAPasswordChangedButNotWhatItIs(t *testing.T) {
	templates := func(password string) []corev1.PodTemplateSpec {
		return decoded[[]corev1.PodTemplateSpec](t, strings.ReplaceAll(`[{spec: {containers: [{name: app, args: ["--db-password=PW", "--requirepass", "PW", "--verbose"],
			env: [{name: API_TOKEN, value: "PW\nPW"}, {name: DSN, value: "postgres://me:PW@db/x?key=PW"}]}]}}]`, "PW", password))
	}
	before := templates("hunter1")
	shown := strings.Join(difference(before, templates("hunter2")), "\n")
	assert.NotContains(t, shown, "hunter")
	assert.Equal(t, 4, strings.Count(shown, "\n+"), shown)
	assert.Contains(t, shown, "--verbose")
	assert.Equal(t, templates("hunter1"), before, "a watch's own object was changed")
	assert.Nil(t, difference(before, templates("hunter1")))
}

func TestMeasurementsThatAreNoNumber(t *testing.T) {
	run := decoded[*v1alpha1.AnalysisRun](t, `{status: {metricResults: [{name: m, measurements: [{value: "[0.5]"}, {value: "[NaN]"}, {value: "+Inf"}, {value: "[1,2]"}, {message: refused}]}]}}`)
	metric := metricOf(run, v1alpha1.Metric{Name: "m", FailureCondition: "result[0] >= 0.95"})
	assert.Equal(t, new(0.95), metric.Limit)
	var values []*float64
	for _, measurement := range metric.Measurements {
		values = append(values, measurement.Value)
	}
	assert.Equal(t, []*float64{new(0.5), nil, nil, nil, nil}, values)
	_, err := json.Marshal(metric)
	assert.NoError(t, err)
}

func TestDifferenceHidesPasswordsWithinText(t *testing.T) {
	for text, want := range map[string]string{
		`PGPASSWORD=LEAK psql`:                     `PGPASSWORD=(hidden) psql`,
		`export API_KEY='a LEAK' && run`:           `API_KEY=(hidden) && run`,
		`run --password "a LEAK" -v`:               `--password (hidden) -v`,
		"user: me\npassword: a LEAK\nport: 1":      `port: 1`,
		`{"auth": {"password": "a LEAK"}, "n": 1}`: `"password": (hidden)}, "n": 1`,
		`{\"token\":\"a LEAK\"}`:                   `(hidden)}`,
		`{"name":"DB_PASS","value":"LEAK"}`:        `"value":(hidden)`,
		`Authorization: Bearer LEAK`:               `Authorization: (hidden)`,
	} {
		after := withImage("auth:v2")
		after[0].Annotations = map[string]string{"note": text, "example.com/token": "LEAK"}
		container := &after[0].Spec.Containers[0]
		container.Command, container.Env = []string{"sh", "-c", text}, []corev1.EnvVar{{Name: "OPTIONS", Value: text}}
		container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{text}}}}
		shown := strings.Join(difference(withImage("auth:v1"), after), "\n")
		assert.NotContains(t, shown, "LEAK")
		assert.Contains(t, shown, "image: auth:v2")
		assert.Contains(t, digest.ReplaceAllString(digestAssignments(text), hidden), want)
	}
}

func TestControlCharactersAreShownEscaped(t *testing.T) {
	assert.Contains(t, strings.Join(difference(withImage("a"), withImage("é\u202eb\u2066")), "\n"), `é\u202eb\u2066`)
	assert.Equal(t, "One\n"+`\x1b\u202e.`, Sentence("one\n\x1b\u202e"))
}

func TestTheSentenceKeepsNamesAndHasOneRemedy(t *testing.T) {
	for status, want := range map[string]string{
		`message: "b: waiting for pod b-0 to shut down"`:                                     "b: waiting for pod b-0 to shut down: if this lasts, look at its node and its finalizers",
		`message: "cannot evict pod db-1: budget all allows none. Change that, or set x: y"`: "Cannot evict pod db-1: budget all allows none: change that, or set x: y",
		`conditions: [{type: InvalidSpec, message: "member b: not found: create it"}]`:       "Member b: not found: create it",
	} {
		situation := updating(t, "phase: Progressing, "+status).situation()
		assert.Equal(t, want, situation.Waiting+": "+situation.Advice)
	}
	facts := updating(t, `phase: Progressing, message: "agent-k4 has crashed (2 restarts): waiting for pod agent-k4 to become ready on node n"`)
	facts.Pods = []PodFacts{{Side: New, Pod: decoded[*corev1.Pod](t,
		`{metadata: {name: agent-k4}, status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}}`)}}
	assert.Equal(t, "agent-k4 has crashed (2 restarts): waiting for it to become ready on node n", facts.situation().Waiting)
}

func TestAPausedRolloutCanBeAbortedOnlyDuringAnUpdate(t *testing.T) {
	facts := updating(t, "phase: Paused")
	facts.Rollout.Spec.Paused = true
	assert.Empty(t, facts.refusalOf(Abort))
	facts.Rollout.Status.StableRS = "c"
	assert.Equal(t, "No update is under way.", facts.refusalOf(Abort))
	facts.Phase = v1alpha1.RolloutPhaseProgressing
	assert.Empty(t, facts.refusalOf(Abort), "the controller may not have seen a new template yet")
}

func TestUndoWarnsOfARevisionThatWasNeverStable(t *testing.T) {
	facts := updating(t, atApproval)
	facts.Rollout.PluginStatus.Revisions = []pluginapi.Revision{{Number: 1, Hash: "a"}, {Number: 2, Hash: "b", WasStable: true}}
	assert.Empty(t, facts.Preview(Request{Action: Undo, Revision: 2}, nil).Cautions)
	assert.Contains(t, strings.Join(facts.Preview(Request{Action: Undo, Revision: 1}, nil).Cautions, " "), "was aborted")
}
