package dashboard

import (
	"context"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

func (c *Cluster) forecast(ctx context.Context, snapshot *live.Snapshot, request view.Request) view.Forecast {
	return view.Forecast{}
}
