package daemonset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestPodsThatTheStatusDoesNotCountAreTakenToBeDown(t *testing.T) {
	// The cache shows nine ready pods and one empty node, and two pods are to be taken.
	nodes := []*nodeState{{schedulable: true}}
	for range 9 {
		nodes = append(nodes, &nodeState{schedulable: true, pod: &workload.Pod{Ready: true, Available: true}})
	}
	moves := []move{{target: nodes[1], remove: true}, {target: nodes[2], remove: true}}
	for name, c := range map[string]struct {
		counted        int32
		maxUnavailable int
		goal           resourceplugin.Goal
		allowed        bool
	}{
		"the counts agree":          {counted: 9, maxUnavailable: 3, allowed: true},
		"no room for the doubt":     {counted: 8, maxUnavailable: 3},
		"room for the doubt":        {counted: 7, maxUnavailable: 5, allowed: true},
		"room for only some of it":  {counted: 6, maxUnavailable: 5},
		"a revision has traffic":    {counted: 8, maxUnavailable: 9, goal: resourceplugin.Goal{Serving: []string{"v1"}}},
		"the application has roles": {counted: 8, maxUnavailable: 9, goal: resourceplugin.Goal{Permit: &resourceplugin.Permit{}}},
	} {
		assert.Equal(t, c.allowed, statusAllows(moves, nodes, appsv1.DaemonSetStatus{NumberReady: c.counted}, c.goal, c.maxUnavailable), name)
	}
}
