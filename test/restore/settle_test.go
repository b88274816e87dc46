package restore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const settlesQuickly = `resourcePlugin: {config: {restore: {configMaps: [settings], settle: 2s}}}`

func staysCopies(h *harness.H, want string) {
	h.T.Helper()
	h.Stays(5*time.Second, func() error { return harness.Equal("copies", h.Copies(), want) })
}

func TestEditAtRestJoinsTheCopyOnceItHasStoodWithEveryPodAvailable(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		h.SetConfig("settings", "first")
		a := create(mountsSettings)
		rollout := a.Rollout(harness.PausingAt(34), settlesQuickly)
		h.WaitCopies("first")

		h.SetPodState(a.pod(1).Name, kubelet.Unready)
		h.SetConfig("settings", "second")
		staysCopies(h, "first")
		h.SetPodState(a.pod(1).Name, kubelet.Healthy)
		h.WaitCopies("second")

		a.SetImage("v2")
		rollout.WaitPausedAt(1)
		h.SetConfig("settings", "third")
		rollout.Abort()
		a.WaitConfigs(a.inOrder("v1:second", "v1:third", "v1:third"))

		// What a release left behind never settles, however long the pods stay available.
		a.SetImage("v1")
		h.WaitCopies("second")
		staysCopies(h, "second")
	})
}

func TestEditThatPodsReadAtStartSettlesOnlyAfterOneHasStartedWithIt(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("settings", "first")
	a := newApp(h, "StatefulSet", func(spec *corev1.PodSpec) {
		mountsSettings(spec)
		spec.Containers[0].VolumeMounts[0].SubPath = "value"
	})
	a.Rollout(harness.PausingAt(34), settlesQuickly)
	h.WaitCopies("first")
	staysCopies(h, "first")
	h.SetConfig("settings", "second")
	staysCopies(h, "first")
	h.DeletePod("app-0")
	h.WaitCopies("second")
}

func TestFileThatIsRepairedMidUpdateIsWhatBecomesStable(t *testing.T) {
	h := harness.New(t)
	_, rollout := badRelease(h, statefulSet(h), harness.PausingAt(34))
	h.SetConfig("settings", "repaired")
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	h.WaitCopies("repaired")
}

func TestAtRestNothingIsRequestedAndOnlyNamedObjectsAreWatched(t *testing.T) {
	h := harness.New(t)
	audit := h.Cluster.Audit()
	h.SetConfig("settings", "good")
	h.SetConfig("unused", "first")
	a := newApp(h, "StatefulSet", mountsSettings)
	a.Rollout(harness.PausingAt(34), harness.RestoresConfigMaps, "resourcePlugin: {config: {prePull: true}}")
	h.WaitCopies("good")
	staysCopies(h, "good")

	requests, err := audit.Next()
	require.NoError(t, err)
	var watched []string
	for _, request := range requests {
		if request.String() == "watch configmaps" && slices.Contains([]string{"", h.Namespace}, request.ObjectRef.Namespace) {
			watched = append(watched, fmt.Sprintf("%s/%.15s", request.ObjectRef.Namespace, request.ObjectRef.Name))
		}
	}
	assert.ElementsMatch(t, []string{h.Namespace + "/settings", h.Namespace + "/settings-stable"}, watched)

	h.SetConfig("unused", "second")
	h.Kubectl("label", "configmap", "settings", "touched=yes")
	staysCopies(h, "good")
	requests, err = audit.Next()
	require.NoError(t, err)
	for _, request := range requests {
		assert.False(t, strings.Contains(request.RequestURI, h.Namespace), "%s", request.RequestURI)
	}
}
