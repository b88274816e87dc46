package watch

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestALiveReadOutlastsAPassingFailure(t *testing.T) {
	for name, c := range map[string]struct {
		code               int
		failures, requests int32
		fails              bool
	}{
		"two errors":        {code: http.StatusInternalServerError, failures: 2, requests: 3},
		"a lasting error":   {code: http.StatusInternalServerError, failures: 9, requests: 3, fails: true},
		"too many requests": {code: http.StatusTooManyRequests, failures: 1, requests: 2},
		"a refusal":         {code: http.StatusForbidden, failures: 1, requests: 1, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) <= c.failures {
					w.WriteHeader(c.code)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write([]byte(`{"apiVersion": "apps/v1", "kind": "ControllerRevisionList"}`))
			}))
			defer server.Close()

			_, err := Revisions.List(t.Context(), Source{Kube: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})}, "default", labels.Everything())
			assert.Equal(t, c.fails, err != nil, "error: %v", err)
			assert.Equal(t, c.requests, requests.Load())
		})
	}
}
