package bench_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

var (
	extraArgs = flag.String("controller-args", "", "more arguments for our controller, such as --enable-pprof-address=127.0.0.1:6060")
	shrink    = flag.Int("shrink", 1, "divides the large sizes, for a trial run")
)

// sized is a large size, less what -shrink takes off.
func sized(size int) int { return max(size / *shrink, 1) }

const (
	timeout = 20 * time.Minute
	// quietPeriod without a request means that a controller has finished.
	quietPeriod = time.Second
)

// stage is a cluster of a benchmark's own, with at most one controller running.
type stage struct {
	*testing.B
	cluster    *cluster.Cluster
	controller *cluster.Controller
	audit      *cluster.Audit
}

func newStage(b *testing.B, options cluster.Options) *stage {
	options.Audit, options.AuditEveryone = true, true
	options.APIServerArgs = []string{"--profiling=true"}
	c, err := cluster.Start(b.Context(), options)
	require.NoError(b, err)
	b.Log("KUBECONFIG=" + c.Kubeconfig)
	b.Cleanup(c.Stop)
	return &stage{B: b, cluster: c, audit: c.Audit()}
}

// run makes a sub-benchmark that shares the cluster.
func (s *stage) run(name string, body func()) {
	parent := s.B
	defer func() { s.B = parent }()
	parent.Run(name, func(b *testing.B) {
		s.B = b
		body()
	})
}

var (
	ours     = cluster.ControllerOptions{}
	released = cluster.ControllerOptions{Released: true}
)

// unthrottled is for set-up, which is not measured.
func unthrottled(options cluster.ControllerOptions) cluster.ControllerOptions {
	options.Args = append(slices.Clip(options.Args), "--qps=2000", "--burst=4000")
	return options
}

// startController replaces the running controller, and returns the requests that the new one made to start.
func (s *stage) startController(options cluster.ControllerOptions) requests {
	s.launchController(options)
	err := wait.PollUntilContextTimeout(s.Context(), 100*time.Millisecond, timeout, true, func(context.Context) (bool, error) {
		log, err := os.ReadFile(s.controller.LogFile)
		return bytes.Contains(log, []byte(`"Started controller"`)), errors.Join(err, s.controller.Err())
	})
	require.NoError(s, err, "waiting for the controller to start")
	return s.settle().ofController()
}

// launchController replaces the running controller, and returns as soon as the process has been started.
func (s *stage) launchController(options cluster.ControllerOptions) {
	s.stopController()
	pkg := cluster.ReleasedController
	if !options.Released {
		pkg, options.Args = cluster.OurController, slices.Concat(options.Args, strings.Fields(*extraArgs))
	}
	program, err := cluster.Build(s.Context(), pkg)
	require.NoError(s, err)
	require.NoError(s, evictFromPageCache(program))
	s.controller, err = s.cluster.StartController(s.Context(), options)
	require.NoError(s, err)
}

func (s *stage) stopController() {
	if s.controller != nil {
		s.controller.Kill()
		s.controller = nil
		s.settle()
	}
}

// requests returns everyone's that the API server has logged since the last call, but for leases.
func (s *stage) requests() requests {
	logged, err := s.audit.Next()
	require.NoError(s, err)
	return requests(logged).where(func(request cluster.Request) bool { return request.ObjectRef.Resource != "leases" })
}

// settle is requests, once the controller has stopped making them.
func (s *stage) settle() requests {
	all := s.requests()
	for deadline := time.Now().Add(timeout); ; {
		time.Sleep(quietPeriod)
		more := s.requests()
		all = append(all, more...)
		if len(more.ofController()) == 0 {
			return all
		}
		require.True(s, time.Now().Before(deadline), "the controller never falls quiet: %s", more.ofController())
	}
}

func (s *stage) apply(namespace, yaml string) {
	objects, err := manifests.Parse([]byte(yaml))
	require.NoError(s, err)
	require.NoError(s, s.cluster.Apply(s.Context(), namespace, objects))
}
