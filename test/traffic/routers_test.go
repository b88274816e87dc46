package traffic

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const thirtyThenPause = `steps: [{setWeight: 30}, {pause: {}}]`

func TestRouters(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		routers []router
		// kept are objects that cannot be put back as they were.
		kept []string
	}{
		"NGINX":           {routers: []router{nginx}},
		"Istio by host":   {routers: []router{istioByHost}},
		"Istio by subset": {routers: []router{istioBySubset}},
		"ALB":             {routers: []router{alb}, kept: []string{"Ingress/balancer"}},
		"ALB ping-pong":   {routers: []router{albPingPong}, kept: []string{"Ingress/balancer"}},
		"SMI":             {routers: []router{smi}},
		"Traefik":         {routers: []router{traefik}},
		"APISIX":          {routers: []router{apisix}},
		"Ambassador":      {routers: []router{ambassador}},
		"App Mesh":        {routers: []router{appMesh}, kept: []string{"VirtualNode/canary"}},
		"several":         {routers: []router{nginx, istioByHost, traefik}},
	} {
		t.Run(name, func(t *testing.T) {
			r := route(harness.New(t), 2, thirtyThenPause, test.routers...)
			r.waitSplit("v1=100")

			r.db.SetImage("v2")
			r.rollout.WaitPausedAt(1)
			r.waitSplit("v1=70 v2=30")
			r.rollout.Promote()
			r.rollout.WaitPhase(harness.Healthy)
			r.waitSplit("v2=100")

			r.db.SetImage("v3")
			r.rollout.WaitPausedAt(1)
			r.waitSplit("v2=70 v3=30")

			r.rollout.Delete()
			r.waitGivenBack(test.kept...)
			if name != "SMI" { // Its TrafficSplit belongs to the Rollout.
				r.waitSplit("v2+v3=100")
			}
		})
	}
}

func TestNoWeightRestsOnAnEmptyService(t *testing.T) {
	t.Parallel()
	for name, router := range map[string]router{"NGINX": nginx, "Istio by host": istioByHost, "Istio by subset": istioBySubset} {
		t.Run(name, func(t *testing.T) {
			r := route(harness.New(t), 3, `steps: [{setWeight: 90}, {pause: {}}, {setWeight: 100}, {pause: {}}]`, router)
			r.db.SetImage("v2")
			r.rollout.WaitPausedAt(1)
			assert.Equal(t, "v1 v2 v2", r.db.Versions(), "one stable pod stays below full weight")
			r.waitSplit("v1=10 v2=90")

			r.rollout.Promote()
			r.rollout.WaitPausedAt(3)
			assert.Equal(t, "v2 v2 v2", r.db.Versions())
			r.waitSplit("v2=100")

			r.rollout.Abort()
			r.db.WaitVersions("v1 v1 v1")
			r.waitSplit("v1=100")

			r.rollout.PromoteFull()
			r.rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v2 v2 v2", r.db.Versions())
			r.waitSplit("v2=100")
		})
	}
}

func TestNewRevisionAndReturnWhileRouted(t *testing.T) {
	t.Parallel()
	for name, router := range map[string]router{"NGINX": nginx, "Istio by subset": istioBySubset} {
		t.Run(name, func(t *testing.T) {
			r := route(harness.New(t), 3, halfThenPause, router)
			r.db.SetImage("v2")
			// At the pause the canary has a pod beside the one that Kubernetes takes on the next change.
			r.rollout.WaitPausedAt(1)
			r.waitSplit("v1=50 v2=50")
			r.rollout.ChangeAgain(r.db, "v3")
			r.rollout.WaitPausedAt(1)
			r.waitSplit("v1=50 v3=50")
			r.rollout.ChangeAgain(r.db, "v1")
			r.rollout.WaitPhase(harness.Healthy)
			r.waitSplit("v1=100")
		})
	}
}

func TestWeightFollowsTheReadyPodsOnALargeMove(t *testing.T) {
	r := route(harness.New(t), 6, `steps: [{setWeight: 100}, {pause: {}}]`, nginx)
	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(1)
	r.rollout.Abort()
	r.db.WaitVersions("v1 v1 v1 v1 v1 v1")
	r.waitSplit("v1=100")

	var heaviest float64
	r.replay(func(w *world, _ string) { heaviest = max(heaviest, w.heaviestLoad(nginx)) })
	assert.LessOrEqual(t, heaviest, 50.0, "percent of the traffic on one of six pods")
}

