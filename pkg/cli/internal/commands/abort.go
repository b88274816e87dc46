package commands

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
)

// abort records which template is aborted. Clearing abortedAt makes it a new abort, also if the controller has not
// yet seen that the template has changed since the last.
func (c cli) abort(call call) error {
	if len(call.args) == 0 {
		return call.upstream()
	}
	if err := c.connect(); err != nil {
		return err
	}
	for _, name := range call.args {
		rollouts, patch := c.rollouts(c.Namespace()), `{"status":{"abort":true}}`
		// An abort must not fail for want of a read, so whatever cannot be read is left unrecorded.
		if object, err := rollouts.Get(call.Context(), name, metav1.GetOptions{}); err == nil && api.IsPluginRollout(object) {
			var template string
			if rollout, err := api.FromUnstructured(object); err == nil {
				template = c.templateOf(call.Context(), rollout)
			}
			patch = fmt.Sprintf(`{"status":{"abort":true,"abortedAt":null,"resourcePlugin":{"abortedTemplate":%q}}}`, template)
		}
		if _, err := rollouts.Patch(call.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
		c.say("rollout '%s' aborted", name)
	}
	return nil
}

// templateOf returns the fingerprint of the pod template, or "" if it cannot be read. Only a built-in plugin is sure
// to report the template as its workload has it.
func (c cli) templateOf(ctx context.Context, rollout *api.Rollout) string {
	claim := rollout.WantedClaim()
	if claim == nil {
		return ""
	}
	if claim.FromTemplate {
		return podtemplate.Fingerprint(&rollout.Spec.Template)
	}
	t, err := c.targetOf(rollout)
	if err != nil || !t.builtIn {
		return ""
	}
	object, err := c.workloads(t).Get(ctx, t.name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	owner, err := convert[podOwner](object)
	if err != nil {
		return ""
	}
	return podtemplate.Fingerprint(&owner.Spec.Template)
}
