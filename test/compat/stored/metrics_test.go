package stored

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const metricsFile = "metrics.txt"

func TestRecordMetrics(t *testing.T) {
	recording := release.Recording(t)
	require.NotEmpty(t, releasedController, "set RELEASED_CONTROLLER")
	// Being first and alone keeps out the counters that appear only after some fault.
	h := harness.Serial(t)
	h.StatefulSet("db", 1).Rollout(half)
	waitReconciled(h)
	text, err := scrape(h)
	require.NoError(t, err)
	recording.WriteLines(t, metricsFile, describeMetrics(t, text))
}

func TestMetrics(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 1).Rollout(half)
	for _, released := range release.All(t) {
		h.Eventually(func() error {
			text, err := scrape(h)
			require.NoError(t, err)
			if lost := release.Lost(released.Lines(t, metricsFile), describeMetrics(t, text)); len(lost) > 0 {
				return fmt.Errorf("these metrics of %s have gone or changed: %q", released.Name, lost)
			}
			return nil
		})
	}
}

func TestMetricsCheckFindsBreaks(t *testing.T) {
	const released = "# TYPE calls counter\ncalls{plugin=\"a\"} 1\n"
	lost := func(today string) []string {
		return release.Lost(describeMetrics(t, []byte(released)), describeMetrics(t, []byte(today)))
	}
	assert.Empty(t, lost("# TYPE calls counter\ncalls{plugin=\"b\"} 2\nadded 1\n"))
	for from, to := range map[string]string{"calls": "requests", "counter": "gauge", "plugin": "name", "}": `,added="b"}`} {
		assert.Equal(t, []string{"calls counter {plugin}"}, lost(strings.ReplaceAll(released, from, to)), "%s to %s", from, to)
	}
}

func scrape(h *harness.H) ([]byte, error) {
	response, err := http.Get(h.Controller.MetricsURL)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func waitServing(h *harness.H) {
	h.Eventually(func() error {
		_, err := scrape(h)
		return err
	})
}

// describeMetrics gives each metric's name, type and label names. Those of the Go runtime and the process are left
// out, because they vary with the toolchain and the system.
func describeMetrics(t *testing.T, text []byte) []string {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	require.NoError(t, err)
	var facts []string
	for name, family := range families {
		if strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_") {
			continue
		}
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetName())
			}
			slices.Sort(labels)
			facts = append(facts, fmt.Sprintf("%s %s {%s}", name, strings.ToLower(family.GetType().String()), strings.Join(labels, ",")))
		}
	}
	return facts
}
