package live

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
)

// Abort aborts a Rollout of either kind, and records which template of a plugin Rollout is meant. Clearing abortedAt makes
// it a new abort, also if the controller has not yet seen that the template has changed since the last.
func (c *Client) Abort(ctx context.Context, namespace, name string) error {
	rollouts, patch := c.Rollouts(namespace), `{"status":{"abort":true}}`
	// An abort must not fail for want of a read, so whatever cannot be read is left unrecorded.
	if object, err := rollouts.Get(ctx, name, metav1.GetOptions{}); err == nil && api.IsPluginRollout(object) {
		var template string
		if rollout, err := api.FromUnstructured(object); err == nil {
			template = c.fingerprint(ctx, rollout)
		}
		patch = fmt.Sprintf(`{"status":{"abort":true,"abortedAt":null,"resourcePlugin":{"abortedTemplate":%q}}}`, template)
	}
	_, err := rollouts.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return err
}

// fingerprint identifies the pod templates, or is "" if one cannot be read. Only a built-in plugin is sure to report
// the template as its workload has it.
func (c *Client) fingerprint(ctx context.Context, rollout *api.Rollout) string {
	claim := rollout.WantedClaim()
	if claim == nil {
		return ""
	}
	if claim.FromTemplate {
		return podtemplate.Fingerprint(&rollout.Spec.Template)
	}
	members, err := c.Reader(rollout.Namespace).readMembers(ctx, rollout)
	if err != nil {
		return ""
	}
	var parts []string
	for _, m := range members {
		if m.NotAdopted {
			continue
		}
		if !m.BuiltIn || len(m.Templates) == 0 {
			return ""
		}
		fingerprint := podtemplate.Fingerprint(&m.Templates[0])
		if !IsList(rollout) {
			return fingerprint
		}
		parts = append(parts, api.MemberTemplate(m.Name, fingerprint))
	}
	return api.JoinMemberTemplates(parts)
}
