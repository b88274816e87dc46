package rollout

// This file handles a Rollout of ours that shows no spec.resourcePlugin, because the released CRD has been applied
// over ours. That CRD hides our part of the status too, so no pass is possible. Any write through it erases our
// fields for good, whereas applying our CRD again brings them back. So nothing is written until they are lost anyway.

import (
	"context"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logutil "github.com/argoproj/argo-rollouts/utils/log"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const missingBlockPoll = 30 * time.Second

func (p *pipeline) reportMissingBlock(ctx context.Context) (time.Duration, error) {
	rollout := p.store.Rollout
	reason := validate.Rollout(rollout, nil)
	logutil.WithRollout(rollout.Rollout).Error(reason)
	p.recorder.Announce(resourceplugin.WorkloadState{}, pass.Warningf(string(v1alpha1.InvalidSpec), "%v", reason))
	// The return of our CRD may not show in the cache.
	p.store.ReadLiveNext()
	if specRewritten := rollout.Status.ObservedGeneration != strconv.FormatInt(rollout.Generation, 10); !specRewritten && !p.blockIsErased(ctx) {
		return missingBlockPoll, nil
	}
	// This status is also what lets the block back in past the CRD's rule.
	_, err := p.recorder.RecordProblem(ctx, pass.Invalid(reason))
	return missingBlockPoll, err
}

// blockIsErased reports whether our CRD is back and the block is not, as after a promotion under the released CRD.
func (p *pipeline) blockIsErased(ctx context.Context) bool {
	// Only our CRD lets this field through.
	probe, err := p.store.DryRunStatusPatch(ctx, `{"status":{"resourcePlugin":{"desiredReplicas":1}}}`)
	return err == nil && probe.Outline().Status.ResourcePlugin.DesiredReplicas == 1 && probe.Outline().Spec.ResourcePlugin == nil
}
