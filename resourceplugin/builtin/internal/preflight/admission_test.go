package preflight

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func TestARefusalIsComparedWithTheRunningTemplate(t *testing.T) {
	refused := apierrors.NewBadRequest("policy one: no")
	for name, test := range map[string]struct {
		running         *apierrors.StatusError
		reason, warning string
	}{
		"admitted":           {reason: "policy one: no"},
		"refused by another": {running: apierrors.NewBadRequest("policy two: no"), reason: "policy one: no"},
		"refused alike":      {running: refused, warning: "a dry run does not admit the running template either"},
		"not answered": {
			running: apierrors.NewInternalError(errors.New("the webhook is down")),
			warning: "the dry run of the running template, to compare with, has failed (Internal error occurred: the webhook is down)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := checksAgainst(t, map[string]*apierrors.StatusError{"old": test.running, "new": refused})
			old := &workload.Pod{Revision: "old"}
			replacement, _ := c.candidateFor(old, "new")

			assert.Equal(t, test.reason, c.refusalOf(old, "new", replacement))
			if test.warning == "" {
				assert.Empty(t, c.call.Result.Warnings)
				return
			}
			require.Len(t, c.call.Result.Warnings, 1)
			assert.Equal(t, test.warning+", so pods are replaced although one on revision new is refused: policy one: no", c.call.Result.Warnings[0].Message)
		})
	}
}

// checksAgainst has an API server that answers each revision's pod with its error, and admits it if that is nil.
func checksAgainst(t *testing.T, answers map[string]*apierrors.StatusError) checks {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var pod corev1.Pod
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&pod))
		if answer := answers[pod.Name]; answer != nil {
			status := answer.Status()
			status.APIVersion, status.Kind = "v1", "Status"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(status.Code))
			assert.NoError(t, json.NewEncoder(w).Encode(status))
		}
	}))
	t.Cleanup(server.Close)

	var saved []*appsv1.ControllerRevision
	for revision := range answers {
		stored := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.RevisionAnnotation: revision}}}
		stored.Data.Raw = []byte(`{"spec": {"template": {}}}`)
		saved = append(saved, stored)
	}
	build := func(_ *workload.Pod, revision string, _ *corev1.PodTemplateSpec) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: revision}}
	}
	call := &workload.Call{Cluster: workload.Live(kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})), Ctx: t.Context()}
	return checks{Plan{History: workload.NewHistory(&appsv1.StatefulSet{}, nil, saved), Build: build}, call}
}
