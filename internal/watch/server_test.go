package watch_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	patience = time.Minute
	tick     = 5 * time.Millisecond
)

var rollout = cache.NewObjectName("prod", "db")

// apiServer lists and watches one kind, with the paging rules of a real API server.
type apiServer struct {
	apiVersion, kind string
	count            int
	// item returns an object as JSON.
	item func(index int) string
	// expireTokens answers 410 to every request for a further page.
	expireTokens bool
	// beforeLastPage, if set, is called while the client holds all the other pages.
	beforeLastPage func()

	events  chan string
	mu      sync.Mutex
	queries []url.Values
	wakes   atomic.Int32
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	s.mu.Lock()
	s.queries = append(s.queries, query)
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case query.Has("watch"):
		s.stream(w, r)
	case query.Has("continue") && s.expireTokens:
		w.WriteHeader(http.StatusGone)
		_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`))
	default:
		s.list(w, query)
	}
}

func (s *apiServer) stream(w http.ResponseWriter, r *http.Request) {
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case event := <-s.events:
			_, _ = w.Write([]byte(event))
		case <-r.Context().Done():
			return
		}
	}
}

func (s *apiServer) list(w http.ResponseWriter, query url.Values) {
	first, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	end, metadata := s.count, metav1.ListMeta{ResourceVersion: "1"}
	if limit > 0 && first+limit < s.count {
		end = first + limit
		metadata.Continue = strconv.Itoa(end)
	} else if s.beforeLastPage != nil {
		s.beforeLastPage()
	}
	var items []json.RawMessage
	for i := first; i < end; i++ {
		items = append(items, json.RawMessage(s.item(i)))
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": s.apiVersion, "kind": s.kind + "List", "metadata": metadata, "items": items})
}

func (s *apiServer) requests() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queries
}

// modify sends a watch event. The fields are an object's JSON without its braces.
func (s *apiServer) modify(fields string) {
	s.events <- `{"type": "MODIFIED", "object": {"apiVersion": "` + s.apiVersion + `", "kind": "` + s.kind + `", ` + fields + "}}\n"
}

func (s *apiServer) start(t testing.TB) watch.Source {
	t.Helper()
	s.events = make(chan string)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	kube, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL, QPS: -1})
	require.NoError(t, err)
	hub := watch.NewHub(t.Context(), kube, nil, "")
	hub.OnChange(func(cache.ObjectName, watch.Urgency) { s.wakes.Add(1) })
	return watch.Source{Kube: kube, Hub: hub}
}

// subscribe waits until the cache is full.
func subscribe(t testing.TB, source watch.Source, watches ...resourceplugin.Watch) {
	t.Helper()
	require.Eventually(t, func() bool {
		covered, err := source.Hub.Subscribe(rollout, watches, source.Hub.Now())
		return covered && err == nil
	}, patience, tick)
}
