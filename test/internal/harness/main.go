// Package harness is what end-to-end tests are written with. A package shares one cluster and one controller;
// each test gets a namespace, and fails if a guarantee is broken in it.
package harness

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// Tests mostly wait, so more of them run at once than there are cores.
const defaultParallelism = 8

// Options shape a package's cluster and its shared controller.
type Options struct {
	Cluster    cluster.Options
	Controller cluster.ControllerOptions
	// Parallelism is how many tests run at once, for a package whose tests wait even more than most.
	Parallelism int
	// NoController leaves it to each test to start one.
	NoController bool
	// Setup runs before the controller starts, to fill its ConfigMap for instance.
	Setup func(context.Context, *cluster.Cluster) error
	// Finish runs after the last test.
	Finish func()
}

var shared struct {
	cluster    *cluster.Cluster
	controller *cluster.Controller
}

// Main is the body of a package's TestMain.
func Main(m *testing.M, options Options) {
	code, err := runTests(m, options)
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M, options Options) (int, error) {
	if err := flag.Set("test.parallel", strconv.Itoa(cmp.Or(options.Parallelism, defaultParallelism))); err != nil {
		return 0, err
	}
	ExitUnlessTestsRun(m)
	ctx := context.Background()
	var err error
	if shared.cluster, err = cluster.Start(ctx, options.Cluster); err != nil {
		return 0, err
	}
	defer shared.cluster.Stop()
	if options.Setup != nil {
		if err := options.Setup(ctx, shared.cluster); err != nil {
			return 0, err
		}
	}
	if options.Finish != nil {
		defer options.Finish()
	}
	if options.NoController {
		return m.Run(), shared.cluster.Races()
	}
	if shared.controller, err = shared.cluster.StartController(ctx, options.Controller); err != nil {
		return 0, err
	}
	code := m.Run()
	return code, errors.Join(shared.controller.Err(), shared.cluster.Races())
}
