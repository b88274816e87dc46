package workload

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// The API server gives the second answer if the budget is deleted during the eviction, which a test cannot time.
func TestAPodCountsAsRemovedOnlyIfItIsWhatWasNotFound(t *testing.T) {
	for missing, wantRemoved := range map[schema.GroupResource]bool{corev1.Resource("pods"): true, policyv1.Resource("poddisruptionbudgets"): false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			status := apierrors.NewNotFound(missing, "db").ErrStatus
			status.APIVersion, status.Kind = "v1", "Status"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusNotFound)
			assert.NoError(t, json.NewEncoder(w).Encode(status))
		}))
		t.Cleanup(server.Close)
		call := &Call{Cluster: Live(kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})), Ctx: t.Context()}
		owners := []metav1.OwnerReference{{UID: "set", Controller: new(true)}}
		pod := &Pod{Ready: true, Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db-0", UID: "pod", OwnerReferences: owners}}}

		err := call.Remove(pod, nil, nil)
		assert.Equal(t, wantRemoved, err == nil, "%s: %v", missing, err)
		_, removed := call.removed.Get(pod.UID)
		assert.Equal(t, wantRemoved, removed, missing)
	}
}
