package rawrollout_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

func stored(name, version, annotations, spec string) string {
	return fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "spec": {%s},
		"metadata": {"name": %q, "resourceVersion": %q, "annotations": {%s}, "managedFields": [{"manager": "helm"}]}}`, spec, name, version, annotations)
}

// laggingServer answers a list that allows it from the past, as an API server that is behind would.
func laggingServer(w http.ResponseWriter, r *http.Request) {
	const block = `"resourcePlugin": {"name": "statefulset"}`
	w.Header().Set("Content-Type", "application/json")
	list := func(next, items string) {
		_, _ = fmt.Fprintf(w, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "RolloutList", "metadata": {"resourceVersion": "8", "continue": %q}, "items": [%s]}`, next, items)
	}
	switch query := r.URL.Query(); {
	case query.Get("labelSelector") != "own":
		http.Error(w, "the selector is missing", http.StatusBadRequest)
	case query.Has("watch"):
		_, _ = fmt.Fprintf(w, `{"type": "ADDED", "object": %s}`, stored("watched", "9", "", block))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	case query.Has("resourceVersion"):
		list("", stored("listed", "7", "", block))
	case query.Has("continue"):
		list("", stored("listed", "8", "", block)+","+stored("hidden", "8", fmt.Sprintf(`%q: "{}"`, api.ClaimAnnotation), ""))
	default:
		list("more", stored("ordinary", "8", "", `"replicas": 3`)+","+stored("malformed", "8", "", `"paused": "yes", "replicas": 3`))
	}
}

func TestTheCacheHasEveryWriteOfAnEarlierProcessAndEachRolloutInItsForm(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(laggingServer))
	t.Cleanup(server.Close)
	informer, err := rawrollout.NewInformer(&rest.Config{Host: server.URL}, "", 0, func(options *metav1.ListOptions) { options.LabelSelector = "own" })
	require.NoError(t, err)
	logged := logtest.NewGlobal()
	go informer.RunWithContext(t.Context())
	require.Eventually(t, func() bool { return len(informer.GetStore().ListKeys()) == 5 }, time.Minute, 10*time.Millisecond)

	for name, version := range map[string]string{"listed": "8", "hidden": "8", "watched": "9"} {
		item, _, _ := informer.GetStore().GetByKey(name)
		require.IsType(t, &rawrollout.Rollout{}, item, name)
		raw := item.(*rawrollout.Rollout)
		assert.Equal(t, version, raw.ResourceVersion, name)
		assert.Equal(t, "Rollout", raw.Kind, name)
		assert.Empty(t, raw.ManagedFields, name)
	}
	for _, name := range []string{"ordinary", "malformed"} {
		item, _, _ := informer.GetStore().GetByKey(name)
		require.IsType(t, &v1alpha1.Rollout{}, item, name)
		assert.Equal(t, new(int32(3)), item.(*v1alpha1.Rollout).Spec.Replicas, name)
	}
	require.Len(t, logged.AllEntries(), 1)
	assert.Equal(t, "malformed", logged.LastEntry().Data["rollout"])
}
