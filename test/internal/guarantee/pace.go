package guarantee

// This file reads the two settings that change the pace of an update: config.maxUnavailable lets a StatefulSet lose
// several pods at once, and an application block may keep a pod waiting. Neither changes how many pods a step moves,
// and no rule asks which ones it does.

import (
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// pace has each setting that the controller may be acting on: the last that it accepted, and every edit since.
type pace struct {
	settings []*pluginapi.PluginSpec
	// blockSince is when the controller accepted an application block that no edit has removed since.
	blockSince time.Time
}

func (p *pace) followPace(rollout *api.Rollout, now time.Time) {
	if rollout.Status.ObservedGeneration == strconv.FormatInt(rollout.Generation, 10) && !isInvalid(rollout) {
		p.settings = nil
		if p.blockSince.IsZero() {
			p.blockSince = now
		}
	}
	if p.settings = append(p.settings, rollout.Plugin); rollout.Plugin.Application == nil {
		p.blockSince = time.Time{}
	}
}

// setBudget is how many of a StatefulSet's pods may be unavailable at once. Under OrderedReady they would come back one
// by one, so there it is always 1.
func (w *workload) setBudget(total int) int {
	budget := 1
	if w.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		return budget
	}
	for _, setting := range w.settings {
		switch limit := setting.Config["maxUnavailable"].(type) {
		case int64:
			budget = max(budget, int(limit))
		case string:
			count, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.FromString(limit)), total, false) // A malformed one gives 0.
			budget = max(budget, count)
		}
	}
	return budget
}

// longestDelay is how long the application may keep one pod of an abort waiting, if every call runs out of time.
func (p *pace) longestDelay() (longest time.Duration) {
	for _, setting := range p.settings {
		if setting.Application == nil {
			continue
		}
		var sum time.Duration
		for _, field := range application.Calls(application.Resolve(setting.Application)) {
			sum += application.Timeout(field.Call)
		}
		longest = max(longest, sum)
	}
	return longest
}

// checkTakenByPin judges a healthy pod that was left to the StatefulSet controller, which asks no application.
func (r *replay) checkTakenByPin(w *workload, p *pod, opened *exposure) {
	if !w.blockSince.IsZero() && opened.at.After(w.blockSince) {
		r.violate(Gentle, "healthy pod %s was taken by lowering the partition, although the Rollout has an application block", p.Name)
	}
}