func TestTrafficLeavesASideThatBreaks(t *testing.T) {
	h := harness.New(t)
	r := pausedAtThirty(h)

	for pod, survivor := range map[string]string{"db-0": "v2=100", "db-1": "v1=100"} {
		h.SetPodState(pod, "unready")
		r.waitSplit(survivor)
		h.SetPodState(pod, "")
		r.waitSplit("v1=70 v2=30")
	}
}

func TestMaxTrafficWeight(t *testing.T) {
	r := route(harness.New(t), 3, `steps: [{setWeight: 5}, {pause: {}}]`, nginx.with(`maxTrafficWeight: 1000`))
	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v2", r.db.Versions())
	r.waitSplit("v1=995 v2=5")
	r.rollout.Promote()
	r.rollout.WaitPhase(harness.Healthy)
	r.waitSplit("v2=1000")
}

func TestSetCanaryScale(t *testing.T) {
	r := route(harness.New(t), 4, `steps: [{setCanaryScale: {replicas: 2}}, {pause: {}},
		{setCanaryScale: {weight: 100}}, {setWeight: 10}, {pause: {}},
		{setCanaryScale: {matchTrafficWeight: true}}, {pause: {}}]`, nginx)
	r.db.SetImage("v2")
	for _, stop := range []struct {
		step        int32
		pods, split string
	}{{1, "v1 v1 v2 v2", "v1=100"}, {4, "v1 v2 v2 v2", "v1=90 v2=10"}, {6, "v1 v1 v1 v2", "v1=90 v2=10"}} {
		if stop.step > 1 {
			r.rollout.Promote()
		}
		r.rollout.WaitPausedAt(stop.step)
		assert.Equal(t, stop.pods, r.db.Versions())
		r.waitSplit(stop.split)
	}
}

func TestHeaderAndMirrorRoutes(t *testing.T) {
	r := route(harness.New(t), 2, `steps: [{setCanaryScale: {replicas: 1}},
		{setHeaderRoute: {name: testers, match: [{headerName: tester, headerValue: {exact: "yes"}}]}},
		{setMirrorRoute: {name: shadow, percentage: 20, match: [{method: {exact: GET}}]}}, {pause: {}},
		{setHeaderRoute: {name: testers}}, {pause: {}}]`, istioByHost.with(`managedRoutes: [{name: testers}, {name: shadow}]`))
	const mesh = "VirtualService/mesh"
	waitRoutes := func(want string) {
		t.Helper()
		r.Eventually(func() error {
			return harness.Equal("routes", fmt.Sprint(find[string](r.now(), mesh, ".spec.http[*].name")), want)
		})
	}

	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(3)
	now := r.now()
	require.Equal(t, []string{"testers", "shadow", "primary"}, find[string](now, mesh, ".spec.http[*].name"))
	assert.Equal(t, "yes", first[string](now, mesh, ".spec.http[0].match[0].headers.tester.exact"))
	assert.Equal(t, "canary", first[string](now, mesh, ".spec.http[0].route[0].destination.host"))
	assert.Equal(t, "canary", first[string](now, mesh, ".spec.http[1].mirror.host"))
	r.WaitEndpoints("canary", "db-1")

	r.rollout.Abort()
	waitRoutes("[primary]")
	r.db.WaitVersions("v1 v1")
	r.rollout.Retry()
	r.rollout.WaitPausedAt(3)
	waitRoutes("[testers shadow primary]")
	r.rollout.Promote()
	r.rollout.WaitPausedAt(5)
	waitRoutes("[shadow primary]")
	r.rollout.Promote()
	r.rollout.WaitPhase(harness.Healthy)
	waitRoutes("[primary]")

	r.db.SetImage("v3")
	r.rollout.WaitPausedAt(3)
	r.rollout.Delete()
	r.waitGivenBack()
}

