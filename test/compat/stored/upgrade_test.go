package stored

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	fixtureFolder = "objects"
	// quiet is how long the test watches for a move that must not happen.
	quiet = time.Second
)

func TestRecordObjects(t *testing.T) {
	recording := release.Recording(t)
	require.NotEmpty(t, releasedController, "set RELEASED_CONTROLLER")
	for name, state := range states {
		// Nodes are named after the test, and those of two releases must differ.
		t.Run(recording.Name+"/"+name, func(t *testing.T) {
			h := harness.New(t)
			state.reach(h)
			text, err := yaml.Marshal(capture(h))
			require.NoError(t, err)
			recording.Write(t, fixtureFolder+"/"+name+".yaml", text)
		})
	}
}

// The fixtures are restored one by one while nothing reconciles. Each subtest then waits in t.Parallel until this
// function has started the controllers again, which find everything in place as they would after an upgrade.
func TestUpgrade(t *testing.T) {
	h := harness.Serial(t)
	h.Controller.Kill()
	require.NoError(t, h.Cluster.WithoutControllerManager(func() {
		for _, released := range release.All(t) {
			for _, file := range released.List(t, fixtureFolder) {
				name := strings.TrimSuffix(file, ".yaml")
				t.Run(released.Name+"/"+name, func(t *testing.T) {
					require.Contains(t, states, name, "no test says how to finish this fixture")
					var recorded fixture
					require.NoError(t, yaml.UnmarshalStrict(released.Read(t, fixtureFolder+"/"+file), &recorded))
					h := harness.Serial(t)
					restore(h, recorded)
					restored := h.Pods()
					t.Parallel()
					carryOn(h, states[name], restored)
				})
			}
		}
	}))
	require.NoError(t, h.Controller.Restart())
	waitServing(h)
}

func carryOn(h *harness.H, state state, restored []corev1.Pod) {
	waitReconciled(h)
	h.Stays(quiet, func() error { return samePods(restored, h.Pods()) })
	state.finish(h)
	assert.ElementsMatch(h.T, state.starts, podsStarted(h, restored), "pods started since the upgrade")
}

func waitReconciled(h *harness.H) {
	h.Eventually(func() error {
		if !slices.ContainsFunc(h.Metrics(), func(sample *model.Sample) bool {
			return sample.Metric[model.MetricNameLabel] == "rollout_reconcile_count" && string(sample.Metric["namespace"]) == h.Namespace
		}) {
			return errors.New("the controller has not reconciled the Rollout")
		}
		return nil
	})
}

func samePods(before, now []corev1.Pod) error {
	describe := func(pods []corev1.Pod) string {
		var lines []string
		for _, pod := range pods {
			lines = append(lines, pod.Name+" "+harness.Version(pod)+" "+string(pod.UID))
		}
		return strings.Join(lines, ", ")
	}
	return harness.Equal("pods", describe(now), describe(before))
}

// podsStarted lists, as "<workload> <image>", every pod that has run but was not running when it was restored.
func podsStarted(h *harness.H, restored []corev1.Pod) []string {
	counted := sets.New[types.UID]()
	for _, pod := range restored {
		if pod.Status.Phase == corev1.PodRunning {
			counted.Insert(pod.UID)
		}
	}
	var started []string
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Status.Phase == corev1.PodRunning && !counted.Has(pod.UID) {
			counted.Insert(pod.UID)
			started = append(started, metav1.GetControllerOf(pod).Name+" "+pod.Spec.Containers[0].Image)
		}
	}
	return started
}
