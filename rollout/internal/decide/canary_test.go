package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
)

const (
	withRouter = "stableService: stable, canaryService: canary, trafficRouting: {nginx: {stableIngress: web}}"
	analysis   = "{templates: [{templateName: check}]}"
)

func canary(fields string) string { return "strategy: {canary: {" + fields + "}}" }

func TestAWeightMovesItsShareOfUnits(t *testing.T) {
	for _, c := range []struct{ replicas, weight, plain, routed int }{
		{10, 20, 2, 2}, {10, 25, 2, 3}, {10, 99, 9, 9}, {10, 0, 0, 0}, {3, 10, 1, 1}, {3, 66, 1, 2}, {3, 67, 2, 2}, {1, 10, 1, 1}, {5, 100, 5, 5},
	} {
		for routing, want := range map[string]int{"": c.plain, ", " + withRouter: c.routed} {
			w := newWorld(t, c.replicas, canary(fmt.Sprintf("steps: [{setWeight: %d}, {pause: {}}]%s", c.weight, routing)))
			for _, do := range []action{deploy("v2"), wait(settleDelay)} {
				do(w)
				w.settle()
			}
			assert.Equal(t, want, strings.Count(w.revisions(), "v2"), "%+v%s", c, routing)
			assert.Equal(t, v1alpha1.RolloutPhasePaused, w.status().Phase, "%+v%s", c, routing)
		}
	}
}

