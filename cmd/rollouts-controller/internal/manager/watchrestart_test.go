package manager

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout"
)

// This runs a real informer, so that it fails if client-go stops showing its watches to the tweak function.
func TestAWatchThatTheServerClosesEarlyIsNoticed(t *testing.T) {
	var watches, restarts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if !r.URL.Query().Has("watch") {
			_, _ = io.WriteString(w, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "RolloutList", "items": []}`)
		} else if watches.Add(1) > 1 {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	observer := watchRestarts{onEarlyRestart: func() { restarts.Add(1) }}
	informer, err := rollout.NewInformer(&rest.Config{Host: server.URL}, "", 0, observer.observe)
	require.NoError(t, err)
	go informer.RunWithContext(t.Context())

	require.Eventually(t, func() bool { return watches.Load() == 2 }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, int32(1), restarts.Load())
}

func TestAWatchThatTimesOutIsNotAnEarlyRestart(t *testing.T) {
	observer := watchRestarts{onEarlyRestart: func() { t.Error("a restart was reported") }}
	observer.observe(&metav1.ListOptions{TimeoutSeconds: new(int64(0))})
	observer.observe(&metav1.ListOptions{TimeoutSeconds: new(int64(600))})
}
