package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomSpec(random *rand.Rand) string {
	if random.IntN(5) == 0 {
		return "strategy: {blueGreen: {activeService: active" + pick(random, "", ", previewService: preview") +
			pick(random, "", ", autoPromotionEnabled: false") + pick(random, "", ", postPromotionAnalysis: "+analysis) + "}}"
	}
	var steps []string
	for range random.IntN(4) {
		steps = append(steps, fmt.Sprintf("{setWeight: %d}", pick(random, 1, 20, 50, 75, 99, 100)))
		steps = append(steps, pick(random, nil, []string{"{pause: {}}"}, []string{"{pause: {duration: 5}}"}, []string{"{analysis: " + analysis + "}"})...)
	}
	return canary("steps: [" + strings.Join(steps, ", ") + "]" + pick(random, "", ", stableService: stable, canaryService: canary", ", "+withRouter))
}

func randomAction(random *rand.Rand) action {
	start := func(w *world) { w.startUnits() }
	loseUnit := func(w *world) { w.units[random.IntN(len(w.units))].ready = false }
	return pick(random, start, start, start, start, start, promote, promote, wait(7*time.Second), wait(7*time.Second),
		deploy(pick(random, "v1", "v2", "v3", broken)), abort, retry, promoteFull, setPaused(true), loseUnit, pick(random, crash, steady), scale(2+random.IntN(6)),
		pick(random, recreateWorkload, edit(randomSpec(random))),
		pick(random, setInvalid("typo"), setSilent(true), setInvalid(""), setSilent(false), setInvalid(""), setSilent(false)),
		endRuns(pick(random, v1alpha1.AnalysisPhaseSuccessful, v1alpha1.AnalysisPhaseFailed, v1alpha1.AnalysisPhaseInconclusive)))
}

// checkDecision asserts what must hold of any decision.
func checkDecision(t *testing.T, in pass.Snapshot, decision pass.Plan, next *api.Rollout) {
	before, after, goal, workload := in.Rollout.Status, next.Status, decision.Goal, in.Workload
	checkRoute(t, workload, decision)
	if before.Abort && !before.PromoteFull && decision.Updating() && before.CurrentPodHash == after.CurrentPodHash {
		require.True(t, after.Abort, "an abort ended without a retry, a promote or another template")
	}
	if !in.Sound() {
		require.Equal(t, before.StableRS, after.StableRS, "promoted while something was wrong")
		require.Empty(t, decision.StartRuns)
		require.True(t, goal != nil || !decision.RollingBack(), "an abort does not reach the plugin")
		require.True(t, goal == nil || goal.Paused || !decision.Advancing(), "units move forward while something is wrong")
		return
	}
	require.True(t, goal.Fits(workload) && goal.NewUnits >= 0 && goal.StableUnits >= 0, "the goal does not add up: %+v", goal)
	if after.Abort {
		require.Zero(t, goal.NewUnits, "an abort wants units on the new revision")
		require.False(t, goal.Paused, "an abort is paused")
	}
	if before.StableRS != "" && after.StableRS != before.StableRS {
		require.Equal(t, workload.Total, workload.Group(after.StableRS).Available, "promoted before every unit was available")
	}
	if sameUpdate := before.CurrentPodHash == after.CurrentPodHash; sameUpdate && len(workload.Group(after.CurrentPodHash).Unsteady) > 0 && !after.PromoteFull {
		require.LessOrEqual(t, ptr.Deref(after.CurrentStepIndex, 0), ptr.Deref(before.CurrentStepIndex, 0), "a step ended with an unsteady unit")
	}
	if after.Phase == v1alpha1.RolloutPhaseHealthy {
		require.Equal(t, workload.Total, workload.Group(workload.Revision).Available, "Healthy too early")
	} else {
		require.NotEmpty(t, after.Message)
	}
	if canary := in.Rollout.Spec.Strategy.Canary; canary != nil && after.StableRS != after.CurrentPodHash && after.CurrentStepIndex != nil && int(*after.CurrentStepIndex) < len(canary.Steps) {
		var weight int32
		for _, step := range canary.Steps[:*after.CurrentStepIndex+1] {
			if step.SetWeight != nil {
				weight = *step.SetWeight
			}
		}
		require.LessOrEqual(t, goal.NewUnits, max((workload.Total*weight+99)/100, decision.KeptUnits), "more units than the step allows")
	}
}

func checkRoute(t *testing.T, workload resourceplugin.WorkloadState, plan pass.Plan) {
	route := plan.Route
	if route == nil {
		return
	}
	weights := ptr.Deref(route.Weights, v1alpha1.TrafficWeights{})
	weight, canaryHash := weights.Canary.Weight, weights.Canary.PodTemplateHash
	if workload.Group(plan.Stable).Ready+workload.Group(canaryHash).Ready+workload.Group(plan.New).Ready == 0 {
		return
	}
	if route.Main.Ready+route.Trial.Ready > 0 || canaryHash == "" {
		require.Positive(t, route.Main.Ready, "the main Service is empty")
		require.Positive(t, route.Trial.Ready, "the trial Service is empty")
	}
	if weight > 0 && workload.Group(weights.Stable.PodTemplateHash).Ready > 0 {
		require.Positive(t, workload.Group(canaryHash).Ready, "weight rests on an empty canary")
	}
	if weight > 0 && plan.Goal != nil {
		require.Contains(t, plan.Goal.Serving, canaryHash, "a side with weight is not protected")
	}
}

func TestAnyHistoryIsSafeAndEnds(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			spec := randomSpec(random)
			t.Log(spec)
			w := newWorld(t, 2+random.IntN(6), spec)
			w.inspect = func(in pass.Snapshot, plan pass.Plan, next *api.Rollout) { checkDecision(t, in, plan, next) }
			for range 120 {
				randomAction(random)(w)
				stored := w.rollout
				untouched := stored.DeepCopy()
				w.pass()
				require.True(t, record.SameStatus(untouched, stored), "a stage changed its input")
			}

			// From wherever that has led, an abort goes back to stable and a good revision goes through.
			w.invalid, w.silent = "", false
			w.settle()
			stable := w.status().StableRS
			finish := func(want string, do ...action) {
				everywhere := strings.TrimSpace(strings.Repeat(want+" ", len(w.units)))
				ended := func() bool {
					return w.revisions() == everywhere && (w.status().Abort || w.invalid != "" || w.status().Phase == v1alpha1.RolloutPhaseHealthy)
				}
				for round := 0; round == 0 || (round < 20 && !ended()); round++ {
					for _, next := range slices.Concat(do, []action{wait(31 * time.Second)}) {
						next(w)
						w.settle()
					}
				}
				require.Equal(t, everywhere, w.revisions(), w.status().Message)
			}
			abort(w)
			finish(stable, setPaused(false), setInvalid(pick(random, "", "typo")))
			w.invalid = ""
			finish("last", deploy("last"), promote, endRuns(v1alpha1.AnalysisPhaseSuccessful))
			require.Equal(t, v1alpha1.RolloutPhaseHealthy, w.status().Phase, w.status().Message)
		})
	}
}