func TestCanary(t *testing.T) {
	const (
		healthy, paused       = v1alpha1.RolloutPhaseHealthy, v1alpha1.RolloutPhasePaused
		progressing, degraded = v1alpha1.RolloutPhaseProgressing, v1alpha1.RolloutPhaseDegraded
	)
	var (
		half      = canary("steps: [{setWeight: 50}, {pause: {}}]")
		full      = canary("steps: [{setWeight: 100}, {pause: {}}]")
		timed     = canary("steps: [{setWeight: 50}, {pause: {duration: 1m}}]")
		analysed  = canary("steps: [{setWeight: 50}, {analysis: " + analysis + "}]")
		watched   = canary("analysis: " + analysis + ", steps: [{setWeight: 50}, {pause: {}}]")
		routed    = canary("steps: [{setWeight: 100}, {pause: {}}], " + withRouter)
		window    = "rollbackWindow: {revisions: 2}\n" + half
		deadline  = "progressDeadlineSeconds: 60\n" + half
		automatic = "strategy: {blueGreen: {activeService: active, scaleDownDelaySeconds: 0}}"
		manual    = "strategy: {blueGreen: {activeService: active, autoPromotionEnabled: false}}"
		v2        = deploy("v2")
	)
	for name, c := range map[string]struct {
		spec    string
		actions []action
		units   string
		phase   v1alpha1.RolloutPhase
		step    int32
		// Where they are set, these are an event that must have been sent, and a part of the message.
		event, message string
	}{
		"adoption moves nothing":           {spec: half, units: "v1 v1 v1 v1", phase: healthy, step: 2},
		"no steps":                         {spec: canary(""), actions: []action{v2}, units: "v2 v2 v2 v2", phase: healthy, event: "RolloutCompleted"},
		"a pause holds":                    {spec: half, actions: []action{v2, wait(time.Hour)}, units: "v1 v1 v2 v2", phase: paused, step: 1, event: "RolloutPaused"},
		"promote":                          {spec: half, actions: []action{v2, promote}, units: "v2 v2 v2 v2", phase: healthy, step: 2, event: "RolloutCompleted"},
		"a timed pause, a second early":    {spec: timed, actions: []action{v2, wait(59 * time.Second)}, units: "v1 v1 v2 v2", phase: paused, step: 1},
		"a timed pause ends":               {spec: timed, actions: []action{v2, wait(time.Minute)}, units: "v2 v2 v2 v2", phase: healthy, step: 2},
		"one promote ends one pause":       {spec: canary("steps: [{pause: {}}, {pause: {}}]"), actions: []action{v2, promote}, units: "v1 v1 v1 v1", phase: paused, step: 1},
		"spec.paused":                      {spec: half, actions: []action{setPaused(true), v2}, units: "v1 v1 v1 v1", phase: paused, message: "manually paused"},
		"abort":                            {spec: half, actions: []action{v2, abort}, units: "v1 v1 v1 v1", phase: degraded, event: "RolloutAborted"},
		"abort at 100%":                    {spec: full, actions: []action{v2, abort}, units: "v1 v1 v1 v1", phase: degraded},
		"abort overrides spec.paused":      {spec: half, actions: []action{v2, setPaused(true), abort}, units: "v1 v1 v1 v1", phase: degraded},
		"abort at rest is dropped":         {spec: half, actions: []action{abort}, units: "v1 v1 v1 v1", phase: healthy, step: 2},
		"retry starts over":                {spec: half, actions: []action{v2, abort, retry}, units: "v1 v1 v2 v2", phase: paused, step: 1},
		"a fix ends an abort":              {spec: half, actions: []action{v2, abort, deploy("v3")}, units: "v1 v1 v3 v3", phase: paused, step: 1},
		"a second change starts over":      {spec: half, actions: []action{v2, deploy("v3")}, units: "v1 v1 v3 v3", phase: paused, step: 1},
		"a revert skips the steps":         {spec: half, actions: []action{v2, deploy("v1")}, units: "v1 v1 v1 v1", phase: healthy, step: 2, event: "SkipSteps"},
		"full promotion":                   {spec: analysed, actions: []action{v2, promoteFull}, units: "v2 v2 v2 v2", phase: healthy, step: 2},
		"counts follow scaling in a pause": {spec: half, actions: []action{v2, scale(6)}, units: "v1 v1 v1 v2 v2 v2", phase: paused, step: 1},
		"setCanaryScale":                   {spec: canary("steps: [{setCanaryScale: {replicas: 3}}, {pause: {}}]"), actions: []action{v2}, units: "v1 v2 v2 v2", phase: paused, step: 1},
		"a step that moves nothing":        {spec: canary("steps: [{setWeight: 25}, {setWeight: 30}, {pause: {}}]"), actions: []action{v2}, units: "v1 v1 v1 v2", phase: paused, step: 2, event: "StepMovesNothing"},

		"inside the rollback window": {spec: window, actions: []action{v2, promote, deploy("v1")}, units: "v1 v1 v1 v1", phase: healthy, step: 2},
		"an aborted revision is not in the rollback window": {spec: window, actions: []action{v2, abort, deploy("v3"), promote, v2},
			units: "v3 v3 v2 v2", phase: paused, step: 1},

		"a broken revision stops at one unit": {spec: deadline, actions: []action{deploy(broken), wait(59 * time.Second)}, units: "v1 v1 v1 broken", phase: progressing},
		"the deadline passes":                 {spec: deadline, actions: []action{deploy(broken), wait(time.Minute)}, units: "v1 v1 v1 broken", phase: degraded, message: "ProgressDeadlineExceeded"},
		"the deadline aborts":                 {spec: "progressDeadlineAbort: true\n" + deadline, actions: []action{deploy(broken), wait(time.Minute)}, units: "v1 v1 v1 v1", phase: degraded, event: "RolloutAborted"},
		"an analysis has no deadline":         {spec: analysed, actions: []action{v2, wait(time.Hour)}, units: "v1 v1 v2 v2", phase: progressing, step: 1, message: "AnalysisRun"},

		"an analysis passes":          {spec: analysed, actions: []action{v2, endRuns(v1alpha1.AnalysisPhaseSuccessful)}, units: "v2 v2 v2 v2", phase: healthy, step: 2, event: "AnalysisRunSuccessful"},
		"an analysis fails":           {spec: analysed, actions: []action{v2, endRuns(v1alpha1.AnalysisPhaseFailed)}, units: "v1 v1 v1 v1", phase: degraded, event: "AnalysisRunFailed"},
		"an analysis is inconclusive": {spec: analysed, actions: []action{v2, endRuns(v1alpha1.AnalysisPhaseInconclusive)}, units: "v1 v1 v2 v2", phase: paused, step: 1, message: "Inconclusive"},
		"a background analysis errs":  {spec: watched, actions: []action{v2, endRuns(v1alpha1.AnalysisPhaseError)}, units: "v1 v1 v1 v1", phase: degraded, event: "AnalysisRunError"},
		"no analysis passes with no unit": {spec: analysed, actions: []action{v2, scale(0), endRuns(v1alpha1.AnalysisPhaseSuccessful)},
			phase: progressing, step: 1, message: "scaled up"},

		"an invalid Rollout starts no update":   {spec: half, actions: []action{setInvalid("typo"), v2}, units: "v1 v1 v1 v1", phase: degraded, message: "typo"},
		"an invalid Rollout ends no pause":      {spec: timed, actions: []action{v2, setInvalid("typo"), wait(time.Hour)}, units: "v1 v1 v2 v2", phase: degraded, step: 1},
		"a promote is kept until it is valid":   {spec: half, actions: []action{v2, setInvalid("typo"), promote, setInvalid("")}, units: "v2 v2 v2 v2", phase: healthy, step: 2},
		"an invalid Rollout is aborted":         {spec: half, actions: []action{v2, setInvalid("typo"), abort}, units: "v1 v1 v1 v1", phase: degraded, event: "RolloutAborted", message: "typo"},
		"an invalid Rollout is reverted":        {spec: half, actions: []action{v2, setInvalid("typo"), deploy("v1")}, units: "v1 v1 v1 v1", phase: degraded},
		"an analysis aborts an invalid Rollout": {spec: analysed, actions: []action{v2, setInvalid("typo"), endRuns(v1alpha1.AnalysisPhaseFailed)}, units: "v1 v1 v1 v1", phase: degraded},
		"an abort needs no report":              {spec: half, actions: []action{v2, setSilent(true), abort}, units: "v1 v1 v1 v1", phase: degraded, message: "no report"},
		"the deadline runs without a report":    {spec: deadline, actions: []action{deploy(broken), setSilent(true), wait(time.Minute)}, units: "v1 v1 v1 broken", phase: degraded, message: "ProgressDeadlineExceeded"},

		"an abort binds to the template it finds": {spec: half, actions: []action{together(v2, abort)}, units: "v1 v1 v1 v1", phase: degraded, event: "RolloutAborted"},
		"it waits to learn which that is":         {spec: half, actions: []action{setSilent(true), together(v2, abort), setSilent(false)}, units: "v1 v1 v1 v1", phase: degraded},
		"it binds to a second change":             {spec: half, actions: []action{v2, together(deploy("v3"), abort)}, units: "v1 v1 v1 v1", phase: degraded},
		"a revert ends it":                        {spec: half, actions: []action{v2, abort, deploy("v1"), v2}, units: "v1 v1 v2 v2", phase: paused, step: 1},
		"an edit does not end it":                 {spec: half, actions: []action{v2, abort, edit(full)}, units: "v1 v1 v1 v1", phase: degraded},
		"nor does a re-created workload":          {spec: half, actions: []action{v2, abort, recreateWorkload}, units: "v1 v1 v1 v1", phase: degraded},
		"nor the loss of the status":              {spec: half, actions: []action{v2, abort, loseStatus}, units: "v1 v1 v1 v1", phase: degraded},
		"a lost status promotes nothing":          {spec: full, actions: []action{v2, loseStatus}, units: "v2 v2 v2 v2", phase: paused, step: 1},
		"it can still be aborted":                 {spec: full, actions: []action{v2, loseStatus, abort}, units: "v1 v1 v1 v1", phase: degraded},

		"an invalid Rollout resumes and is aborted": {spec: half, actions: []action{v2, together(loseStatus, setInvalid("typo")), abort}, units: "v1 v1 v1 v1", phase: degraded},
		"it stays aborted once corrected":           {spec: half, actions: []action{v2, together(loseStatus, setInvalid("typo")), abort, setInvalid("")}, units: "v1 v1 v1 v1", phase: degraded},
		"the user's pause outlives the Rollout":     {spec: timed, actions: []action{v2, setPaused(true), together(loseStatus, setPaused(false)), wait(time.Hour)}, units: "v1 v1 v2 v2", phase: paused, step: 1},
		"scaling to one approves nothing":           {spec: half, actions: []action{v2, scale(1)}, units: "v1", phase: paused, step: 1},
		"a promote then does":                       {spec: half, actions: []action{v2, scale(1), promote}, units: "v2", phase: healthy, step: 2},

		"blue-green made a canary is no promote": {spec: manual, actions: []action{v2, edit(canary(""))}, units: "v1 v1 v2 v2", phase: paused, message: "StepsEdited"},
		"nor is making it automatic":             {spec: manual, actions: []action{v2, edit(automatic), wait(time.Hour)}, units: "v1 v1 v2 v2", phase: paused},
		"one promote is enough then":             {spec: manual, actions: []action{v2, edit(automatic), promote, wait(settleDelay)}, units: "v2 v2 v2 v2", phase: healthy},
		"a later step is added":                  {spec: half, actions: []action{v2, edit(canary("steps: [{setWeight: 50}, {pause: {}}, {setWeight: 75}]"))}, units: "v1 v1 v2 v2", phase: paused, step: 1},
		"a higher weight is no promote":          {spec: half, actions: []action{v2, edit(full)}, units: "v1 v1 v2 v2", phase: paused, message: "StepsEdited"},
		"nor is the removal of every step":       {spec: half, actions: []action{v2, edit(canary(""))}, units: "v1 v1 v2 v2", phase: paused, message: "StepsEdited"},
		"a lower weight takes none back":         {spec: full, actions: []action{v2, edit(half), promote}, units: "v2 v2 v2 v2", phase: paused, step: 1},
		"nor does it with a router":              {spec: routed, actions: []action{v2, wait(settleDelay), edit(canary("steps: [{setWeight: 20}, {pause: {}}], " + withRouter)), promote}, units: "v2 v2 v2 v2", phase: paused, step: 1},
		"an edit skips no analysis":              {spec: timed, actions: []action{v2, edit(canary("steps: [{setWeight: 25}, {analysis: " + analysis + "}]"))}, units: "v1 v1 v2 v2", phase: progressing, step: 1, message: "AnalysisRun"},
		"new steps with a new template":          {spec: full, actions: []action{v2, together(deploy("v3"), edit(half))}, units: "v1 v1 v3 v3", phase: paused, step: 1},

		"the last stable unit waits for the traffic to settle": {spec: routed, actions: []action{v2}, units: "v1 v2 v2 v2", phase: progressing},
		"the last stable unit goes then":                       {spec: routed, actions: []action{v2, wait(settleDelay)}, units: "v2 v2 v2 v2", phase: paused, step: 1},
		"an abort keeps the last new unit until then":          {spec: routed, actions: []action{v2, wait(settleDelay), abort}, units: "v2 v1 v1 v1", phase: degraded},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 4, c.spec)
			for _, do := range c.actions {
				do(w)
				w.settle()
			}
			assert.Equal(t, c.units, w.revisions())
			assert.Equal(t, c.phase, w.status().Phase, w.status().Message)
			assert.Equal(t, c.step, w.stepOf(w.rollout))
			if c.event != "" {
				assert.Contains(t, w.reasons, c.event)
			}
			if c.message != "" {
				assert.Contains(t, w.status().Message, c.message)
			}
		})
	}
}
