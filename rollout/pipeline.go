package rollout

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/act"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/claim"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/gauges"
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
	gauges   *gauges.Collector

	lastAnswer *pass.Answer
	// proposal is the latest answer to a goal with a permit.
	proposal *pass.Answer
}

// run makes one pass, and returns when the next is due. An error asks for one after a back-off, if that is sooner.
func (p *pipeline) run(ctx context.Context, cached *rawrollout.Rollout) (after time.Duration, err error) {
	lastAnswer := p.lastAnswer
	p.lastAnswer = nil
	if found, err := p.store.Load(ctx, cached); !found {
		return 0, err
	}
	defer p.store.Unload()
	panicked := panics.Catch(func() error { after, err = p.runLoaded(ctx, lastAnswer); return nil })
	if panicked == nil {
		return after, err
	}
	after, err = p.recorder.RecordProblem(ctx, panicked)
	return after, cmp.Or(err, panicked)
}

func (p *pipeline) runLoaded(ctx context.Context, lastAnswer *pass.Answer) (time.Duration, error) {
	if rollout := p.store.Rollout; rollout.DeletionTimestamp != nil || rollout.Plugin == nil {
		p.gauges.RecordProblem(rollout)
	}
	switch {
	case p.store.Rollout.DeletionTimestamp != nil && len(p.store.Rollout.ApplicationStatus().Turns) > 0:
		return p.sendOwedActions(ctx)
	case p.store.Rollout.DeletionTimestamp != nil:
		p.actor.Calls.Stop()
		return p.finalize(ctx)
	case p.store.Rollout.Plugin == nil:
		p.actor.Calls.Stop()
		return p.reportMissingBlock(ctx)
	}
	claimed, claimErr := p.claims.Ensure(ctx)

	snapshot := p.observer.Observe(ctx, p.store.Rollout, claimed, claimErr, p.proposal)
	snapshot.LastAnswer = lastAnswer
	var plan pass.Plan
	if err := panics.Catch(func() error { plan = decide.Decide(snapshot); return nil }); err != nil {
		// An unsound snapshot has the last strategy that worked and advances nothing, but can still be aborted.
		snapshot = observe.Unsound(snapshot, err)
		plan = decide.Decide(snapshot)
	}
	outcome := p.actor.Act(ctx, snapshot, plan)
	after, err := p.recorder.Record(ctx, snapshot, plan, outcome)
	p.gauges.Record(p.store.Rollout, snapshot, plan)

	p.lastAnswer = pass.DecisiveAnswer(snapshot, plan, outcome)
	if answer := outcome.Answer; answer != nil && answer.Err == nil && answer.Goal.Permit != nil {
		if !pass.SameProposal(p.proposal, *answer) {
			after = pass.AtOnce
		}
		p.proposal = answer
	}
	if err = cmp.Or(err, snapshot.Err, outcome.Err); err == nil && record.IsInvalid(p.store.Rollout) {
		// Not every cause of an invalid spec is watched.
		err = pass.Waiting("")
	}
	return after, err
}

// sendOwedActions comes before the release of a deleted Rollout's workload, which stays held meanwhile.
func (p *pipeline) sendOwedActions(ctx context.Context) (time.Duration, error) {
	snapshot := p.observer.ObserveDeleted(ctx, p.store.Rollout)
	plan := decide.Leave(snapshot)
	callsErr := p.actor.CallApplication(ctx, snapshot, plan)
	after, err := p.recorder.RecordLeaving(ctx, snapshot, plan)
	return after, cmp.Or(err, snapshot.Err, callsErr)
}

func (p *pipeline) finalize(ctx context.Context) (time.Duration, error) {
	problem := p.claims.Finalize(ctx)
	if problem == nil {
		return 0, nil
	}
	after, err := p.recorder.RecordProblem(ctx, problem)
	return pass.Soonest(after, releasePoll), cmp.Or(err, problem)
}
