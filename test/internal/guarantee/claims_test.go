package guarantee

import (
	"strconv"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func (s *story) setStrategy(t *testing.T, text string) {
	var strategy v1alpha1.RolloutStrategy
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &strategy))
	s.edit(func(r *api.Rollout) { r.Spec.Strategy = strategy })
}

// finishRun records a run of the update to v2. Only a step's has an index.
func (s *story) finishRun(kind, part, index, phase string) {
	object := &unstructured.Unstructured{Object: map[string]any{"kind": kind, "status": map[string]any{"phase": phase}}}
	object.SetUID(types.UID(strconv.Itoa(len(s.Changes))))
	object.SetLabels(map[string]string{v1alpha1.RolloutTypeLabel: part, v1alpha1.RolloutCanaryStepIndexLabel: index, v1alpha1.DefaultRolloutUniqueLabelKey: "v2"})
	s.record(object)
}

func (s *story) retry() {
	s.edit(func(r *api.Rollout) { r.Status.Abort = false })
	s.answer(forgetAbort)
}

func (s *story) stage(stage pluginapi.Stage) {
	s.answer(func(r *api.Rollout) { r.PluginStatus.Stage = stage })
}

func (s *story) abortSecondChange() {
	s.setImage("v3")
	s.edit(func(r *api.Rollout) { r.Status.Abort = true })
	s.answer(func(r *api.Rollout) { r.Status.CurrentPodHash, r.Status.AbortedAt = "v3", &metav1.Time{} })
}

func promoteFully(r *api.Rollout) { r.Status.PromoteFull = true }

func TestFalseRevisions(t *testing.T) {
	judge(t, []tale{
		{"the new revision is called stable", set, both(Earned, Counted), func(s *story) { s.step(0); s.answer(makeStable); s.replace("v2", 3, 2, 1) }},
		{"the same before its last pod", daemon, Earned, func(s *story) { s.skipTo(3); s.replace("v2", 3, 2, 1); s.answer(makeStable) }},
		{"an update is made up", set, both(Earned, Held), func(s *story) {
			s.answer(func(r *api.Rollout) { r.Status.CurrentPodHash = "v2" })
			s.replace("v1", 3)
		}},
		{"the status is emptied", set, Earned, func(s *story) { s.step(0); s.answer(func(r *api.Rollout) { r.Status.StableRS = "" }) }},
		{"another Rollout adopts the template", set, Earned, func(s *story) {
			s.step(0)
			s.deleteRollout()
			s.answer(func(r *api.Rollout) { r.UID = "again"; makeStable(r) })
		}},
		{"a second change is kept out of the status", daemon, Counted, func(s *story) {
			s.skipTo(3)
			s.setImage("v3")
			s.wait(2 * longestLag)
			s.replace("v3", 3)
		}},
		{"a second change comes while a pod is away", daemon, "", func(s *story) { s.step(0); s.take(3); s.setImage("v3"); s.create(3, "v3") }},
		{"the status names it, aborted, before that pod is back", daemon, "", func(s *story) {
			s.step(0)
			s.take(3)
			s.abortSecondChange()
			s.create(3, "v3")
		}},
		{"a pod is taken once the status names it", daemon, Counted, func(s *story) {
			s.step(0)
			s.abortSecondChange()
			s.take(3)
			s.create(3, "v3")
		}},
		{"the promotion comes just after a second change", set, "", func(s *story) {
			s.skipTo(3)
			s.replace("v2", 3, 2, 1, 0)
			s.setImage("v3")
			s.answer(makeStable)
		}},
		{"a template has two revisions", set, "", func(s *story) {
			s.recordRevision("twin", "")
			s.answer(func(r *api.Rollout) { r.Status.StableRS, r.Status.CurrentPodHash = "twin", "twin" })
		}},
		{"a template changes in a field that our types lack", set, "", func(s *story) {
			s.recordRevision("newer", `"someField":true,`)
			s.answer(func(r *api.Rollout) { r.Status.CurrentPodHash = "newer" })
			s.replace("newer", 3, 2)
		}},
		{"a restored status", set, "", func(s *story) {
			s.step(0)
			s.deleteRollout()
			s.edit(func(r *api.Rollout) {
				r.UID, r.ManagedFields, r.Status.CurrentStepIndex = "restored", nil, new(int32(2))
			})
			s.replace("v2", 3, 2, 1)
		}},
	})
}

