package commands

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/get"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

const redrawInterval = 500 * time.Millisecond

func (c cli) get(call call, rollout *api.Rollout) error {
	noColor, seconds := cmdutil.GetFlagBool(call.Command, "no-color"), cmdutil.GetFlagInt(call.Command, "timeout-seconds")
	if cmdutil.GetFlagBool(call.Command, "watch") {
		return c.watchTree(call.Context(), rollout.Namespace, rollout.Name, noColor, time.Duration(seconds)*time.Second)
	}
	s, err := c.takeSnapshot(call.Context(), c.reader(rollout.Namespace), rollout.Name)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.Out, newView(s).render(noColor))
	return err
}

// watchTree redraws until it is interrupted or, if there is one, the timeout passes. Neither is an error.
func (c cli) watchTree(ctx context.Context, namespace, name string, noColor bool, timeout time.Duration) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if timeout > 0 {
		defer time.AfterFunc(timeout, stop).Stop()
	}
	r := reader{client: c.DynamicClient, namespace: namespace, watches: map[query]cache.SharedIndexInformer{}}
	screen := get.GetOptions{ArgoRolloutsOptions: *c.ArgoRolloutsOptions}
	shown := ""
	err := wait.PollUntilContextCancel(ctx, redrawInterval, true, func(ctx context.Context) (bool, error) {
		s, err := c.takeSnapshot(ctx, r, name)
		if err != nil {
			return false, err
		}
		if frame := newView(s).render(noColor); frame != shown {
			shown = frame
			screen.Clear()
			_, err = io.WriteString(c.Out, frame)
		}
		return false, err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
