package guarantee

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// crashRecord is what has been seen of a pod's crashes.
type crashRecord struct {
	// first is when the first was seen, and latest when the latest was. lastRun is how long that container had run.
	first, latest time.Time
	lastRun       time.Duration
	restarts      int32
}

func (r *replay) noteCrashes(p *pod) {
	for _, container := range p.Status.ContainerStatuses {
		run := container.LastTerminationState.Terminated
		if run == nil || container.RestartCount <= p.crashes.restarts {
			continue
		}
		if p.crashes.first.IsZero() || p.workload.rollout == nil || !p.isUnsteady(p.workload.rollout, r.change.Seen) {
			p.crashes.first = r.change.Seen
		}
		p.crashes.latest, p.crashes.restarts = startOf(container), container.RestartCount
		// A real kubelet gives no start for a container that failed to start, or that it lost track of.
		if p.crashes.lastRun = 0; run.StartedAt.Unix() > 0 {
			p.crashes.lastRun = run.FinishedAt.Sub(run.StartedAt.Time)
		}
	}
}

func startOf(container corev1.ContainerStatus) time.Time {
	if running := container.State.Running; running != nil {
		return running.StartedAt.Time
	}
	return container.LastTerminationState.Terminated.FinishedAt.Time
}

func (p *pod) isUnsteady(rollout *api.Rollout, now time.Time) bool {
	least := time.Minute
	if seconds, isSet := rollout.Plugin.Config["steadySeconds"].(int64); isSet {
		least = time.Duration(seconds) * time.Second
	}
	if p.crashes.restarts == 0 || least <= 0 || !p.left.IsZero() {
		return false
	}
	return !p.ready() || now.Sub(p.crashes.latest) < max(least, min(2*p.crashes.lastRun, 5*time.Minute))
}

// unsteadyPods names the pods on the Rollout's new revision, a preview's too, whose crashes the controller must know of.
func (r *replay) unsteadyPods(w *workload, rollout *api.Rollout) (names []string) {
	current := r.versionOf(rollout.Status.CurrentPodHash)
	for _, p := range r.pods {
		inPreview := p.workload.GetLabels()[api.OwnerLabel] == string(rollout.UID) && p.previews == current
		isNew := inPreview || (p.workload == w && p.version == current)
		if isNew && p.isUnsteady(rollout, r.change.Seen) && r.change.Seen.Sub(p.crashes.first) > cacheLag {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return names
}

// checkStepWasSteady judges a write of the controller's.
func (r *replay) checkStepWasSteady(w *workload, before, after *api.Rollout) {
	was, is := before.Status, after.Status
	if sameUpdate := was.StableRS != "" && was.StableRS != was.CurrentPodHash && was.CurrentPodHash == is.CurrentPodHash; !sameUpdate {
		return
	}
	stepEnded := stepOf(after) > stepOf(before) && was.CurrentStepHash == is.CurrentStepHash && !was.PromoteFull
	stageEnded := after.PluginStatus.Stage != before.PluginStatus.Stage && after.PluginStatus.Stage != pluginapi.StagePreview
	if !stepEnded && !stageEnded && is.StableRS != is.CurrentPodHash {
		return
	}
	if unsteady := r.unsteadyPods(w, after); len(unsteady) > 0 {
		r.violate(Steady, "the update advanced while %v had not stayed ready since a crash", unsteady)
	}
}
