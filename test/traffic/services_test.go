package traffic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const unrouted = `canary: {` + services + `, ` + halfThenPause + `}`

var serviceResource = corev1.SchemeGroupVersion.WithResource("services")

// waitUntouched waits until a Service is as database made it.
func waitUntouched(h *harness.H, name string) {
	h.T.Helper()
	h.Eventually(func() error {
		service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
		require.NoError(h.T, err)
		return harness.Equal("selector and annotations of "+name, fmt.Sprint(service.Spec.Selector, service.Annotations), "map[app:db] map[]")
	})
}

func TestServicesWithoutARouter(t *testing.T) {
	h := harness.New(t)
	h.MustServe(stableAndCanary...)
	db := database(h, 3, stableAndCanary...)
	rollout := db.Rollout(`canary: {` + services + `, steps: [{setWeight: 34}, {pause: {}}, {setWeight: 100}, {pause: {}}]}`)

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.WaitEndpoints("stable", "db-0", "db-1")
	h.WaitEndpoints("canary", "db-2")

	rollout.Promote()
	rollout.WaitPausedAt(3)
	h.WaitEndpoints("stable", "db-0", "db-1", "db-2")

	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
	h.WaitEndpoints("stable", "db-0", "db-1", "db-2")
	h.WaitEndpoints("canary", "db-0", "db-1", "db-2")

	rollout.Delete()
	waitUntouched(h, "stable")
	waitUntouched(h, "canary")
}

func TestServicesOfADaemonSet(t *testing.T) {
	h := harness.New(t)
	h.MustServe(stableAndCanary...)
	h.Service("stable", "db")
	h.Service("canary", "db")
	agent := h.DaemonSet("db", 2)
	rollout := agent.Rollout(unrouted)
	serves := func(service, want string) {
		t.Helper()
		h.Eventually(func() error {
			var versions []string
			for _, pod := range agent.Pods() {
				if slices.Contains(h.Endpoints(service), pod.Name) {
					versions = append(versions, harness.Version(pod))
				}
			}
			return harness.Equal("versions behind "+service, fmt.Sprint(versions), want)
		})
	}
	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	serves("stable", "[v1]")
	serves("canary", "[v2]")
	rollout.Abort()
	serves("stable", "[v1 v1]")
	serves("canary", "[v1 v1]")
}

func TestAServiceThatLeavesTheStrategyIsGivenBack(t *testing.T) {
	h := harness.New(t)
	db := database(h, 2, "stable", "canary", "other")
	rollout := db.Rollout(unrouted)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)

	rollout.Patch(`spec: {strategy: {canary: {canaryService: other}}}`)
	h.WaitEndpoints("other", "db-1")
	waitUntouched(h, "canary")

	rollout.Patch(`spec: {strategy: {canary: {canaryService: null, stableService: null}}}`)
	waitUntouched(h, "other")
	waitUntouched(h, "stable")
}

func TestAnOverwrittenSelectorIsNarrowedAgain(t *testing.T) {
	h := harness.New(t)
	db := database(h, 2, stableAndCanary...)
	rollout := db.Rollout(unrouted)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)

	h.Patch(serviceResource, "stable", `spec: {selector: {controller-revision-hash: null}}`)
	h.Eventually(func() error {
		service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, "stable", metav1.GetOptions{})
		require.NoError(t, err)
		return harness.Equal("revision", service.Spec.Selector["controller-revision-hash"], h.Pod("db-0").Labels["controller-revision-hash"])
	})
	rollout.Delete()
	waitUntouched(h, "stable")
}

func TestUnfitServicesAreRefused(t *testing.T) {
	h := harness.New(t)
	db := database(h, 2, "db-headless", "stable", "taken")
	h.Service("foreign", "cache")
	h.Patch(serviceResource, "taken", fmt.Sprintf(`metadata: {annotations: {%s: another}}`, v1alpha1.ManagedByRolloutsKey))

	for service, reason := range map[string]string{"db-headless": "governs the workload", "missing": "not found", "foreign": "unmatch label", "taken": "managed by another"} {
		db.NewRollout(fmt.Sprintf(`canary: {stableService: stable, canaryService: %s}`, service)).WaitInvalid(service, reason)
	}
	waitUntouched(h, "db-headless")
	waitUntouched(h, "stable")

	rollout := db.NewRollout(`canary: {stableService: stable, canaryService: missing}`)
	rollout.WaitInvalid("missing")
	h.Service("missing", "db")
	rollout.WaitPhase(harness.Healthy)
}

func TestAPodRecreatedWhileTheControllerIsDownGetsItsTraffic(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{Env: []string{noAWSMetadata}})
	r := route(h, 2, halfThenPause, istioBySubset)
	r.db.SetImage("v2")
	r.rollout.WaitPausedAt(1)
	r.rollout.Promote()
	r.rollout.WaitPhase(harness.Healthy)
	h.Eventually(func() error {
		return harness.Equal("labels of the stable subset", fmt.Sprint(istioBySubset.shares(r.now())[0].labels), "map[app:db]")
	})

	h.Service("stable", "cache")
	h.Service("canary", "cache")
	cache := h.StatefulSet("cache", 2, harness.Parallel)
	updating := cache.Rollout(unrouted)
	cache.SetImage("v2")
	updating.WaitPausedAt(1)

	controller.Kill()
	for _, name := range []string{"db-0", "cache-0", "cache-1"} {
		old := h.Pod(name).UID
		h.DeletePod(name)
		h.Eventually(func() error {
			return harness.Equal(name+" is back", slices.ContainsFunc(h.Pods(), func(pod corev1.Pod) bool {
				return pod.Name == name && pod.UID != old && !strings.HasSuffix(harness.Version(pod), "!")
			}), true)
		})
		assert.NotContains(t, h.Pod(name).Labels, v1alpha1.DefaultRolloutUniqueLabelKey)
	}
	h.Eventually(func() error {
		now := r.now()
		return harness.Equal("pods in the stable subset", len(now.recipients(istioBySubset.shares(now)[0])), 2)
	})
	h.WaitEndpoints("stable", "cache-0")
	h.WaitEndpoints("canary", "cache-1")
}
