package commands

// This file shows the roles that the controller stores during an update. The CLI itself asks no pod.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// mostPodsOfARole is where the status cuts each list off.
const mostPodsOfARole = 100

func (s *snapshot) roles() *pluginapi.Roles {
	if status := s.rollout.PluginStatus.Application; status != nil {
		return status.Roles
	}
	return nil
}

// rolesIn returns the role of each ready pod of the group, by name, as far as the status tells it.
func (s *snapshot) rolesIn(g *group) map[string]string {
	stored := s.roles()
	if stored == nil {
		return nil
	}
	restAreFollowers := !g.preview && max(len(stored.Leaders), len(stored.Unknown)) < mostPodsOfARole
	roles := map[string]string{}
	for _, pod := range g.pods {
		switch {
		case !isReady(pod):
		case slices.Contains(stored.Leaders, pod.Name):
			roles[pod.Name] = "leader"
		case slices.Contains(stored.Unknown, pod.Name):
			roles[pod.Name] = "unknown"
		case restAreFollowers:
			roles[pod.Name] = "follower"
		}
	}
	return roles
}

// summaryOfRoles is laid out like upstream's summary. It is all that shows of a third-party plugin's pods.
func (s *snapshot) summaryOfRoles() string {
	stored := s.roles()
	if stored == nil {
		return ""
	}
	const line = "%-17s%s\n"
	summary := "Roles:\n" + fmt.Sprintf(line, "  Leaders:", cmp.Or(strings.Join(stored.Leaders, ", "), "<none>"))
	if len(stored.Unknown) > 0 {
		summary += fmt.Sprintf(line, "  Unknown:", strings.Join(stored.Unknown, ", "))
	}
	return summary
}
