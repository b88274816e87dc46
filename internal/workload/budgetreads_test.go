package workload

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// slowBudgets is an API server that answers once it is let go. Its one budget is named after the request's path.
type slowBudgets struct {
	letGo    chan struct{}
	requests atomic.Int32
}

func (s *slowBudgets) RoundTrip(request *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	<-s.letGo
	list := `{"apiVersion":"policy/v1","kind":"PodDisruptionBudgetList","items":[{"metadata":{"name":"` + request.URL.Path + `"}}]}`
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(list))}, nil
}

func TestOnlyUpdatesOfOneNamespaceShareAReadOfBudgetsThatIsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &slowBudgets{letGo: make(chan struct{})}
		cluster := Live(kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://127.0.0.1", Transport: server}))
		reread := func(namespace string, aborted bool, settings Config) func() (Budgets, error) {
			rollout := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Status: v1alpha1.RolloutStatus{Abort: aborted}}
			defer synctest.Wait()
			return (&Call{Cluster: cluster, Ctx: t.Context(), Rollout: rollout, Settings: settings}).RereadBudgets()
		}
		requireFrom := func(namespace string, await func() (Budgets, error)) {
			budgets, err := await()
			require.NoError(t, err)
			require.Len(t, budgets, 1)
			assert.Contains(t, budgets[0].Name, "/namespaces/"+namespace+"/")
		}

		ignoring := reread("shop", false, Config{DisruptionBudgets: "ignore"})
		first, second := reread("shop", false, Config{}), reread("shop", false, Config{})
		assert.EqualValues(t, 1, server.requests.Load())
		aborting, elsewhere := reread("shop", true, Config{}), reread("bank", false, Config{})
		assert.EqualValues(t, 3, server.requests.Load())

		close(server.letGo)
		requireFrom("shop", first)
		requireFrom("shop", second)
		requireFrom("shop", aborting)
		requireFrom("bank", elsewhere)
		none, err := ignoring()
		require.NoError(t, err)
		assert.Empty(t, none)

		requireFrom("shop", reread("shop", false, Config{}))
		assert.EqualValues(t, 4, server.requests.Load(), "an answer is not kept")
	})
}
