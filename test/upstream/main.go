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
	"sync"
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

// expectedSkips need a real AWS load balancer or App Mesh. Any other skip means that the set-up is incomplete.
var expectedSkips = regexp.MustCompile(`^TestAppMeshSuite/|^TestAWSSuite/TestALB(CanaryUpdate|CanaryUpdateMultiIngress|BlueGreenUpdate)$`)

func main() {
	which := flag.String("controller", "ours", `"ours", or "released" for a baseline`)
	filter := flag.String("run", "", "run only the tests whose Suite/Name matches this regular expression")
	parallel := flag.Int("parallel", 6, "how many tests run at once")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *which, *filter, *parallel)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "upstream:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, which, filter string, parallel int) error {
	released := which == "released"
	if !released && which != "ours" {
		return fmt.Errorf(`the controller is %q, but must be "ours" or "released"`, which)
	}
	root, err := cluster.Root()
	if err != nil {
		return err
	}
	upstream, err := manifests.UpstreamDir(root)
	if err != nil {
		return err
	}
	s := &suite{sourceDir: filepath.Join(upstream, "test", "e2e"), logDir: filepath.Join(root, "bin", "test", "upstream-"+which)}
	serveMetrics := !released && metricsPortIsFree()
	tests, leftOut, err := choose(s.sourceDir, filter, serveMetrics)
	if err != nil {
		return err
	}

	fmt.Printf("Running %d tests (controller: %s), %d at a time. All of them take about 10 minutes.\n", len(tests), which, parallel)
	if err := errors.Join(os.RemoveAll(s.logDir), os.MkdirAll(s.logDir, 0o755), s.compile(ctx, root)); err != nil {
		return err
	}
	s.cluster, err = cluster.Start(ctx, cluster.Options{
		Manifests: []string{filepath.Join(s.sourceDir, "crds")},
		// The tests look for states that last only as long as a real pod takes to start or stop.
		Kubelet: kubelet.Options{Startup: 1500 * time.Millisecond, Termination: time.Second},
	})
	if err != nil {
		return err
	}
	defer s.cluster.Stop()
	if err := errors.Join(s.serveOldTrafficSplits(ctx), s.startController(ctx, released, serveMetrics)); err != nil {
		return err
	}
	return s.runAll(ctx, tests, leftOut, parallel)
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

func (s *suite) runAll(ctx context.Context, tests []testCase, leftOut, parallel int) error {
	var mutex sync.Mutex
	tally, retried := map[outcome]int{}, 0
	var bad []error
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, test := range tests {
		group.Go(func() (err error) {
			result, logFile, tries := failed, "", 0
			for ; result == failed && tries < attempts; tries++ {
				if result, logFile, err = s.attempt(ctx, test); err != nil {
					return err
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			tally[result]++
			note := ""
			if result == passed && tries > 1 {
				note = fmt.Sprintf(" (attempt %d)", tries)
				retried++
			}
			fmt.Printf("%s %s%s\n", result, test, note)
			if result == failed || (result == skipped && !expectedSkips.MatchString(test.String())) {
				bad = append(bad, fmt.Errorf("%s %s: see %s", result, test, logFile))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("\n%d passed (%d of them on a later attempt), %d failed, %d skipped, %d left out\n",
		tally[passed], retried, tally[failed], tally[skipped], leftOut)
	return errors.Join(bad...)
}
