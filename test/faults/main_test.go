// Package faults_test runs scenarios while the controller crashes, reads stale caches, gets errors or loses its
// lease, and compares each run with a clean one. docs/faults.md gives the method.
package faults_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var (
	controlPlane *cluster.Cluster
	// steady serves the runs that do not stop their controller.
	steady *controller
	// metricURL answers the scenarios' analysis.
	metricURL string
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{NoController: true, Setup: func(ctx context.Context, c *cluster.Cluster) (err error) {
		controlPlane = c
		metricURL = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`{"ok": true}`))
		})).URL
		steady, err = startController(ctx, "steady")
		return err
	}})
}

// controller is a controller behind a proxy of its own. It serves the Rollouts that have its instance id.
type controller struct {
	*cluster.Controller
	instanceID string
	proxy      *proxy
}

func startController(ctx context.Context, instanceID string, args ...string) (*controller, error) {
	proxy, err := startProxy()
	if err != nil {
		return nil, err
	}
	process, err := controlPlane.StartController(ctx, cluster.ControllerOptions{
		Server: proxy.url,
		Args:   append([]string{"--instance-id=" + instanceID, "--qps=1000", "--burst=2000", "--loglevel=warn"}, args...),
	})
	return &controller{process, instanceID, proxy}, err
}

func ownController(t *testing.T, instanceID string, args ...string) *controller {
	t.Helper()
	c, err := startController(t.Context(), instanceID, args...)
	require.NoError(t, err)
	t.Cleanup(c.Kill)
	return c
}

// subtests run side by side. They mostly wait, so they have a limit of their own in place of -parallel.
type subtests struct {
	sync.WaitGroup
	t     *testing.T
	slots chan struct{}
}

func atOnce(t *testing.T, limit int) *subtests {
	return &subtests{t: t, slots: make(chan struct{}, limit)}
}

// under shares the limit with the subtests of another test.
func (s *subtests) under(t *testing.T) *subtests { return &subtests{t: t, slots: s.slots} }

func (s *subtests) run(name string, test func(*testing.T)) {
	s.slots <- struct{}{}
	s.Go(func() {
		defer func() { <-s.slots }()
		s.t.Run(name, test)
	})
}

// forEachScenario lets plan start the runs of each scenario, once its clean run is known, and waits for them.
func forEachScenario(t *testing.T, limit int, plan func(runs *subtests, s *scenario, clean *outcome)) {
	all, perScenario := atOnce(t, limit), atOnce(t, len(scenarios))
	for _, s := range scenarios {
		perScenario.run(s.name, func(t *testing.T) {
			runs := all.under(t)
			plan(runs, s, s.cleanRun(t))
			runs.Wait()
		})
	}
	perScenario.Wait()
}
