package dashboard

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

func TestTheFirstWriteToTheRolloutNamesItsVersion(t *testing.T) {
	const rollout = "/proxy/apis/argoproj.io/v1alpha1/namespaces/data/rollouts/db"
	p := &precondition{rollout: types.NamespacedName{Namespace: "data", Name: "db"}, resourceVersion: "7"}
	sent := func(method, path string, contentType types.PatchType, body string, code int) string {
		request := httptest.NewRequest(method, path, strings.NewReader(body))
		request.Header.Set("Content-Type", string(contentType))
		response, err := p.send(roundTripper(func(r *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: code, Body: r.Body}, nil
		}), request)
		require.NoError(t, err)
		defer response.Body.Close()
		echo, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(echo)
	}

	assert.JSONEq(t, `{}`, sent("PUT", "/apis/apps/v1/namespaces/data/statefulsets/db", "application/json", `{}`, 409))
	assert.False(t, p.failed.Load())
	assert.JSONEq(t, `{"metadata":{"name":"db","resourceVersion":"7"},"spec":{}}`,
		sent("PUT", rollout, "application/json", `{"metadata":{"name":"db","resourceVersion":"8"},"spec":{}}`, 409))
	assert.JSONEq(t, `[{"op":"remove","path":"/a"},{"op":"replace","path":"/metadata/resourceVersion","value":"7"}]`,
		sent("PATCH", rollout, types.JSONPatchType, `[{"op":"remove","path":"/a"}]`, 409))
	assert.True(t, p.failed.Load())
	assert.JSONEq(t, `{"metadata":{"resourceVersion":"7"},"status":{"pauseConditions":null}}`,
		sent("PATCH", rollout+"/status", types.MergePatchType, `{"status":{"pauseConditions":null}}`, 200))
	assert.JSONEq(t, `{"spec":{"paused":false}}`, sent("PATCH", rollout, types.MergePatchType, `{"spec":{"paused":false}}`, 200))
	assert.False(t, p.failed.Load())
}
