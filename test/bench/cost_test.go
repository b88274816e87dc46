package bench_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

const needsLinux = "memory and CPU are read from /proc, so this benchmark needs Linux"

// cost is what some work took. Requests and CPU are counted until the controller falls quiet.
type cost struct {
	seconds float64
	// cpuSeconds are the controller's.
	cpuSeconds float64
	// requests are everyone's.
	requests requests
}

func medianOf(costs []cost, figure func(cost) float64) float64 {
	var figures []float64
	for _, each := range costs {
		figures = append(figures, figure(each))
	}
	return median(figures)
}

func (c cost) time() float64 { return c.seconds }

// writes are the controller's.
func (c cost) writes() float64 { return c.requests.ofController().writes() }

// load is the number of requests that the API server had to answer.
func (c cost) load() float64 { return float64(len(c.requests)) }

// measure also logs who used the CPU, and for what requests.
func (s *stage) measure(name string, work func()) cost {
	s.settle()
	before, start := s.cpuTimes(), time.Now()
	work()
	took := cost{seconds: time.Since(start).Seconds(), requests: s.settle()}
	after := s.cpuTimes()
	var shares []string
	for _, process := range slices.SortedFunc(maps.Keys(after), func(a, b process) int { return a.id - b.id }) {
		used := after[process] - before[process]
		shares = append(shares, fmt.Sprintf("%s %.2f", process.name, used))
		if s.controller != nil && process.id == s.controller.PID() {
			took.cpuSeconds = used
		}
	}
	s.Logf("%s: %.2f s\nCPU seconds: %s\nthe controller: %s\nthe rest: %s", name, took.seconds, strings.Join(shares, ", "), took.requests.ofController(), took.requests.others())
	return took
}

type process struct {
	id   int
	name string
}

// cpuTimes has the seconds of this process, which simulates the kubelets, and of those that it has started.
func (s *stage) cpuTimes() map[process]float64 {
	all, err := procfs.AllProcs()
	require.NoError(s, err, needsLinux)
	times := map[process]float64{}
	for _, each := range all {
		// Any other process may have ended since it was listed.
		if stat, err := each.Stat(); err == nil && (stat.PID == os.Getpid() || stat.PPID == os.Getpid()) {
			times[process{stat.PID, stat.Comm}] = stat.CPUTime()
		}
	}
	return times
}

// peakMemory is the most that the controller has had resident since it started, in MiB.
func (s *stage) peakMemory() float64 {
	controller, err := procfs.NewProc(s.controller.PID())
	require.NoError(s, err, needsLinux)
	status, err := controller.NewStatus()
	require.NoError(s, err)
	return float64(status.VmHWM) / (1 << 20)
}
