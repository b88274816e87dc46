package manager

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// rewatchAlarm rings when the Rollout watch is opened again before its time was up. Applying a CRD does that, and
// is otherwise invisible: the watch resumes, and the cache keeps fields that the API server now hides.
type rewatchAlarm struct {
	next http.RoundTripper
	// ring is set before the first watch.
	ring func()

	mu      sync.Mutex
	expires time.Time
}

func (a *rewatchAlarm) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := a.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || !strings.HasSuffix(request.URL.Path, "/rollouts") {
		return response, err
	}
	query := request.URL.Query()
	if timeout, err := strconv.Atoi(query.Get("timeoutSeconds")); err == nil && query.Get("watch") == "true" {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.ring != nil && time.Now().Before(a.expires) {
			a.ring()
		}
		a.expires = sent.Add(time.Duration(timeout) * time.Second)
	}
	return response, nil
}
