// Command cluster runs the test cluster with our controller until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func main() {
	prepareOnly := flag.Bool("prepare", false, "only fetch and build the programs that the tests run")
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

func serve(ctx context.Context) error {
	if _, err := cluster.Build(ctx, cluster.OurController); err != nil {
		return err
	}
	fmt.Println("Starting etcd, the API server, the controller manager and the scheduler on loopback.")
	c, err := cluster.Start(ctx, cluster.Options{Kubelet: kubelet.Options{Startup: 2 * time.Second, Termination: time.Second}})
	if err != nil {
		return err
	}
	defer c.Stop()
	controller, err := c.StartController(ctx, cluster.ControllerOptions{})
	if err != nil {
		return err
	}
	assets, err := cluster.Assets(ctx)
	if err != nil {
		return err
	}
	fmt.Printf(`
The cluster is up. In another terminal:

  export KUBECONFIG=%q
  export PATH="$PWD/bin":%q:"$PATH"   # kubectl, and the CLI after "make build"

Controller log: %s
Metrics:        %s

Pods are simulated: any image starts, unless its name contains %s, %s or %s.
Ctrl-C stops the cluster and removes its data.
`, c.Kubeconfig, assets, controller.LogFile, controller.MetricsURL, kubelet.ImageCrashLoop, kubelet.ImageNeverReady, kubelet.ImageUnpullable)
	select {
	case <-ctx.Done():
		return nil
	case <-controller.Exited():
		return controller.Err()
	}
}
