// Package monitoring tests the gauges, and the alert rules and the dashboard that are built on them.
package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	shipped       = "../../manifests/monitoring/"
	halfThenPause = "canary: {steps: [{setWeight: 50}, {pause: {}}]}"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }

func findPromtool(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("promtool"); err == nil {
		return program, nil
	}
	dir, err := cluster.Cached("promtool", func(dir string) error { return cluster.Run(ctx, "testdata", "sh", "promtool.sh", dir) })
	return filepath.Join(dir, "usr", "bin", "promtool"), err
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool, err := findPromtool(t.Context())
	require.NoError(t, err, "put promtool on the PATH")
	require.NoError(t, cluster.Run(t.Context(), "testdata", promtool, "test", "rules", "alerts_test.yaml"))
}

// startPrometheus returns a server that scrapes the test's controller.
func startPrometheus(t *testing.T, h *harness.H) promv1.API {
	target, urlErr := url.Parse(h.Controller.MetricsURL)
	port, portErr := cluster.FreePort()
	program, programErr := cluster.Tool(t.Context(), "prometheus", "prometheus=2.34")
	require.NoError(t, errors.Join(urlErr, portErr, programErr))
	dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", port)
	config := fmt.Appendf(nil, "scrape_configs: [{job_name: rollouts, scrape_interval: 1s, honor_labels: true, static_configs: [{targets: [%q]}]}]", target.Host)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), config, 0o644))
	command := exec.Command(program, "--web.listen-address="+address, "--config.file=prometheus.yml", "--storage.tsdb.path=data")
	command.Dir = dir
	process, err := cluster.StartProcess(command, filepath.Join(dir, "log"))
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	client, err := promapi.NewClient(promapi.Config{Address: "http://" + address})
	require.NoError(t, err)
	return promv1.NewAPI(client)
}

// dashboardQueries returns each query as Grafana would send it for one namespace.
func dashboardQueries(t *testing.T, namespace string) (queries []string) {
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	text, err := os.ReadFile(shipped + "dashboard.json")
	require.NoError(t, err)
	filled := strings.NewReplacer("$namespace", namespace, "$name", ".*", "$__rate_interval", "1m", " or vector(0)", "").Replace(string(text))
	require.NoError(t, json.Unmarshal([]byte(filled), &dashboard))
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets)
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, "count by ($2) ($1)"))
		}
	}
	return queries
}

// alertQueries returns what each rule asks for, without the threshold or the absence that makes it an alert.
func alertQueries(t *testing.T) (queries []string) {
	var file struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	text, err := os.ReadFile(shipped + "alerts.yaml")
	require.NoError(t, errors.Join(err, yaml.Unmarshal(text, &file)))
	for _, rule := range file.Groups[0].Rules {
		queries = append(queries, regexp.MustCompile(`^absent| > \d+$`).ReplaceAllString(rule.Expr, ""))
	}
	return queries
}

var grouping = regexp.MustCompile(`^\w+ by \(([^)]*)\)`)

func TestEveryQueryFindsRealSeries(t *testing.T) {
	h := harness.New(t)
	prometheus := startPrometheus(t, h)
	stuck, aborted, abandoned := h.StatefulSet("stuck", 2), h.StatefulSet("aborted", 2), h.StatefulSet("abandoned", 2)
	stuck.Patch(`metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"updateStrategy":{"type":"OnDelete"}}}'}}`)
	stuck.Rollout(halfThenPause)
	stuck.SetImage("v2-neverready")
	pausedUpdate(aborted).Abort()
	pausedUpdate(abandoned).Delete()

	queries := append(dashboardQueries(t, h.Namespace), alertQueries(t)...)
	require.Len(t, queries, 17)
	for _, query := range queries {
		h.Eventually(func() error {
			result, _, err := prometheus.Query(h.Ctx, query, time.Now())
			series, _ := result.(model.Vector)
			if len(series) == 0 {
				return errors.Join(err, fmt.Errorf("no series for %s", query))
			}
			// A label that does not exist is no error to Prometheus.
			if labels := grouping.FindStringSubmatch(query); labels != nil {
				return harness.Equal("labels of "+query, len(series[0].Metric), len(strings.Split(labels[1], ",")))
			}
			return nil
		})
	}
}

func pausedUpdate(workload *harness.Workload) *harness.Rollout {
	rollout := workload.Rollout(halfThenPause)
	workload.SetImage("v2")
	rollout.WaitPausedAt(1)
	return rollout
}
