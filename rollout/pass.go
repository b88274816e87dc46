package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// pass is one reconciliation of one Rollout.
type pass struct {
	*reconciler
	memory *memory
	ctx    context.Context
	key    cache.ObjectName
	log    *log.Entry

	// object and rollout are the Rollout as it is stored. If unreadable is set, rollout lacks most of its spec.
	object     *unstructured.Unstructured
	rollout    *api.Rollout
	unreadable error
	// workload is the plugin's latest report.
	workload resourceplugin.WorkloadState
	// goalHolds says that the plugin has nothing left to move.
	goalHolds bool
	// after is when to come back, or 0.
	after time.Duration
}

func (p *pass) comeBackIn(delay time.Duration) { p.after = decide.Sooner(p.after, delay) }

// atOnce, as a delay, puts the Rollout at the back of its queue.
const atOnce = time.Nanosecond

func (p *pass) run(cached *unstructured.Unstructured) error {
	if found, err := p.load(cached); !found {
		return err
	}
	switch {
	case p.rollout.DeletionTimestamp != nil:
		return p.finalize()
	case p.rollout.Plugin == nil:
		return p.reportMissingBlock()
	case p.unreadable != nil:
		return p.refuse(p.unreadable)
	}
	if err := validate.Rollout(p.rollout, p.BuiltIn); err != nil {
		p.keepHold()
		return p.refuse(err)
	}
	plugin, err := p.Plugin(p.rollout.Plugin.Name)
	if err != nil {
		return p.refuse(err)
	}
	claim, err := p.claim()
	if err != nil {
		return err
	}
	return p.follow(caller{pass: p, plugin: plugin, claim: claim})
}

// load reads the Rollout live where acting on an old version could take pods back a step.
func (p *pass) load(cached *unstructured.Unstructured) (bool, error) {
	m := p.memory
	if known := m.newest; known == nil || known.GetUID() != cached.GetUID() {
		m.router, m.labeller = &traffic.Router{Network: p.Network}, &podlabels.Labeller{Kube: p.Kube, Source: p.Source}
		stable, _, _ := unstructured.NestedString(cached.Object, "status", "stableRS")
		m.current, m.unsavedSince = stable == "", time.Time{}
	}
	if m.doubted.Swap(false) {
		m.current = false
	}
	if !m.current {
		live, err := p.rollouts().Get(p.ctx, p.key.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && live.GetUID() != cached.GetUID()) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		cached, m.current = live, true
	}
	if !api.IsPluginRollout(cached) {
		return false, nil
	}
	err := p.remember(cached)
	return err == nil, err
}

// follow takes a valid, claimed Rollout one step further.
func (p *pass) follow(plugin caller) error {
	report := plugin.call(plugin.plugin.Run, p.rollout, nil)
	switch {
	case report.Invalid != "":
		return p.refuse(errors.New(report.Invalid))
	case !report.hasWorkload():
		return p.decideBlind(report)
	}
	p.workload = report.Workload
	if err := p.checkAgainstCluster(); err != nil {
		return err
	}
	if p.workload.UsesReplicas && p.rollout.Spec.Replicas == nil {
		// The scale subresource fails without the field.
		if err := p.patch(rolloutPatch{Spec: &specPatch{Replicas: 1}}); err != nil {
			return err
		}
	}

	in, err := p.observeRuns()
	if err != nil {
		return err
	}
	in.Workload, in.Warnings = &p.workload, append(validate.Warnings(p.rollout), report.Warnings...)
	decision := decide.Decide(in)
	var fault error
	if decide.Compare(p.rollout, decision.Rollout) != decide.Moved {
		if decision, fault = p.act(plugin, in, decision); errors.As(fault, new(invalidError)) {
			return p.refuse(fault)
		}
	}
	if err := p.conclude(decision, fault != nil); err != nil {
		return err
	}
	return errors.Join(fault, p.Analyses.Tidy(p.ctx, p.rollout), p.Experiments.Tidy(p.ctx, p.rollout))
}

// checkAgainstCluster refuses a strategy that does not fit the workload or the objects that it names.
func (p *pass) checkAgainstCluster() error {
	filled := standin.Rollout(p.rollout, p.workload)
	if err := validate.Workload(p.rollout, p.workload); err != nil {
		return p.refuse(err)
	}
	if err := p.Analyses.Check(filled); err != nil {
		return p.refuse(err)
	}
	err := p.memory.router.Check(p.ctx, filled, p.workload)
	if traffic.IsInvalid(err) {
		return p.refuse(err)
	}
	if err != nil {
		return p.decideBlind(answer{fault: err})
	}
	return nil
}

func (p *pass) observeRuns() (decide.Input, error) {
	runs, runsErr := p.Analyses.Observe(p.ctx, p.rollout)
	experiment, experimentErr := p.Experiments.Observe(p.ctx, p.rollout)
	return decide.Input{Rollout: p.rollout, Runs: runs, Experiment: experiment, Now: time.Now()}, errors.Join(runsErr, experimentErr)
}

// decideBlind keeps the deadline running, and the user's commands heard, while there is no report to act on.
func (p *pass) decideBlind(report answer) error {
	trouble := report.Message
	if report.fault != nil {
		trouble = report.fault.Error()
	}
	decision := decide.Decide(decide.Input{Rollout: p.rollout, Trouble: trouble, Now: time.Now()})
	if err := p.conclude(decision, true); err != nil || report.fault == nil {
		return errors.Join(err, errWaiting)
	}
	return report.fault
}

// refuse marks the Rollout InvalidSpec. It is looked at again from time to time, since not every cause is watched.
func (p *pass) refuse(reason error) error {
	next := decide.Invalid(p.rollout, reason.Error(), time.Now())
	if decide.Compare(p.rollout, next) != decide.Unchanged {
		p.log.Warnf("The Rollout is invalid: %v", reason)
		if err := p.storeStatus(next); err != nil {
			return err
		}
	}
	return errWaiting
}

// reportMissingBlock writes nothing while it can help it: any write through the released CRD erases our
// fields for good, whereas applying our CRD again brings them back.
func (p *pass) reportMissingBlock() error {
	reason := validate.Rollout(p.rollout, p.BuiltIn)
	p.log.Error(reason)
	p.emit(p.rollout, []decide.Event{{Warning: true, Reason: string(v1alpha1.InvalidSpec), Message: reason.Error()}})
	p.comeBackIn(30 * time.Second)
	// The CRD's return may not show in the cache.
	p.memory.current = false
	if specRewritten(p.rollout) || p.blockErased() {
		// This message is also what lets the block back in past the CRD's rule.
		if err := p.refuse(reason); !errors.Is(err, errWaiting) {
			return err
		}
	}
	return nil
}

// blockErased reports whether our CRD is back and the block is not, as after a promotion under the released CRD.
func (p *pass) blockErased() bool {
	probe, err := p.rollouts().Patch(p.ctx, p.key.Name, types.MergePatchType, []byte(`{"status":{"resourcePlugin":{}}}`),
		metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationIgnore}, "status")
	if err != nil {
		return false
	}
	_, crdIsOurs, _ := unstructured.NestedFieldNoCopy(probe.Object, "status", "resourcePlugin")
	_, hasBlock, _ := unstructured.NestedFieldNoCopy(probe.Object, "spec", "resourcePlugin")
	return crdIsOurs && !hasBlock
}