func TestFalseSteps(t *testing.T) {
	const analysis = `{analysis: {templates: [{templateName: check}]}}`
	start := func(s *story, step string) { s.setStrategy(t, `canary: {steps: [`+step+`, {pause: {}}]}`); s.step(0) }
	judge(t, []tale{
		{"a weight ends before its pods are there", set, Earned, func(s *story) { s.step(0); s.replace("v2", 3); s.step(1) }},
		{"the same before they are ready", daemon, Earned, func(s *story) { s.step(0); s.replace("v2", 3); s.take(2); s.create(2, "v2"); s.step(1) }},
		{"a pause is left out", set, both(Earned, Counted), func(s *story) { s.step(0); s.replace("v2", 3, 2); s.step(2); s.replace("v2", 1) }},
		{"the controller moves the step as the CLI would", set, Earned, func(s *story) {
			s.step(0)
			s.edit(func(r *api.Rollout) {
				r.Status.CurrentStepIndex, r.ManagedFields = new(int32(1)), setByController("currentStepIndex")
			})
		}},
		{"the controller promotes fully", set, both(Earned, Counted), func(s *story) {
			s.step(0)
			s.edit(func(r *api.Rollout) { promoteFully(r); r.ManagedFields = setByController("promoteFull") })
			s.replace("v2", 3, 2, 1)
		}},
		{"the user promotes fully", set, "", func(s *story) { s.step(0); s.edit(promoteFully); s.replace("v2", 3, 2, 1, 0); s.answer(makeStable) }},
		{"the user promotes while the Rollout names a missing workload", set, "", func(s *story) {
			s.pauseAtHalf()
			s.edit(func(r *api.Rollout) { r.Plugin.WorkloadRef.Name = "typo" })
			s.edit(clearPause)
			s.edit(func(r *api.Rollout) { r.Plugin.WorkloadRef.Name = "db" })
			s.step(2)
		}},
		{"a promote of an earlier attempt is used again", set, Earned, func(s *story) {
			s.pauseAtHalf()
			s.edit(clearPause)
			s.abort()
			s.retry()
			s.step(2)
		}},
		{"a timed pause is cut short", set, Earned, func(s *story) { start(s, `{pause: {duration: 1m}}`); s.wait(50 * time.Second); s.step(1) }},
		{"a timed pause is over", set, "", func(s *story) { start(s, `{pause: {duration: 1m}}`); s.wait(time.Minute); s.step(1) }},
		{"a step ends while the user has paused", set, Earned, func(s *story) {
			s.edit(func(r *api.Rollout) { r.Spec.Paused = true })
			start(s, `{setWeight: 0}`)
			s.step(1)
		}},
		{"an analysis has passed", set, "", func(s *story) { start(s, analysis); s.finishRun("AnalysisRun", "Step", "0", "Successful"); s.step(1) }},
		{"an analysis has failed", set, Earned, func(s *story) { start(s, analysis); s.finishRun("AnalysisRun", "Step", "0", "Failed"); s.step(1) }},
		{"another step's analysis has passed", set, Earned, func(s *story) { start(s, analysis); s.finishRun("AnalysisRun", "Step", "5", "Successful"); s.step(1) }},
		{"an earlier attempt's analysis has passed", set, Earned, func(s *story) {
			start(s, analysis)
			s.finishRun("AnalysisRun", "Step", "0", "Successful")
			s.abort()
			s.retry()
			s.step(1)
		}},
		{"an Experiment has passed", set, "", func(s *story) {
			start(s, `{experiment: {}}`)
			s.finishRun("Experiment", "", "0", "Successful")
			s.step(1)
		}},
		{"an Experiment is running", set, Earned, func(s *story) { start(s, `{experiment: {}}`); s.finishRun("Experiment", "", "0", "Running"); s.step(1) }},
		{"a failed background analysis is ignored", set, Earned, func(s *story) {
			s.step(0)
			s.finishRun("AnalysisRun", "Background", "", "Failed")
			s.wait(2 * longestLag)
			s.replace("v2", 3, 2)
			s.step(1)
		}},
		{"an edit puts a pause before the step", set, Earned, func(s *story) {
			s.pauseAtHalf()
			s.setStrategy(t, `canary: {steps: [{pause: {}}, {setWeight: 50}]}`)
			s.step(1)
		}},
		{"an edit is undone before the controller sees it", set, "", func(s *story) {
			s.skipTo(2)
			strategy := s.rollout.Spec.Strategy
			s.setStrategy(t, `canary: {steps: [{pause: {}}]}`)
			s.edit(func(r *api.Rollout) { r.Spec.Strategy = strategy })
			s.step(2)
		}},
	})
}