func TestAnEditedRouteIsPutRight(t *testing.T) {
	t.Parallel()
	for name, router := range map[string]router{"Istio": istioByHost, "Istio by subset": istioBySubset} {
		t.Run(name, func(t *testing.T) {
			r := route(harness.New(t), 2, thirtyThenPause, router)
			r.db.SetImage("v2")
			r.rollout.WaitPausedAt(1)
			r.Apply(router.objects)
			r.waitSplit("v1=70 v2=30")
		})
	}
}

func TestRouterPluginAndWeightVerification(t *testing.T) {
	dir := t.TempDir()
	h := harness.New(t)
	waitFile := func(name, want string) {
		t.Helper()
		h.Eventually(func() error {
			got, err := os.ReadFile(filepath.Join(dir, name))
			return errors.Join(err, harness.Equal(name, string(got), want))
		})
	}
	confirm := func(weight string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "confirmed"), []byte(weight), 0o644))
	}
	confirm("0")
	db := database(h, 2, stableAndCanary...)
	rollout := db.Rollout(fmt.Sprintf(`canary: {%s, trafficRouting: {managedRoutes: [{name: testers}], plugins: {test/router: {dir: %q}}},
		steps: [{setWeight: 30}, {setHeaderRoute: {name: testers, match: [{headerName: tester, headerValue: {exact: "yes"}}]}}, {pause: {}}]}`, services, dir))

	db.SetImage("v2")
	status := rollout.WaitMessage("waiting for the router to confirm weight 30").Status
	assert.Equal(t, new(false), status.Canary.Weights.Verified)
	waitFile("weight", "30")
	waitFile("hashes", status.StableRS+" "+status.CurrentPodHash)
	rollout.StaysAt(harness.Progressing, 0, 1500*time.Millisecond)

	confirm("30")
	assert.Equal(t, new(true), rollout.WaitPausedAt(2).Status.Canary.Weights.Verified)
	waitFile("managed", "testers")

	rollout.Promote()
	waitFile("weight", "100")
	db.StaysVersions("v1 v2", 2*time.Second)
	h.WaitEndpoints("stable", "db-0")
	confirm("100")
	db.WaitVersions("v2 v2")
	waitFile("weight", "0")
	waitFile("managed", "")
	confirm("0")
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
}

func TestAMissingRouteHoldsTheUpdate(t *testing.T) {
	t.Parallel()
	for name, router := range map[string]router{"NGINX": nginx, "Istio": istioByHost, "Traefik": traefik} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := database(h, 2, stableAndCanary...)
			rollout := db.NewRollout(fmt.Sprintf("canary: {%s, %s, trafficRouting: {%s}}", thirtyThenPause, services, router.routing))
			rollout.WaitMessage("not found")
			h.Apply(router.objects)
			rollout.WaitPhase(harness.Healthy)
		})
	}
}

func TestPingPongSwapsItsServices(t *testing.T) {
	r := route(harness.New(t), 2, `steps: [{setWeight: 30}]`, albPingPong)
	for _, update := range []struct {
		version string
		stable  v1alpha1.PingPongType
	}{{"v2", v1alpha1.PPPing}, {"v3", v1alpha1.PPPong}} {
		r.db.SetImage(update.version)
		assert.Equal(t, update.stable, r.rollout.WaitPhase(harness.Healthy).Status.Canary.StablePingPong)
		r.waitSplit(update.version + "=100")
		assert.Contains(t, albPingPong.shares(r.now()), share{weight: 100, service: string(update.stable)})
	}

	// AWS gives a pod its readiness gate only if a Service selects it when it is created.
	selectors, seen := map[string]map[string]string{}, map[types.UID]bool{}
	for i, change := range r.History().Changes {
		switch object := change.Object.(type) {
		case *corev1.Service:
			selectors[object.Name] = object.Spec.Selector
		case *corev1.Pod:
			selectedBy := func(service string) bool {
				return labels.SelectorFromSet(selectors[service]).Matches(labels.Set(object.Labels))
			}
			if i >= r.adopted && !seen[object.UID] {
				assert.True(t, selectedBy("ping") || selectedBy("pong"), "no Service selects pod %s at %s", object.Name, object.ResourceVersion)
			}
			seen[object.UID] = true
		}
	}
}
