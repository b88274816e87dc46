// Command upstream runs the end-to-end suite of Argo Rollouts, from the module cache, on the test cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/argoproj/argo-rollouts/controller"
	"golang.org/x/sync/errgroup"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// The suite's checks race with the cluster, and its own CI makes up to six attempts.
const attempts = 3

// settings are the same for both controllers.
type settings struct {
	filter           string
	parallel, repeat int
	podStartup       time.Duration
}

func main() {
	var set settings
	which := flag.String("controller", "both", `"ours", "released" for a baseline, or "both" in turn`)
	flag.StringVar(&set.filter, "run", "", "run only the tests whose Suite/Name matches this regular expression")
	flag.IntVar(&set.parallel, "parallel", 6, "how many tests run at once")
	flag.IntVar(&set.repeat, "repeat", 1, "how many times each test runs")
	// The tests look for states that last only as long as a real pod takes to start or stop.
	flag.DurationVar(&set.podStartup, "pod-startup", 1500*time.Millisecond, "how long a pod takes to start")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compare(ctx, *which, set)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "upstream:", err)
		os.Exit(1)
	}
}

func compare(ctx context.Context, which string, set settings) error {
	controllers := map[string][]string{"ours": {"ours"}, "released": {"released"}, "both": {"ours", "released"}}[which]
	if controllers == nil {
		return fmt.Errorf(`the controller is %q, but must be "ours", "released" or "both"`, which)
	}
	if set.repeat < 1 {
		return fmt.Errorf("each test must run at least once, not %d times", set.repeat)
	}
	var reports []*report
	for _, controller := range controllers {
		r, err := run(ctx, controller, set)
		if err != nil {
			return err
		}
		reports = append(reports, r)
	}
	fmt.Print("\n", summary(reports))
	// Beside ours, the released controller is only a baseline.
	return reports[0].err()
}

func run(ctx context.Context, which string, set settings) (*report, error) {
	released := which == "released"
	root, err := cluster.Root()
	if err != nil {
		return nil, err
	}
	upstream, err := manifests.UpstreamDir(root)
	if err != nil {
		return nil, err
	}
	s := &suite{sourceDir: filepath.Join(upstream, "test", "e2e"), logDir: filepath.Join(root, "bin", "test", "upstream-"+which)}
	serveMetrics := !released && metricsPortIsFree()
	tests, leftOut, err := choose(s.sourceDir, set.filter, serveMetrics)
	if err != nil {
		return nil, err
	}
	tests = slices.Repeat(tests, set.repeat)

	fmt.Printf("Running %d tests (controller: %s), %d at a time. The whole suite takes about 7 minutes.\n", len(tests), which, set.parallel)
	if err := errors.Join(os.RemoveAll(s.logDir), os.MkdirAll(s.logDir, 0o755), s.compile(ctx, root)); err != nil {
		return nil, err
	}
	s.cluster, err = cluster.Start(ctx, cluster.Options{
		Manifests: []string{filepath.Join(s.sourceDir, "crds")},
		Kubelet:   kubelet.Options{Startup: set.podStartup, Termination: min(set.podStartup, time.Second)},
	})
	if err != nil {
		return nil, err
	}
	defer s.cluster.Stop()
	if err := errors.Join(s.serveOldTrafficSplits(ctx), s.startController(ctx, released, serveMetrics)); err != nil {
		return nil, err
	}
	results, err := s.runAll(ctx, tests, set.parallel)
	return &report{controller: which, results: results, leftOut: leftOut}, err
}

func metricsPortIsFree() bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", controller.DefaultMetricsPort))
	return err == nil && listener.Close() == nil
}

// choose returns the tests to run, and how many that match the filter cannot be run.
func choose(dir, filter string, serveMetrics bool) (tests []testCase, leftOut int, err error) {
	wanted, filterErr := regexp.Compile(filter)
	all, catalogErr := catalog(dir)
	if err := errors.Join(filterErr, catalogErr); err != nil {
		return nil, 0, err
	}
	for _, test := range all {
		switch {
		case !wanted.MatchString(test.String()):
		case slices.Contains(callsOtherHosts, test.name):
			fmt.Printf("Leaving out %s, which calls another host.\n", test)
			leftOut++
		case test.name == metricsTest && !serveMetrics:
			fmt.Printf("Leaving out %s, as the controller cannot have port %d on loopback.\n", test, controller.DefaultMetricsPort)
			leftOut++
		default:
			tests = append(tests, test)
		}
	}
	if len(tests) == 0 {
		return nil, 0, fmt.Errorf("no test to run matches %q", filter)
	}
	return tests, leftOut, nil
}

func (s *suite) runAll(ctx context.Context, tests []testCase, parallel int) ([]result, error) {
	results := make([]result, len(tests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, test := range tests {
		group.Go(func() error {
			r := result{test: test, outcome: failed}
			for r.outcome == failed && len(r.logFiles) < attempts {
				outcome, logFile, err := s.attempt(ctx, test)
				if err != nil {
					return err
				}
				r.outcome, r.logFiles = outcome, append(r.logFiles, logFile)
			}
			fmt.Println(r)
			results[i] = r
			return nil
		})
	}
	return results, group.Wait()
}
