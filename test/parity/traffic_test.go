package parity

import "testing"

const nginx = `scaleDownDelaySeconds: 1, abortScaleDownDelaySeconds: 1,
	stableService: main, canaryService: trial, trafficRouting: {nginx: {stableIngress: web}}`

// routedToV2 starts an update with a router, and pauses it at weight 20.
func routedToV2(t *testing.T) *pair {
	t.Helper()
	p := start(t, `canary: {`+nginx+`, steps: [{setWeight: 20}, {pause: {}}, {setWeight: 50}, {pause: {}}]}`)
	p.update("v2")
	p.agree(paused, 1, both("weights", "main:v1:80 trial:v2:20"), both("service trial", "v2"), extraPods.makes("pods", "v1 v1 v2", "v1 v2"))
	return p
}

func TestServicesWithoutARouter(t *testing.T) {
	p := pausedOnV2(t, `canary: {stableService: main, canaryService: trial, steps: [{setWeight: 50}, {pause: {}}]}`)
	p.agree(paused, 1, both("service main", "v1"), both("service trial", "v2"))
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("service main", "v1"), both("pods", "v1 v1"))
	p.cli("promote --full")
	p.agree(healthy, 2, both("service main", "v2"), both("service trial", "v2"))
}

func TestRoutedPromote(t *testing.T) {
	p := routedToV2(t)
	p.cli("promote")
	p.agree(paused, 3, both("ingress app-web-canary", "50"), extraPods.makes("pods", "v1 v1 v2", "v1 v2"))
	p.cli("promote")
	p.agree(healthy, 4, both("weights", "main:v2:100 trial:v2:0"), both("pods", "v2 v2"))
}

func TestRoutedAbort(t *testing.T) {
	p := routedToV2(t)
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("ingress app-web-canary", "0"), both("service trial", "v1"), both("pods", "v1 v1"))
}

func TestRoutedNewRevisionMidUpdate(t *testing.T) {
	p := routedToV2(t)
	p.update("v3")
	p.agree(paused, 1, both("weights", "main:v1:80 trial:v3:20"), extraPods.makes("pods", "v1 v1 v3", "v1 v3"))
}

func TestCanaryScaleWithoutTraffic(t *testing.T) {
	p := start(t, `canary: {`+nginx+`, steps: [{setCanaryScale: {replicas: 1}}, {pause: {}}]}`)
	p.update("v2")
	p.agree(paused, 1, both("weights", "main:v1:100 trial:v2:0"), both("service trial", "v2"), extraPods.makes("pods", "v1 v1 v2", "v1 v2"))
}