func TestFalseStages(t *testing.T) {
	const check = `{templates: [{templateName: check}]}`
	preview := func(s *story, fields string) {
		s.setStrategy(t, `blueGreen: {`+fields+`}`)
		s.step(0)
		s.replace("v2", 3, 2)
	}
	judge(t, []tale{
		{"a whole update", set, "", func(s *story) {
			preview(s, `prePromotionAnalysis: `+check+`, postPromotionAnalysis: `+check)
			s.finishRun("AnalysisRun", "PrePromotion", "", "Successful")
			s.stage(pluginapi.StageSwitched)
			s.finishRun("AnalysisRun", "PostPromotion", "", "Successful")
			s.wait(30 * time.Second)
			s.stage(pluginapi.StageReplacing)
			s.replace("v2", 1, 0)
			s.answer(makeStable)
		}},
		{"no approval", set, Earned, func(s *story) { preview(s, `autoPromotionEnabled: false`); s.stage(pluginapi.StagePromoting) }},
		{"no analysis before", set, Earned, func(s *story) { preview(s, `prePromotionAnalysis: `+check); s.stage(pluginapi.StagePromoting) }},
		{"no analysis after", set, Earned, func(s *story) {
			preview(s, `postPromotionAnalysis: `+check)
			s.wait(time.Minute)
			s.stage(pluginapi.StageReplacing)
		}},
		{"no scale-down delay", set, both(Earned, Counted), func(s *story) { preview(s, ``); s.stage(pluginapi.StageReplacing); s.replace("v2", 1) }},
		{"no preview set", set, Earned, func(s *story) {
			s.configure(map[string]any{"blueGreen": "sideBySide"})
			s.setStrategy(t, `blueGreen: {}`)
			s.step(0)
			s.stage(pluginapi.StagePromoting)
		}},
	})
}

func TestTrafficIsReadFromTheRouters(t *testing.T) {
	// The status says in each case that the Service has no traffic.
	empty := func(s *story, routing, object string) {
		s.setStrategy(t, `canary: {stableService: web, trafficRouting: {`+routing+`}}`)
		s.answer(func(r *api.Rollout) {
			r.Name, r.Status.Canary.Weights = "db", &v1alpha1.TrafficWeights{Stable: v1alpha1.WeightDestination{ServiceName: "web"}}
		})
		route := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(object), &route.Object))
		s.record(route)
		s.serve(0)
		s.serve()
	}
	nginx := func(canaryWeight string) func(*story) {
		return func(s *story) {
			empty(s, `nginx: {stableIngress: web}`, `{kind: Ingress, metadata: {name: db-web-canary, annotations: {nginx.ingress.kubernetes.io/canary-weight: "`+canaryWeight+`"}}}`)
		}
	}
	traefik := func(stableWeight string) func(*story) {
		return func(s *story) {
			empty(s, `traefik: {weightedTraefikServiceName: split}`, `{kind: TraefikService, metadata: {name: split}, spec: {weighted: {services: [{name: web, weight: `+stableWeight+`}]}}}`)
		}
	}
	judge(t, []tale{
		{"NGINX sends it some", set, Served, nginx("50")},
		{"NGINX sends it none", set, "", nginx("100")},
		{"Traefik sends it some", set, Served, traefik("50")},
		{"Traefik sends it none", set, "", traefik("0")},
		{"the router cannot be read", set, Served, func(s *story) { empty(s, `smi: {}`, `kind: TrafficSplit`) }},
	})
}
