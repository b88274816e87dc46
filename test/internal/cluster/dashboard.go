package cluster

import (
	"context"
	"errors"
	"os"
	"regexp"
)

// Dashboard is a run of `kubectl argo rollouts dashboard`.
type Dashboard struct {
	*Process
	// URL is that of the list, and ends with a slash.
	URL string
}

var dashboardURL = regexp.MustCompile(`The dashboard is at (\S+)\n`)

// StartDashboard runs it as the administrator, on a free port of loopback unless the flags name one. The caller stops it.
func (c *Cluster) StartDashboard(ctx context.Context, flags ...string) (*Dashboard, error) {
	program, err := Build(ctx, OurCLI)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(c.Dir, "dashboard-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	process, err := StartProcess(c.Command(context.WithoutCancel(ctx), program, append([]string{"dashboard", "--port=0"}, flags...)...), log.Name())
	if err != nil {
		return nil, err
	}
	var found []string
	err = c.await(ctx, "the dashboard", func(context.Context) error {
		if found = dashboardURL.FindStringSubmatch(Tail(log.Name(), 20)); found == nil && process.Err() == nil {
			return errors.New("it has not printed its address")
		}
		return nil
	})
	if err := errors.Join(err, process.Err()); err != nil {
		process.Kill()
		return nil, err
	}
	return &Dashboard{process, found[1]}, nil
}
