package live

import (
	"context"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Change is an edit of one member's pod templates, which has not been made yet.
type Change struct {
	Member *Member
	// Templates are those that the member would then have.
	Templates []corev1.PodTemplateSpec
	// Revision is theirs, if they are those of an earlier one.
	Revision string

	// Holder is the object that has the templates: the workload, or the Rollout that it is made from.
	Holder Target
	edit   func(*unstructured.Unstructured) error
}

// newChange tries the edit on a copy, and returns its error.
func newChange(m *Member, edit func(*unstructured.Unstructured) error) (Change, error) {
	change := Change{Member: m, Holder: m.Target, edit: edit}
	edited := &unstructured.Unstructured{}
	switch {
	case m.FromTemplate:
		change.Holder = Target{Kind: "Rollout", Namespace: m.View.Namespace, Name: m.View.Name, Resource: v1alpha1.RolloutGVR}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(m.View.Rollout)
		if err != nil {
			return change, err
		}
		edited.Object = fields
	case m.Unreadable != nil:
		return change, m.Unreadable
	case m.Workload == nil:
		return change, fmt.Errorf("%s was not found", m.Target)
	default:
		edited = m.Workload.DeepCopy()
	}
	err := edit(edited)
	change.Templates = templatesIn(edited.Object, m.templatePaths())
	return change, err
}

// membersToChange leaves out those that the Rollout does not hold, whose pods would be replaced with no steps.
func (r *Reader) membersToChange(ctx context.Context, rollout *api.Rollout, parts ...part) ([]*Member, error) {
	members, err := r.readMembers(ctx, rollout, parts...)
	if members = slices.DeleteFunc(members, func(m *Member) bool { return m.NotAdopted }); err == nil && len(members) == 0 {
		return nil, fmt.Errorf("nothing was changed: Rollout %s holds none of its members yet, so their pods would be replaced with no steps", rollout.Name)
	}
	return members, err
}

// NotAdopted names the members of a list that SetImage and Undo leave out, because the Rollout does not hold them.
func NotAdopted(rollout *api.Rollout) (names []string) {
	claims, _ := Claims(rollout)
	for _, claim := range claims {
		if IsList(rollout) && rollout.Member(claim.Name).UID == "" {
			names = append(names, claim.Kind+" "+claim.Name)
		}
	}
	return names
}

// Apply makes the changes. Several are first tried as dry runs, so that one which is refused does not leave the
// members with half a release.
func (c *Client) Apply(ctx context.Context, changes []Change) error {
	if len(changes) > 1 {
		for _, change := range changes {
			if err := c.apply(ctx, change, metav1.DryRunAll); err != nil {
				return fmt.Errorf("nothing was changed, because %s cannot be: %w", change.Holder, err)
			}
		}
	}
	for i, change := range changes {
		switch err := c.apply(ctx, change); {
		case err != nil && i > 0:
			return fmt.Errorf("only the members before %s were changed: %w", change.Holder, err)
		case err != nil:
			return err
		}
	}
	return nil
}

func (c *Client) apply(ctx context.Context, change Change, dryRun ...string) error {
	return Edit(ctx, c.Workloads(change.Holder), change.Holder.Name, metav1.UpdateOptions{DryRun: dryRun}, change.edit)
}
