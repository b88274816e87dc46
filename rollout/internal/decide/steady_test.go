package decide_test

import (
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
)

// crash restarts the last unit, which is the first to be updated.
func crash(w *world) {
	last := &w.units[len(w.units)-1]
	last.ready, last.restarts = false, last.restarts+1
}

func steady(w *world) { w.units[len(w.units)-1].restarts = 0 }

func TestAnUnsteadyUnit(t *testing.T) {
	const (
		healthy, paused       = v1alpha1.RolloutPhaseHealthy, v1alpha1.RolloutPhasePaused
		progressing, degraded = v1alpha1.RolloutPhaseProgressing, v1alpha1.RolloutPhaseDegraded
		deadline, aborts      = "progressDeadlineSeconds: 20\n", "progressDeadlineSeconds: 20\nprogressDeadlineAbort: true\n"
	)
	var (
		timed     = canary("steps: [{setWeight: 50}, {pause: {duration: 1m}}]")
		manual    = canary("steps: [{setWeight: 50}, {pause: {}}]")
		analysed  = canary("steps: [{setWeight: 50}, {analysis: " + analysis + "}]")
		preview   = "strategy: {blueGreen: {activeService: active, autoPromotionSeconds: 60}}"
		switched  = "strategy: {blueGreen: {activeService: active, scaleDownDelaySeconds: 60}}"
		minute    = wait(time.Minute)
		tenSecond = wait(10 * time.Second)
	)
	for name, c := range map[string]struct {
		spec    string
		actions []action
		units   string
		phase   v1alpha1.RolloutPhase
		message string
	}{
		"keeps a timed pause from ending":     {timed, []action{crash, minute}, "v1 v2", paused, "db-1 has crashed (1 restart)"},
		"lets it end once it is steady":       {timed, []action{crash, minute, steady}, "v2 v2", healthy, ""},
		"keeps an analysis from counting":     {analysed, []action{crash, endRuns(v1alpha1.AnalysisPhaseSuccessful)}, "v1 v2", progressing, "db-1"},
		"does not hide a failed analysis":     {analysed, []action{crash, endRuns(v1alpha1.AnalysisPhaseFailed)}, "v1 v1", degraded, "Failed"},
		"delays a promote":                    {manual, []action{crash, promote}, "v1 v2", progressing, "db-1"},
		"does not lose the promote":           {manual, []action{crash, promote, minute, steady}, "v2 v2", healthy, ""},
		"delays a full promotion":             {manual, []action{crash, promoteFull}, "v1 v2", progressing, "db-1"},
		"keeps a preview from being promoted": {preview, []action{crash, minute}, "v1 v2", paused, "db-1"},
		"keeps the old side after the switch": {switched, []action{crash, minute}, "v1 v2", progressing, "db-1"},
		"does not slow an abort":              {timed, []action{crash, abort}, "v1 v1", degraded, "RolloutAborted"},
		"does not slow a revert":              {timed, []action{crash, deploy("v1")}, "v1 v1", healthy, ""},
		"does not slow another template":      {timed, []action{crash, deploy("v3"), minute}, "v3 v3", healthy, ""},

		"that crashed once outlasts the deadline":   {aborts + timed, []action{crash, minute, minute, steady}, "v2 v2", healthy, ""},
		"that recovered starts the clock again":     {aborts + switched, []action{crash, tenSecond, tenSecond, tenSecond, steady}, "v1 v2", progressing, "scaleDownDelaySeconds"},
		"that flaps is within the deadline so far":  {deadline + timed, []action{crash, tenSecond, crash}, "v1 v2", paused, "(2 restarts)"},
		"that flaps runs out the deadline on time":  {deadline + timed, []action{crash, tenSecond, crash, tenSecond}, "v1 v2", degraded, "ProgressDeadlineExceeded"},
		"that flaps aborts in a timed pause":        {aborts + timed, []action{crash, tenSecond, crash, tenSecond}, "v1 v1", degraded, "db-1 has crashed (2 restarts)"},
		"that flaps aborts during an analysis":      {aborts + analysed, []action{crash, tenSecond, crash, tenSecond}, "v1 v1", degraded, "timed out"},
		"that flaps aborts a preview":               {aborts + preview, []action{crash, tenSecond, crash, tenSecond}, "v1 v1", degraded, "timed out"},
		"that flaps leaves an open pause to a user": {aborts + manual, []action{crash, crash, minute}, "v1 v2", paused, "db-1 has crashed (2 restarts)"},
		"that settles after the deadline goes on":   {deadline + timed, []action{crash, crash, minute, steady}, "v2 v2", healthy, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2, c.spec)
			for _, do := range append([]action{deploy("v2")}, c.actions...) {
				do(w)
				w.settle()
			}
			assert.Equal(t, c.units, w.revisions())
			assert.Equal(t, c.phase, w.status().Phase, w.status().Message)
			assert.Contains(t, w.status().Message, c.message)
		})
	}
}

func TestAStepThatWaitedForARecoveryHasItsWholeDeadlineAgain(t *testing.T) {
	w := newWorld(t, 3, "progressDeadlineSeconds: 20\nprogressDeadlineAbort: true\n"+canary(""))
	deploy("v2")(w)
	for w.report().Group("v2").Available == 0 {
		w.pass()
		w.startUnits()
	}
	w.pass()
	for _, do := range []action{crash, wait(time.Minute), steady} {
		do(w)
		w.settle()
	}
	assert.Equal(t, "v2 v2 v2", w.revisions(), w.status().Message)
}
