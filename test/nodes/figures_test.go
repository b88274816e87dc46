//go:build linux

package nodes

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// figures are what a workload's clients saw of one change.
type figures struct {
	workload, change string
	clients          []attempts
	// database is nil for a workload that stores nothing.
	database *databaseFigures
}

type databaseFigures struct {
	lost          []int
	leaderChanges int
}

func (f figures) failures() []error { return slices.Concat(f.clients...).failures() }

// unserved returns the sum of the clients' gaps, and the longest.
func (f figures) unserved() (sum, longest time.Duration) {
	for _, client := range f.clients {
		for _, gap := range client.gaps() {
			sum, longest = sum+gap, max(longest, gap)
		}
	}
	return sum, longest
}

func (f figures) row() string {
	unserved, longest := f.unserved()
	lost, leaderChanges := "", ""
	if f.database != nil {
		lost, leaderChanges = strconv.Itoa(len(f.database.lost)), strconv.Itoa(f.database.leaderChanges)
	}
	return fmt.Sprintf("| %s | %s | %s | %.1f | %.1f | %s | %d of %d |", f.workload, f.change, lost,
		unserved.Seconds(), longest.Seconds(), leaderChanges, len(f.failures()), len(slices.Concat(f.clients...)))
}

var table struct {
	sync.Mutex
	rows []figures
}

func addToTable(row figures) {
	table.Lock()
	defer table.Unlock()
	table.rows = append(table.rows, row)
}

// printTable prints the table of docs/real-nodes.md.
func printTable() {
	if len(table.rows) == 0 {
		return
	}
	slices.SortStableFunc(table.rows, func(a, b figures) int {
		return strings.Compare(strings.ToLower(a.workload), strings.ToLower(b.workload))
	})
	fmt.Printf("\nOn real nodes, with cgroups %s:\n\n", sandbox.CgroupVersion())
	fmt.Println("| Workload | Change | Writes lost | Unserved, s | Longest gap, s | Leader changes | Failed requests |\n|---|---|---|---|---|---|---|")
	for _, row := range table.rows {
		fmt.Println(row.row())
	}
}

// attemptsOf has a request every 100 ms, which is answered for a "+" and refused for a "-".
func attemptsOf(outcomes string, offset time.Duration) attempts {
	var made attempts
	for i, outcome := range outcomes {
		start := time.Unix(0, 0).Add(offset + time.Duration(i)*100*time.Millisecond)
		made = append(made, attempt{start: start, end: start.Add(time.Millisecond)})
		if outcome == '-' {
			made[i].err = errors.New("refused")
		}
	}
	return made
}

func TestFiguresAddUpWhatTheClientsSaw(t *testing.T) {
	first, second := attemptsOf("++----++-+--+", 0), attemptsOf("++++++--+++++", 50*time.Millisecond)
	row := figures{"db", "update", []attempts{first, second}, &databaseFigures{lost: []int{4, 5}, leaderChanges: 3}}.row()
	assert.Equal(t, "| db | update | 2 | 1.1 | 0.5 | 3 | 9 of 26 |", row)
	assert.False(t, failedTogether(first, second))
	assert.True(t, failedTogether(first, attemptsOf("+++-+", 50*time.Millisecond)))
}
