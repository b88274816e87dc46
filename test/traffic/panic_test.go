package traffic

import (
	"strings"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestARouterWithAMissingPartIsInvalidAndCanBeDeleted(t *testing.T) {
	r := pausedAtThirty(harness.New(t))
	r.rollout.Patch("spec: {strategy: {canary: {trafficRouting: {apisix: {}}}}}")
	r.rollout.WaitInvalid("apisix")
	r.rollout.Abort()
	r.db.WaitVersions("v1 v1")
	r.rollout.Delete()
}

// Upstream's App Mesh router panics on a VirtualService whose reference to its router has no name.
func TestAPanicInARouterShowsInTheStatusAndDoesNotStopAnAbort(t *testing.T) {
	r := route(harness.New(t), 3, "steps: [{setWeight: 60}, {pause: {}}]", appMesh)
	nameRouter := func(name string) {
		r.Patch(resource("appmesh.k8s.aws", "v1beta2", "virtualservices"), "mesh", "spec: {provider: {virtualRouter: {virtualRouterRef: {name: "+name+"}}}}")
	}
	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(1)
	r.db.WaitVersions("v1 v2 v2")

	nameRouter("null")
	r.rollout.Abort()
	r.rollout.WaitMessage("routing traffic: internal error")
	// The last new pod stays for as long as it may have traffic.
	r.Eventually(func() error { return harness.Equal("pods on v1", strings.Count(r.db.Versions(), "v1"), 2) })

	nameRouter("mesh")
	r.db.WaitVersions("v1 v1 v1")
	r.waitSplit("v1=100")
}
