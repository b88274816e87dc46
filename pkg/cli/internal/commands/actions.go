package commands

import (
	"context"
	"fmt"
	"strings"

	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

func (c cli) abort(call call) error {
	if len(call.args) == 0 {
		return call.upstream()
	}
	if err := c.connect(); err != nil {
		return err
	}
	for _, name := range call.args {
		if err := c.cluster.Abort(call.Context(), c.Namespace(), name); err != nil {
			return err
		}
		c.say("rollout '%s' aborted", name)
	}
	return nil
}

func (c cli) setImage(call call, rollout *api.Rollout) error {
	container, image, _ := strings.Cut(call.args[1], "=")
	if container == "" || image == "" || strings.Contains(image, "=") {
		return fmt.Errorf("%q is not CONTAINER=IMAGE", call.args[1])
	}
	changes, err := c.cluster.SetImage(call.Context(), rollout, container, image)
	if err != nil {
		return err
	}
	if err := c.apply(call.Context(), rollout, changes); err != nil {
		return err
	}
	for _, change := range changes {
		c.say("%s %q image updated", strings.ToLower(change.Holder.Kind), change.Holder.Name)
	}
	return nil
}

func (c cli) undo(call call, rollout *api.Rollout) error {
	number := cmdutil.GetFlagInt64(call.Command, "to-revision")
	changes, err := c.cluster.Undo(call.Context(), rollout, number)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		c.say("skipped rollback (current template already matches revision %d)", number)
		return nil
	}
	if err := c.apply(call.Context(), rollout, changes); err != nil {
		return err
	}
	c.say("rollout '%s' undo", rollout.Name)
	return nil
}

func (c cli) apply(ctx context.Context, rollout *api.Rollout, changes []live.Change) error {
	for _, member := range live.NotAdopted(rollout) {
		c.warn(member + " is left as it is, because the Rollout does not hold it")
	}
	return c.cluster.Apply(ctx, changes)
}
