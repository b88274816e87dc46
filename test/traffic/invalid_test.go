package traffic

import (
	"fmt"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// pausedAtThirty is behind NGINX, without the check that no weight ever rests on an empty Service.
func pausedAtThirty(h *harness.H) *routed {
	h.Record(ingresses)
	h.Apply(nginx.objects)
	r := &routed{H: h, routers: []router{nginx}, db: database(h, 2, stableAndCanary...)}
	r.rollout = r.db.Rollout(fmt.Sprintf("canary: {%s, %s, trafficRouting: {%s}}", thirtyThenPause, services, nginx.routing))
	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(1)
	return r
}

func TestTrafficLeavesASideThatBreaksWhileTheRolloutIsInvalid(t *testing.T) {
	r := pausedAtThirty(harness.New(t))
	r.rollout.Patch("spec: {resourcePlugin: {config: {bogus: 1}}, strategy: {canary: {canaryService: typo, steps: [{setWeight: 120}]}}}")
	r.rollout.WaitInvalid()
	for pod, survivor := range map[string]string{"db-0": "v2=100", "db-1": "v1=100"} {
		r.SetPodState(pod, "unready")
		r.waitSplit(survivor)
		r.SetPodState(pod, "")
		r.waitSplit("v1=70 v2=30")
	}
}

func TestAnInvalidRolloutIsAborted(t *testing.T) {
	t.Parallel()
	patching := func(patch string) func(*routed) { return func(r *routed) { r.rollout.Patch(patch) } }
	for name, spoil := range map[string]func(*routed){
		"unknown config key":       patching("spec: {resourcePlugin: {config: {bogus: 1}}}"),
		"missing AnalysisTemplate": patching("spec: {strategy: {canary: {analysis: {templates: [{templateName: gone}]}}}}"),
		"no strategy":              patching("spec: {strategy: {canary: null}}"),
		"deleted canary Service":   func(r *routed) { r.Kubectl("delete", "service", stableAndCanary[1]) },
		"canary Service selects nothing": func(r *routed) {
			r.Patch(resource("", "v1", "services"), stableAndCanary[1], "spec: {selector: {absent: label}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := pausedAtThirty(harness.New(t))
			spoil(r)
			r.rollout.WaitInvalid()
			r.rollout.Abort()
			r.db.WaitVersions("v1 v1")
			r.waitSplit("v1=100")
			r.rollout.WaitInvalid("aborted")
		})
	}
}
