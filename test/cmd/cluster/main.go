// Command cluster runs the playground until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/playground"
)

var (
	prepareOnly = flag.Bool("prepare", false, "only fetch and build the programs that the tests run")
	shellFile   = flag.String("env", "bin/playground.env", "the file to write for a shell to source")
	port        = flag.Int("port", 3100, "the dashboard's port, unless that is taken")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	action := serve
	if *prepareOnly {
		action = cluster.Prepare
	}
	err := action(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

const welcome = `
The playground is up, and its dashboard is at %s

  default/db        a database of five pods, whose leader goes last
  metrics/ingester  three StatefulSets, one for each zone, released as one
  logging/agent     a DaemonSet
  shop/web          an ordinary Rollout

In another terminal, try these, or follow docs/tutorial.md:

  . %s
  kubectl argo rollouts list rollouts --all-namespaces
  kubectl argo rollouts plan db
  kubectl argo rollouts set image db db=example/db:2.0
  kubectl argo rollouts get rollout db --watch
  kubectl argo rollouts promote db

Pods are simulated: any image starts, unless its name contains %s, %s or %s.
One that contains %s starts, but fails db's analysis.

Controller log: %s
Metrics:        %s

Ctrl-C stops the cluster and removes its data.
`

func serve(ctx context.Context) error {
	p, err := playground.Start(ctx, *port)
	if err != nil {
		return err
	}
	defer p.Stop()
	if err := p.WriteShellFile(ctx, *shellFile); err != nil {
		return err
	}
	defer os.Remove(*shellFile)
	fmt.Printf(welcome, p.Dashboard.URL, *shellFile, kubelet.ImageCrashLoop, kubelet.ImageNeverReady, kubelet.ImageUnpullable,
		playground.ImageBuggy, p.Controller.LogFile, p.Controller.MetricsURL)
	select {
	case <-ctx.Done():
		return nil
	case <-p.Controller.Exited():
		return p.Controller.Err()
	case <-p.Dashboard.Exited():
		return p.Dashboard.Err()
	}
}
