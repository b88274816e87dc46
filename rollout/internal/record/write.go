package record

// This file writes the status. While units are moving, a change that is only cosmetic waits a moment, so that one
// write carries several.

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	upstream "github.com/argoproj/argo-rollouts/utils/record"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

const cosmeticDelay, longestCosmeticDelay = 2 * time.Second, 30 * time.Second

// cosmeticWrites is a rate that all Rollouts share, up to the longest delay. Without one, a large batch of updates
// would be slowed down by such writes, and so call for yet more.
var cosmeticWrites = flowcontrol.NewTokenBucketPassiveRateLimiter(2, 20)

// Recorder records the passes over one Rollout.
type Recorder struct {
	Store  *store.Store
	Events upstream.EventRecorder
	// unsavedSince is when the stored counts and message fell behind.
	unsavedSince time.Time
}

// Record ends a pass, and returns when the next is due, or 0.
func (r *Recorder) Record(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan, outcome pass.Outcome) (time.Duration, error) {
	result, stored := Status(snapshot, plan, outcome), r.Store.Rollout
	decisive := pass.DecisiveAnswer(snapshot, plan, outcome) != nil
	if plan.Moved || decisive {
		result.RecheckAfter = pass.AtOnce
	}
	phase := result.Rollout.Status.Phase
	goalIsMet := outcome.Answer != nil && outcome.Answer.Phase == resourceplugin.PhaseSuccessful
	unitsAreMoving := !goalIsMet && (phase == v1alpha1.RolloutPhaseProgressing || phase == v1alpha1.RolloutPhaseDegraded)
	moreWillFollow := unitsAreMoving || outcome.Err != nil || snapshot.Err != nil

	var delay time.Duration
	var err error
	switch {
	case SameStatus(stored, result.Rollout):
		r.unsavedSince = time.Time{}
	case (!decisive && !moreWillFollow) || !SameStatus(essentials(stored), essentials(result.Rollout)):
		err = r.write(ctx, result.Rollout)
	case !decisive:
		delay, err = r.writeCosmetic(ctx, result.Rollout)
	}
	if err != nil {
		return 0, err
	}
	err = r.writeAnnotations(ctx, snapshot, plan)
	r.Announce(snapshot.Workload, result.Events...)
	return pass.Soonest(result.RecheckAfter, delay), err
}

// RecordProblem says in the status why a Rollout that gets no pass is stuck. It returns when to try again, or 0.
func (r *Recorder) RecordProblem(ctx context.Context, problem error) (time.Duration, error) {
	next := r.Store.Rollout.DeepCopy()
	if errors.As(problem, new(pass.InvalidError)) {
		setInvalid(next, problem.Error(), time.Now())
	} else {
		next.Status.Phase, next.Status.Message = v1alpha1.RolloutPhaseProgressing, problem.Error()
	}
	switch {
	case SameStatus(r.Store.Rollout, next):
		return 0, nil
	case next.Status.Phase == v1alpha1.RolloutPhaseDegraded:
		return 0, r.write(ctx, next)
	}
	return r.writeCosmetic(ctx, next)
}

func (r *Recorder) write(ctx context.Context, next *api.Rollout) error {
	if invalid := pass.Condition(&next.Status, v1alpha1.InvalidSpec).Message; invalid != "" && invalid != pass.Condition(&r.Store.Rollout.Status, v1alpha1.InvalidSpec).Message {
		logutil.WithRollout(next.Rollout).Warn(invalid)
	}
	r.unsavedSince = time.Time{}
	return r.Store.WriteStatus(ctx, next)
}

// writeCosmetic returns how much longer the write is put off, if it is.
func (r *Recorder) writeCosmetic(ctx context.Context, next *api.Rollout) (time.Duration, error) {
	if r.unsavedSince.IsZero() {
		r.unsavedSince = time.Now()
	}
	waited := time.Since(r.unsavedSince)
	if waited < cosmeticDelay {
		return cosmeticDelay - waited, nil
	}
	if accepted := cosmeticWrites.TryAccept(); !accepted && waited < longestCosmeticDelay {
		return min(waited, longestCosmeticDelay-waited), nil
	}
	return 0, r.write(ctx, next)
}

// writeAnnotations repeats the stored status where the CLI and Argo CD look for it, and where a backup keeps it.
func (r *Recorder) writeAnnotations(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) error {
	rollout := r.Store.Rollout
	wanted := mergepatch.Strings{annotations.WorkloadGenerationAnnotation: nil}.Apply(rollout.Annotations)
	maps.Copy(wanted, standin.RevisionAnnotation(rollout))
	if generation := rollout.Status.WorkloadObservedGeneration; rollout.Spec.WorkloadRef != nil && generation != "" {
		wanted[annotations.WorkloadGenerationAnnotation] = generation
	}
	if snapshot.Reported && rollout.Status.StableRS != "" {
		delete(wanted, api.CheckpointAnnotation)
		if checkpoint := checkpointToKeep(rollout, snapshot); checkpoint != "" {
			wanted[api.CheckpointAnnotation] = checkpoint
		}
	}
	changes := mergepatch.Between(rollout.Annotations, wanted)
	// The pass that takes an update's first pod follows at once, and need not wait for the revision's number.
	isLeftToNextPass := plan.Moved && plan.Advancing() && len(changes) == 1 && changes[annotations.RevisionAnnotation] != nil
	if len(changes) == 0 || isLeftToNextPass {
		return nil
	}
	return r.Store.Patch(ctx, store.Patch{Metadata: store.Metadata{Annotations: changes}})
}

// checkpointToKeep is empty if the plugin keeps the checkpoint.
func checkpointToKeep(rollout *api.Rollout, snapshot pass.Snapshot) string {
	switch {
	case snapshot.HasList():
		return members.CheckpointAnnotation(rollout, snapshot.List)
	case snapshot.Workload.Checkpoint == nil:
		return pass.CheckpointOf(rollout, false)
	}
	return ""
}

// Announce sends events, and with them notifications, whose templates expect the workload's pod template in the Rollout.
func (r *Recorder) Announce(workload resourceplugin.WorkloadState, events ...pass.Event) {
	for _, event := range events {
		send, options := r.Events.Eventf, upstream.EventOptions{EventType: corev1.EventTypeNormal, EventReason: event.Reason}
		if event.Warning {
			send, options.EventType = r.Events.Warnf, corev1.EventTypeWarning
		}
		send(standin.Rollout(r.Store.Rollout, workload), options, "%s", event.Message)
	}
}
