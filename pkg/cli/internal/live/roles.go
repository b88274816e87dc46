package live

// This file reads roles from labels, or as the controller stores them during an update. The CLI itself asks no pod.

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
)

// mostPodsOfARole is where the status cuts each list off.
const mostPodsOfARole = 100

func roleOf(rollout *api.Rollout, g *Group, pod Pod) string {
	stored, marks := rollout.ApplicationStatus().Roles, leaderLabels(rollout)
	switch {
	case !pod.Ready || g.Preview:
	case len(marks) > 0 && labels.SelectorFromSet(marks).Matches(labels.Set(pod.Labels)):
		return "leader"
	case len(marks) > 0:
		return "follower"
	case stored == nil:
	case slices.Contains(stored.Leaders, pod.Name):
		return "leader"
	case slices.Contains(stored.Unknown, pod.Name):
		return "unknown"
	case max(len(stored.Leaders), len(stored.Unknown)) < mostPodsOfARole:
		return "follower"
	}
	return ""
}

// leaderLabels are those that a leader's pod has, if labels are what tells it. Such a role also shows at rest.
func leaderLabels(rollout *api.Rollout) map[string]string {
	if rollout.Plugin == nil || rollout.Plugin.Application == nil {
		return nil
	}
	if leader := application.Resolve(rollout.Plugin.Application).Leader; leader != nil {
		return leader.MatchLabels
	}
	return nil
}
