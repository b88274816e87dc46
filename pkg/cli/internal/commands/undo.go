package commands

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func (c cli) undo(call call, rollout *api.Rollout) error {
	ctx, number := call.Context(), cmdutil.GetFlagInt64(call.Command, "to-revision")
	t, err := c.targetOf(rollout)
	if err != nil {
		return fmt.Errorf("cannot undo: %w", err)
	}
	if !t.builtIn {
		return fmt.Errorf("cannot undo: only the built-in plugins' earlier templates can be read: apply the earlier %s again", t)
	}
	object, err := c.workloads(t).Get(ctx, t.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner, history, err := readHistory(ctx, c.reader(t.namespace), rollout, object)
	if err != nil {
		return err
	}
	client, current := c.rollouts(rollout.Namespace), &rollout.Spec.Template
	if !t.fromTemplate {
		client, current = c.workloads(t), &owner.Spec.Template
	}

	chosen, err := chooseRevision(rollout.PluginStatus.Revisions, history, current, number)
	if err != nil {
		return fmt.Errorf("cannot undo Rollout %s: %w", rollout.Name, err)
	}
	if history.Matches(chosen, current) {
		c.say("skipped rollback (current template already matches revision %d)", number)
		return nil
	}
	template, err := rawTemplate(history.Stored(chosen))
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

// chooseRevision returns the hash of the numbered revision, or for 0 of the newest that differs from the current
// template. That is right even when the controller has not seen the current template yet.
func chooseRevision(numbered []pluginapi.Revision, history *workload.History, current *corev1.PodTemplateSpec, number int64) (string, error) {
	newestFirst := slices.SortedFunc(slices.Values(numbered), func(a, b pluginapi.Revision) int { return cmp.Compare(b.Number, a.Number) })
	var available []int64
	for _, candidate := range newestFirst {
		if history.Stored(candidate.Hash) == nil {
			continue
		}
		if candidate.Number == number || (number == 0 && !history.Matches(candidate.Hash, current)) {
			return candidate.Hash, nil
		}
		available = append(available, candidate.Number)
	}
	if number == 0 {
		return "", fmt.Errorf("no earlier revision is in its history, which has %v", available)
	}
	return "", fmt.Errorf("unable to find specified revision %d in history, which has %v", number, available)
}

// rawTemplate keeps the fields that this build does not know, without which it would be another revision.
func rawTemplate(r *appsv1.ControllerRevision) (map[string]any, error) {
	var data map[string]any
	if err := json.Unmarshal(r.Data.Raw, &data); err != nil {
		return nil, err
	}
	template, found, err := unstructured.NestedMap(data, "spec", "template")
	if err != nil || !found {
		return nil, fmt.Errorf("ControllerRevision %s has no pod template", r.Name)
	}
	delete(template, "$patch")
	unstructured.RemoveNestedField(template, "metadata", "creationTimestamp")
	return template, nil
}
