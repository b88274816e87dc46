//go:build linux

package nodes

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const throughTraefik = `strategy: {canary: {stableService: web, canaryService: web-next, trafficRouting: {traefik: {weightedTraefikServiceName: web}}}}`

// site is a web set behind Traefik. It has a page for its weighted route, and one for each of its two Services.
type site struct {
	*workload
	weighted, main, next page
}

func deploySite(h *harness.H) site {
	h.T.Helper()
	router := startTraefik(h)
	s := site{deploy(h, "Web", "StatefulSet", "web", 3), page(router + "/weighted"), page(router + "/main"), page(router + "/next")}
	s.check = func(seen figures) {
		if seen.change != crashesAfterReady {
			assert.Empty(h.T, seen.failures(), "failed requests in %q", seen.change)
		}
	}
	return s
}

// waitShares waits until a hundred requests in a row are answered by these versions. Traefik takes its turns in a fixed
// order, so no other client may be using the page.
func (s site) waitShares(from page, want map[string]int) {
	s.h.T.Helper()
	s.h.Eventually(func() error {
		got := map[string]int{}
		for range 100 {
			version, err := from.version(s.h.Ctx)
			if err != nil {
				return err
			}
			got[version]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("%s is answered by %v, want %v", from, got, want)
		}
		return nil
	})
}

func TestWebBehindTraefik(t *testing.T) {
	s := deploySite(harness.New(t))
	s.clients, s.spec = []request{s.weighted.fetch}, []string{throughTraefik}
	s.goThroughReleases()
}

func TestTraefikSendsEachRevisionItsWeight(t *testing.T) {
	s := deploySite(harness.New(t))
	rollout := harness.PausedCanary(s.Workload, 5, throughTraefik)
	s.waitShares(s.weighted, map[string]int{"v1": 95, "v2": 5})
	rollout.Abort()
	s.waitShares(s.weighted, map[string]int{"v1": 100})
	s.waitRolledBack(rollout, "v1")
}

func TestBlueGreen(t *testing.T) {
	t.Parallel()
	for mode, title := range map[string]string{"inPlace": "Blue-green in place", "sideBySide": "Blue-green side by side"} {
		t.Run(mode, func(t *testing.T) {
			s := deploySite(harness.New(t))
			s.clients = []request{s.main.fetch}
			rollout := s.Rollout("blueGreen: {activeService: web, previewService: web-next, autoPromotionEnabled: false, scaleDownDelaySeconds: 5}",
				"resourcePlugin: {config: {blueGreen: "+mode+"}}")
			preview := func(stable, version string) {
				s.SetImage(version)
				rollout.WaitPhase(harness.Paused)
				s.waitShares(s.next, map[string]int{version: 100})
				s.waitShares(s.main, map[string]int{stable: 100})
			}
			s.measure(title, func() {
				preview("v1", "v2")
				rollout.Promote()
				s.waitShares(s.main, map[string]int{"v2": 100})
				rollout.WaitPhase(harness.Healthy)
				s.waitAll("v2")
			})
			s.measure(title+", aborted", func() {
				preview("v2", "v3")
				rollout.Abort()
				s.waitRolledBack(rollout, "v2")
				s.waitShares(s.next, map[string]int{"v2": 100})
				s.h.Eventually(func() error { return harness.Equal("pods", len(s.h.Pods()), s.size) })
			})
		})
	}
}
