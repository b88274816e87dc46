package rollout

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/act"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/claim"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/observe"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
)

// releasePoll is how often a deleted Rollout asks again whether its plugin has finished.
const releasePoll = time.Second

// pipeline makes the passes over one Rollout. What it keeps between them only saves requests.
type pipeline struct {
	uid  types.UID
	busy sync.Mutex

	store    *store.Store
	claims   *claim.Keeper
	observer observe.Observer
	actor    act.Actor
	recorder *record.Recorder

	lastAnswer *pass.Answer
}

// run makes one pass, and returns when the next is due. An error asks for one after a back-off, if that is sooner.
func (p *pipeline) run(ctx context.Context, cached *unstructured.Unstructured) (time.Duration, error) {
	lastAnswer := p.lastAnswer
	p.lastAnswer = nil
	switch found, err := p.store.Load(ctx, cached); {
	case !found:
		return 0, err
	case p.store.Rollout.DeletionTimestamp != nil:
		return p.finalize(ctx)
	case p.store.Rollout.Plugin == nil:
		return p.reportMissingBlock(ctx)
	}
	claimed, claimErr := p.claims.Ensure(ctx)

	snapshot := p.observer.Observe(ctx, p.store.Rollout, claimed, claimErr)
	snapshot.LastAnswer = lastAnswer
	plan := decide.Decide(snapshot)
	outcome := p.actor.Act(ctx, snapshot, plan)
	after, err := p.recorder.Record(ctx, snapshot, plan, outcome)

	p.lastAnswer = pass.DecisiveAnswer(snapshot, plan, outcome)
	if err = cmp.Or(err, snapshot.Err, outcome.Err); err == nil && record.IsInvalid(p.store.Rollout) {
		// Not every cause of an invalid spec is watched.
		err = pass.Waiting("")
	}
	return after, err
}

func (p *pipeline) finalize(ctx context.Context) (time.Duration, error) {
	problem := p.claims.Finalize(ctx)
	if problem == nil {
		return 0, nil
	}
	after, err := p.recorder.RecordProblem(ctx, problem)
	return pass.Soonest(after, releasePoll), cmp.Or(err, problem)
}
