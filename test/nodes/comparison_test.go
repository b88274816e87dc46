//go:build linux

package nodes

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// targetShare is the most that a preset should leave of a plain rolling update's time without writes.
const targetShare = 0.6

// comparison has each round of a preset's changes, and of the plain updates of the same pods.
type comparison struct {
	workload               string
	plain, updates, aborts series
}

// series is one change, made several times.
type series []figures

func (s series) meanUnserved() time.Duration {
	var total time.Duration
	for _, one := range s {
		unserved, _ := one.unserved()
		total += unserved
	}
	return total / time.Duration(len(s))
}

// shareOf says how the time without writes compares with the baseline's, and whether that meets the target.
func (s series) shareOf(baseline series) string {
	own, other := s.meanUnserved().Seconds(), baseline.meanUnserved().Seconds()
	switch {
	case other == 0 && own == 0:
		return "no gap in either"
	case other == 0:
		return "missed"
	case own > targetShare*other:
		return fmt.Sprintf("%.2f, missed", own/other)
	}
	return fmt.Sprintf("%.2f", own/other)
}

func (s series) row(share string) string {
	var times []time.Duration
	var changes []int
	lost := 0
	for _, one := range s {
		unserved, _ := one.unserved()
		times, changes, lost = append(times, unserved), append(changes, one.database.leaderChanges), lost+len(one.database.lost)
	}
	leaderChanges := fmt.Sprint(slices.Min(changes))
	if slices.Max(changes) > slices.Min(changes) {
		leaderChanges += fmt.Sprint(" to ", slices.Max(changes))
	}
	return fmt.Sprintf("| %s | %s | %d | %s | %.2f (%.1f to %.1f) | %s |", s[0].workload, s[0].change, lost, leaderChanges,
		s.meanUnserved().Seconds(), slices.Min(times).Seconds(), slices.Max(times).Seconds(), share)
}

func (c comparison) rows() []string {
	return []string{c.plain.row(""), c.updates.row(c.updates.shareOf(c.plain)), c.aborts.row(c.aborts.shareOf(c.plain))}
}

var comparisons struct {
	sync.Mutex
	made []comparison
}

func addComparison(one comparison) {
	comparisons.Lock()
	defer comparisons.Unlock()
	comparisons.made = append(comparisons.made, one)
}

// printComparisons prints the presets' table of docs/real-nodes.md.
func printComparisons() {
	if len(comparisons.made) == 0 {
		return
	}
	slices.SortFunc(comparisons.made, func(a, b comparison) int {
		return strings.Compare(strings.ToLower(a.workload), strings.ToLower(b.workload))
	})
	fmt.Printf("\nWith a preset, over %d rounds. The target is a share of at most %.1f:\n\n", *rounds, targetShare)
	fmt.Println("| Preset | Change | Writes lost | Leader changes | Unserved, s: mean (range) | Share of plain |\n|---|---|---|---|---|---|")
	for _, one := range comparisons.made {
		fmt.Println(strings.Join(one.rows(), "\n"))
	}
}

func TestAComparisonSaysWhenTheTargetIsMissed(t *testing.T) {
	round := func(change, outcomes string, leaderChanges int) figures {
		return figures{"db", change, []attempts{attemptsOf(outcomes, 0)}, &databaseFigures{leaderChanges: leaderChanges}}
	}
	seen := comparison{
		plain:   series{round("plain", "+---+---+", 2), round("plain", "+---+---+---+", 3)},
		updates: series{round("update", "+----+", 1)},
		aborts:  series{round("abort", "+------+", 1)},
	}
	assert.Equal(t, []string{
		"| db | plain | 0 | 2 to 3 | 1.00 (0.8 to 1.2) |  |",
		"| db | update | 0 | 1 | 0.50 (0.5 to 0.5) | 0.50 |",
		"| db | abort | 0 | 1 | 0.70 (0.7 to 0.7) | 0.70, missed |",
	}, seen.rows())
	served := series{round("plain", "+++", 2)}
	assert.Equal(t, "missed", seen.updates.shareOf(served))
	assert.Equal(t, "no gap in either", served.shareOf(served))
}
