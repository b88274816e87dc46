package watch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

func TestAnExpiredContinueTokenLosesNoObject(t *testing.T) {
	server := &apiServer{apiVersion: "v1", kind: "Pod", count: 600, item: statefulPod, expireTokens: true}
	source := server.start(t)
	subscribe(t, source, watch.RevisionPods.Matching(""))

	pods, err := watch.RevisionPods.ListOwned(t.Context(), source, "prod", "set", labels.Everything())
	require.NoError(t, err)
	assert.Equal(t, 600, len(pods))
	assert.True(t, server.requests()[1].Has("continue"))
}

func TestTheFirstListComesOnFirstNeedAndIsConsistentAndPaged(t *testing.T) {
	server := &apiServer{apiVersion: "v1", kind: "Pod", count: 600, item: statefulPod}
	source := server.start(t)
	subscribe(t, source)
	require.Empty(t, server.requests())

	subscribe(t, source, watch.RevisionPods.Matching(""))
	require.Eventually(t, func() bool { return len(server.requests()) == 4 }, patience, tick, "three pages and a watch")
	for _, page := range server.requests()[:3] {
		assert.Empty(t, page.Get("resourceVersion"))
		assert.Equal(t, "controller-revision-hash", page.Get("labelSelector"))
	}
	pods, err := watch.RevisionPods.List(t.Context(), source, "prod", labels.SelectorFromSet(labels.Set{"apps.kubernetes.io/pod-index": "599"}))
	require.NoError(t, err)
	assert.Len(t, pods, 1)
	assert.Len(t, server.requests(), 4)
}

func TestANodesHeartbeatWakesNobody(t *testing.T) {
	node := func(name string, version int, ready string) string {
		return fmt.Sprintf(`"metadata": {"name": %q, "resourceVersion": "%d"},
			"status": {"conditions": [{"type": "Ready", "status": %q, "lastHeartbeatTime": "2020-01-01T00:00:0%[2]dZ"}]}`, name, version, ready)
	}
	server := &apiServer{apiVersion: "v1", kind: "Node"}
	subscribe(t, server.start(t), watch.Nodes.Matching(""))
	server.wakes.Store(0)
	server.modify(node("a", 1, "True"))
	require.Eventually(t, func() bool { return server.wakes.Load() == 1 }, patience, tick)

	server.modify(node("a", 2, "True"))
	server.modify(node("b", 3, "True"))
	require.Eventually(t, func() bool { return server.wakes.Load() > 1 }, patience, tick)
	assert.Never(t, func() bool { return server.wakes.Load() > 2 }, 20*tick, tick)

	server.modify(node("a", 4, "False"))
	require.Eventually(t, func() bool { return server.wakes.Load() > 2 }, patience, tick)
}

// Pods are rebuilt from revisions, so a revision must keep what our API types do not know.
func TestARevisionKeepsPodFieldsNewerThanOurTypes(t *testing.T) {
	const data = `{"spec":{"template":{"spec":{"fieldOfTheFuture":{"size":3}}}}}`
	server := &apiServer{apiVersion: "apps/v1", kind: "ControllerRevision", count: 1, item: func(int) string {
		return `{"metadata": {"name": "db-1", "namespace": "prod"}, "data": ` + data + "}"
	}}
	source := server.start(t)
	subscribe(t, source, watch.Revisions.Matching(""))

	for _, from := range []watch.Source{source, source.Live()} {
		revisions, err := watch.Revisions.List(t.Context(), from, "prod", labels.Everything())
		require.NoError(t, err)
		require.Len(t, revisions, 1)
		assert.JSONEq(t, data, string(revisions[0].Data.Raw))
	}
}

func TestAnEditOfAPodFieldNewerThanOurTypesWakesTheRollout(t *testing.T) {
	set := func(version int) string {
		return fmt.Sprintf(`"metadata": {"name": "db", "namespace": "prod", "resourceVersion": "%d"},
			"spec": {"template": {"spec": {"fieldOfTheFuture": %[1]d}}}`, version)
	}
	server := &apiServer{apiVersion: "apps/v1", kind: "StatefulSet"}
	subscribe(t, server.start(t), watch.StatefulSets.Named("db"))
	server.wakes.Store(0)
	server.modify(set(1))
	require.Eventually(t, func() bool { return server.wakes.Load() == 1 }, patience, tick)

	server.modify(set(2))
	require.Eventually(t, func() bool { return server.wakes.Load() > 1 }, patience, tick)
}

func TestManyPodsAreReadWithOneRequestWhileThereIsNoCache(t *testing.T) {
	server := &apiServer{apiVersion: "v1", kind: "Pod", count: 600, item: statefulPod}
	get := watch.RevisionPods.Getter(t.Context(), server.start(t).Live(), "prod", labels.SelectorFromSet(labels.Set{"app": "db"}))
	require.Empty(t, server.requests())

	for index := range 601 {
		_, found, err := get(fmt.Sprint("db-", index))
		require.NoError(t, err)
		require.Equal(t, index < 600, found, index)
	}
	require.Len(t, server.requests(), 1)
	assert.Equal(t, "controller-revision-hash,app=db", server.requests()[0].Get("labelSelector"))
}
