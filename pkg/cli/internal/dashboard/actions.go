package dashboard

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/plan"
)

// optionalReadTimeout leaves an action the time to go ahead without the read.
const optionalReadTimeout = actionTimeout / 3

// readNow asks the API server and no cache. An abort must not fail for want of a read, so the Rollout alone will do.
func (c *Cluster) readNow(ctx context.Context, target types.NamespacedName) (*live.Snapshot, view.Facts, error) {
	briefly, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	snapshot, gap := c.client.Reader(target.Namespace).Snapshot(briefly, target.Name)
	if gap == nil {
		return snapshot, factsOf(snapshot), nil
	}
	rollout, err := c.client.Rollout(ctx, target.Namespace, target.Name)
	if err != nil {
		return nil, view.Facts{}, err
	}
	snapshot = &live.Snapshot{Rollout: rollout}
	facts := factsOf(snapshot)
	facts.Gaps.Pods = "The pods cannot be named. " + explain(gap).Message
	return snapshot, facts, nil
}

// preview says what an action would do now, and changes nothing.
func (c *Cluster) preview(ctx context.Context, target types.NamespacedName, request view.Request) (view.Preview, error) {
	snapshot, facts, err := c.readNow(ctx, target)
	if err != nil {
		return view.Preview{}, err
	}
	if request, err = facts.Accept(request); err != nil {
		return view.Preview{}, err
	}
	if !facts.IsPlugin || len(snapshot.Members) == 0 || !facts.MovesPods(request) {
		return facts.Preview(request, nil), nil
	}
	planned, err := c.plan(ctx, snapshot, request)
	if err != nil {
		preview := facts.Preview(request, nil)
		preview.Cautions = append(preview.Cautions, "The order of the pods cannot be worked out. "+explain(err).Message)
		return preview, nil
	}
	return facts.Preview(request, &planned), nil
}

func (c *Cluster) plan(ctx context.Context, snapshot *live.Snapshot, request view.Request) (_ forecast.Plan, err error) {
	ctx, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	// A dialog can be confirmed only with its preview, so a fault in the prediction would stand in the way of an abort.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	options := plan.Options{Restart: request.Action == view.Restart}
	switch request.Action {
	case view.SetImage:
		options.Changes, err = c.client.SetImage(ctx, snapshot.Rollout, request.Container, request.Image)
	case view.Undo:
		options.Changes, err = c.client.Undo(ctx, snapshot.Rollout, request.Revision)
	}
	if err != nil {
		return forecast.Plan{}, err
	}
	return plan.For(ctx, c.client, snapshot, options)
}

var errMovedOn = &view.Problem{Kind: view.MovedOn, Message: "The Rollout has moved on since this was shown, so nothing was done. Read this again before you confirm."}

// While pods move, the controller writes the status every few seconds without changing the position.
const mostAttempts = 10

// act runs the action's command, if the Rollout is still where its preview had it.
func (c *Cluster) act(ctx context.Context, target types.NamespacedName, request view.Request) (view.Outcome, error) {
	for range mostAttempts {
		_, facts, err := c.readNow(ctx, target)
		if err != nil {
			return view.Outcome{}, err
		}
		if facts.Position() != request.Position {
			return view.Outcome{}, errMovedOn
		}
		if request, err = facts.Accept(request); err != nil {
			return view.Outcome{}, err
		}
		kubeconfig := &precondition{RESTClientGetter: c.kubeconfig, ctx: ctx, rollout: target, resourceVersion: facts.Rollout.ResourceVersion}
		output, err := c.run(ctx, kubeconfig, request.Arguments(target.Name))
		if !kubeconfig.failed.Load() {
			return view.Outcome{Message: view.Sentence(strings.ReplaceAll(strings.TrimSpace(output), "\n", ", "))}, err
		}
	}
	return view.Outcome{}, errMovedOn
}
