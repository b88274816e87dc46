package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	plugins "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func (c cli) undo(call call, rollout *api.Rollout) error {
	ctx := call.Context()
	number, err := call.Flags().GetInt64("to-revision")
	if err != nil {
		return err
	}
	t, err := c.targetOf(rollout)
	if err != nil {
		return fmt.Errorf("cannot undo: %w", err)
	}
	if !t.builtIn {
		return fmt.Errorf("cannot undo: only the built-in plugins' earlier templates can be read: apply the earlier %s again", t)
	}
	workload, err := c.workloads(t).Get(ctx, t.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	revisions, err := readHistory(ctx, reader{client: c.DynamicClient, namespace: t.namespace}, rollout, workload)
	if err != nil {
		return err
	}
	client, current := c.rollouts(rollout.Namespace), rollout.Spec.Template
	if !t.fromTemplate {
		owner, err := convert[podOwner](workload)
		if err != nil {
			return err
		}
		client, current = c.workloads(t), owner.Spec.Template
	}

	chosen, err := chooseRevision(rollout.PluginStatus.Revisions, revisions, current, number)
	if err != nil {
		return fmt.Errorf("cannot undo Rollout %s: %w", rollout.Name, err)
	}
	if sameTemplate(chosen.template, current) {
		c.say("skipped rollback (current template already matches revision %d)", number)
		return nil
	}
	template, err := chosen.rawTemplate()
	if err != nil {
		return err
	}
	err = edit(ctx, client, t.name, func(object *unstructured.Unstructured) error {
		return unstructured.SetNestedMap(object.Object, template, "spec", "template")
	})
	if err == nil {
		c.say("rollout '%s' undo", rollout.Name)
	}
	return err
}

// chooseRevision returns the numbered revision, or for 0 the newest that differs from the current template. That
// is right even when the controller has not seen the current one yet.
func chooseRevision(numbered []api.Revision, revisions history, current corev1.PodTemplateSpec, number int64) (revision, error) {
	newestFirst := slices.SortedFunc(slices.Values(numbered), func(a, b api.Revision) int { return cmp.Compare(b.Number, a.Number) })
	var available []string
	for _, candidate := range newestFirst {
		found, kept := revisions[candidate.Hash]
		if !kept {
			continue
		}
		if candidate.Number == number || (number == 0 && !sameTemplate(found.template, current)) {
			return found, nil
		}
		available = append(available, strconv.FormatInt(candidate.Number, 10))
	}
	if number == 0 {
		return revision{}, fmt.Errorf("no earlier revision is in its history, which has %v", available)
	}
	return revision{}, fmt.Errorf("unable to find specified revision %d in history, which has %v", number, available)
}

// sameTemplate compares templates as the API server would store them in a workload. A Rollout's has no defaults.
func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	return plugins.Fingerprint(&a) == plugins.Fingerprint(&b)
}

// rawTemplate keeps the fields that this build does not know, without which it would be another revision.
func (r revision) rawTemplate() (map[string]any, error) {
	var data map[string]any
	if err := json.Unmarshal(r.Data.Raw, &data); err != nil {
		return nil, err
	}
	template, found, err := unstructured.NestedMap(data, "spec", "template")
	if err != nil || !found {
		return nil, fmt.Errorf("ControllerRevision %s holds no pod template", r.Name)
	}
	delete(template, "$patch")
	unstructured.RemoveNestedField(template, "metadata", "creationTimestamp")
	return template, nil
}
