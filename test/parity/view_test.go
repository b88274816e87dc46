package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// view is what a user sees of a Rollout, aspect by aspect, with versions in the place of revision hashes.
type view map[string]string

func (t *twin) look(rollout *api.Rollout) view {
	v := view{"revision": rollout.Annotations[annotations.RevisionAnnotation]}
	v.addStatus(rollout.Status)
	v.addChecks(t.AnalysisRuns(), t.Experiments())
	t.addPodsAndTraffic(v, rollout)

	var replacements []string
	for hash, version := range t.versions {
		replacements = append(replacements, hash, version)
	}
	named, replacer := view{}, strings.NewReplacer(replacements...)
	for aspect, value := range v {
		named[replacer.Replace(aspect)] = replacer.Replace(value)
	}
	return named
}

func (v view) addStatus(status v1alpha1.RolloutStatus) {
	v["stable"], v["current"] = status.StableRS, status.CurrentPodHash
	v["active"], v["preview"] = status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector
	v["abort"] = fmt.Sprint(status.Abort, status.AbortedAt != nil)
	v["promoteFull"], v["controllerPause"] = fmt.Sprint(status.PromoteFull), fmt.Sprint(status.ControllerPause)
	v["restarted"] = fmt.Sprint(status.RestartedAt != nil)
	v["updatedReplicas"] = fmt.Sprint(status.UpdatedReplicas)
	v["current experiment"] = status.Canary.CurrentExperiment
	for _, pause := range status.PauseConditions {
		v.add("pauses", string(pause.Reason))
	}
	for _, condition := range status.Conditions {
		v["condition "+string(condition.Type)] = fmt.Sprint(condition.Status, " ", condition.Reason)
	}
	for aspect, run := range map[string]*v1alpha1.RolloutAnalysisRunStatus{
		"step run": status.Canary.CurrentStepAnalysisRunStatus, "background run": status.Canary.CurrentBackgroundAnalysisRunStatus,
		"pre-promotion run": status.BlueGreen.PrePromotionAnalysisRunStatus, "post-promotion run": status.BlueGreen.PostPromotionAnalysisRunStatus,
	} {
		if run != nil {
			v[aspect] = fmt.Sprint(run.Name, " ", run.Status)
		}
	}
	for _, step := range status.Canary.StepPluginStatuses {
		v.add("step plugins", fmt.Sprintf("%d:%s:%s", step.Index, step.Operation, step.Phase))
	}
	if weights := status.Canary.Weights; weights != nil {
		for _, side := range []v1alpha1.WeightDestination{weights.Stable, weights.Canary} {
			v.add("weights", fmt.Sprintf("%s:%s:%d", side.ServiceName, side.PodTemplateHash, side.Weight))
		}
	}
}

func (v view) addChecks(runs []v1alpha1.AnalysisRun, experiments []v1alpha1.Experiment) {
	for _, run := range runs {
		v["run "+run.Name] = string(run.Status.Phase)
		if run.Spec.Terminate {
			v["run "+run.Name] = "terminated " + string(run.Status.Phase)
		}
		if metav1.GetControllerOf(&run).Kind == "Rollout" {
			v["metadata of run "+run.Name] = fmt.Sprint(run.Labels, run.Annotations)
		}
		for _, arg := range run.Spec.Args {
			v.add("args of run "+run.Name, arg.Name+"="+ptr.Deref(arg.Value, ""))
		}
	}
	for _, experiment := range experiments {
		v["experiment "+experiment.Name] = string(experiment.Status.Phase)
		v["annotations of experiment "+experiment.Name] = fmt.Sprint(experiment.Annotations)
		for key, value := range experiment.Labels {
			v["experiment label "+key] = value
		}
		for _, template := range experiment.Spec.Templates {
			v.add("templates of experiment "+experiment.Name, template.Name+"="+template.Template.Spec.Containers[0].Image)
		}
	}
}

func (t *twin) addPodsAndTraffic(v view, rollout *api.Rollout) {
	versionOf := map[string]string{}
	for _, pod := range t.Pods() {
		if !strings.Contains(pod.Name, "trial") && !strings.Contains(pod.Name, "baseline") {
			versionOf[pod.Name] = harness.Version(pod) + pod.Labels["role"]
		}
	}
	v["pods"] = strings.Join(slices.Sorted(maps.Values(versionOf)), " ")

	main, trial := rollout.Services()
	for _, service := range slices.Concat(main, trial) {
		var versions []string
		for _, pod := range t.Endpoints(service) {
			versions = append(versions, versionOf[pod])
		}
		slices.Sort(versions)
		v["service "+service] = strings.Join(slices.Compact(versions), " ")
	}
	if rollout.Status.Canary.Weights != nil {
		ingresses, err := t.Kube.NetworkingV1().Ingresses(t.Namespace).List(t.Ctx, metav1.ListOptions{})
		require.NoError(t.T, err)
		for _, ingress := range ingresses.Items {
			v["ingress "+ingress.Name] = ingress.Annotations["nginx.ingress.kubernetes.io/canary-weight"]
		}
	}
}

// events counts the Rollout's events by type and reason. The API keeps only the first 25 of a burst, while the
// controller's counter, like notifications, misses none.
func (t *twin) events(metrics model.Vector) map[string]int {
	counts := map[string]int{}
	for _, sample := range metrics {
		if labels := sample.Metric; labels[model.MetricNameLabel] == "rollout_events_total" && string(labels["namespace"]) == t.Namespace {
			counts[string(labels["type"]+" "+labels["reason"])] = int(sample.Value)
		}
	}
	return counts
}

// addEvents notes which events have been sent in between. Only completed steps are counted, since an ordinary
// Rollout repeats some of the others.
func (v view) addEvents(before, now map[string]int) {
	for event, count := range now {
		if count > before[event] {
			v[event] = sent
			if event == "Normal RolloutStepCompleted" {
				v[event] = fmt.Sprint(count - before[event])
			}
		}
	}
}

const sent = "sent"

func (v view) add(aspect, item string) { v[aspect] = strings.TrimSpace(v[aspect] + " " + item) }
