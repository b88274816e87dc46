// Package bench_test measures each speed target beside its baseline. "make bench" runs it, and docs/performance.md
// gives the method.
package bench_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// rows is the table that ends the run.
var rows []string

func TestMain(m *testing.M) {
	code := m.Run()
	if len(rows) > 0 {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\nBENCHMARK\tMEASURE\tRESULT\tBASELINE\tRATIO\tTARGET\t\n", strings.Join(rows, ""))
		if table.Flush() != nil {
			code = 1
		}
	}
	os.Exit(code)
}

// unit is the format of a figure.
type unit string

const (
	count        unit = "%.0f"
	seconds      unit = "%.2f s"
	milliseconds unit = "%.1f ms"
	mebibytes    unit = "%.1f MiB"
	kibibytes    unit = "%.1f KiB"
)

func (u unit) of(figure float64) string { return fmt.Sprintf(string(u), figure) }

// atMost records a figure that has a limit.
func atMost(b *testing.B, measure string, in unit, result, limit float64) {
	record(b, result <= limit, measure, in.of(result), "", "", "≤ "+in.of(limit))
}

// atMostTimes records a figure whose limit is a multiple of its baseline.
func atMostTimes(b *testing.B, measure string, in unit, result, baseline, limit float64) {
	ratio := result / baseline
	record(b, ratio <= limit, measure, in.of(result), in.of(baseline), fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("≤ %g×", limit))
}

// compare records a figure that has a baseline and no target.
func compare(b *testing.B, measure string, in unit, result, baseline float64) {
	addRow(b, measure, in.of(result), in.of(baseline), fmt.Sprintf("%.2f×", result/baseline), "", "")
}

func record(b *testing.B, holds bool, cells ...string) {
	verdict := "holds"
	if !holds {
		verdict = "MISSED"
		b.Fail()
	}
	addRow(b, append(cells, verdict)...)
}

// addRow also logs the row, so that a run that is cut short has shown it.
func addRow(b *testing.B, cells ...string) {
	b.Log(strings.Join(cells, " | "))
	rows = append(rows, fmt.Sprintf("%s\t%s\n", strings.TrimPrefix(b.Name(), "Benchmark"), strings.Join(cells, "\t")))
	b.ReportMetric(0, "ns/op") // Hides a time that is mostly set-up.
}

// requests are calls to the API server.
type requests []cluster.Request

func (all requests) where(keep func(cluster.Request) bool) requests {
	return slices.DeleteFunc(slices.Clone(all), func(request cluster.Request) bool { return !keep(request) })
}

// ofController leaves out the events too, which a controller sends in its own time.
func (all requests) ofController() requests {
	return all.where(func(r cluster.Request) bool { return r.IsControllers() && r.ObjectRef.Resource != "events" })
}

// others is what ofController leaves out.
func (all requests) others() requests {
	return all.where(func(r cluster.Request) bool { return !r.IsControllers() || r.ObjectRef.Resource == "events" })
}

func (all requests) writes() float64 { return float64(len(all.where(cluster.Request.IsWrite))) }

// String counts the requests by verb and resource.
func (all requests) String() string {
	counts := map[string]int{}
	for _, request := range all {
		counts[request.String()]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
	}
	return strings.Join(parts, ", ")
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
