// Command screenshot starts an update on the playground, and saves a picture of its page in the file that is named.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/browser"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/playground"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := errors.New("name one PNG file")
	if len(os.Args) == 2 {
		err = run(ctx, os.Args[1])
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, file string) error {
	p, err := playground.Start(ctx, 0)
	if err != nil {
		return err
	}
	defer p.Stop()
	if output, err := p.Cluster.Command(ctx, "kubectl", "set", "image", "statefulset/db", "db=example/db:2.0").CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl: %w: %s", err, output)
	}
	chromium, err := browser.Start(p.Cluster.Dir)
	if err != nil {
		return err
	}
	defer chromium.Stop()
	page, err := chromium.NewPage(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(page.Show(ctx, browser.Screen{Width: 1280, Height: 880, Scheme: "light"}), page.Open(ctx, p.Dashboard.URL+"rollout/default/db")); err != nil {
		return err
	}
	var shown string
	err = wait.PollUntilContextTimeout(ctx, time.Second, 2*time.Minute, false, func(ctx context.Context) (isAtPause bool, err error) {
		shown, err = page.Text(ctx, "#situation, #budgets")
		return strings.Contains(shown, "Waiting for your approval, with 2 of 5 pods updated:") && strings.Contains(shown, "1 may go"), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the pause, while the page says %q: %w", shown, err)
	}
	return page.Screenshot(ctx, file)
}
