package guarantee

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func TestMaxUnavailable(t *testing.T) {
	limit := func(s *story, value any) {
		s.edit(func(r *api.Rollout) {
			r.Plugin.Config, r.Generation = map[string]any{"maxUnavailable": value}, r.Generation+1
		})
	}
	parallel := func(s *story, value any) {
		s.policy = appsv1.ParallelPodManagement
		limit(s, value)
		s.skipTo(3)
	}
	two := func(s *story) { s.take(3); s.take(2) }
	judge(t, []tale{
		{"two of two", set, "", func(s *story) { parallel(s, int64(2)); two(s) }},
		{"three of two", set, Gentle, func(s *story) { parallel(s, int64(2)); two(s); s.take(1) }},
		{"a share", set, "", func(s *story) { parallel(s, "50%"); two(s) }},
		{"a share is rounded down", set, Gentle, func(s *story) { parallel(s, "49%"); two(s) }},
		{"it is not set", set, Gentle, func(s *story) { parallel(s, nil); two(s) }},
		{"OrderedReady defeats it", set, Gentle, func(s *story) { limit(s, int64(2)); s.skipTo(3); two(s) }},
		{"it has just been lowered", set, "", func(s *story) { parallel(s, int64(2)); limit(s, int64(1)); two(s) }},
		{"the controller has seen that", set, Gentle, func(s *story) { parallel(s, int64(2)); limit(s, int64(1)); s.step(3); two(s) }},
		{"a budget allows fewer", set, Gentle, func(s *story) {
			s.addBudget(t, "maxUnavailable: 1", 1)
			s.wait(2 * cacheLag)
			parallel(s, int64(2))
			two(s)
		}},
	})
}

func TestApplicationBlock(t *testing.T) {
	block := func(s *story) {
		check := pluginapi.Check{Name: "caught-up", Call: pluginapi.Call{HTTP: &pluginapi.HTTPCall{}, Timeout: "2m"}}
		s.edit(func(r *api.Rollout) { r.Plugin.Application = &pluginapi.Application{Checks: []pluginapi.Check{check}} })
	}
	stall := func(s *story, duration time.Duration) { block(s); s.pauseAtHalf(); s.abort(); s.wait(duration) }
	judge(t, []tale{
		{"pods move in any order", set, "", func(s *story) { block(s); s.step(0); s.replace("v2", 0, 2) }},
		{"but no more than the step allows", set, Counted, func(s *story) { block(s); s.step(0); s.replace("v2", 0, 2, 1) }},
		{"the partition takes a pod unasked", set, Gentle, func(s *story) { block(s); s.step(0); s.setPartition(3); s.take(3) }},
		{"it was lowered before the block came", set, "", func(s *story) { s.step(0); s.setPartition(3); block(s); s.step(0); s.take(3) }},
		{"an abort waits for a timeout", set, "", func(s *story) { stall(s, 2*time.Minute) }},
		{"an abort waits for longer", set, Reversible, func(s *story) { stall(s, 3*time.Minute) }},
	})
}
