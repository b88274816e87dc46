package plan

// This file reads the copies of the workloads that a rehearsal works on.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// A workload's own controller takes a moment to give a new template its revision.
const revisionPatience, revisionPoll = 5 * time.Second, 200 * time.Millisecond

// cast is the members that take part, and a Rollout that lists only those.
type cast struct {
	rollout            *api.Rollout
	workloads          map[string]forecast.Workload
	blockers, warnings []string
	// hasPreflight says that replacements are checked before pods are taken.
	hasPreflight bool
}

func readCast(ctx context.Context, client *live.Client, rollout *api.Rollout, members []*live.Member) (cast, error) {
	c := cast{rollout: rollout.DeepCopy(), workloads: map[string]forecast.Workload{}}
	c.rollout.Plugin = rollout.Plugin.DeepCopy()
	isList := live.IsList(rollout)
	if isList {
		c.rollout.Plugin.WorkloadRef, c.rollout.Plugin.WorkloadRefs, c.rollout.Spec.WorkloadRef = nil, nil, nil
	}
	isUpdating := rollout.Status.StableRS != rollout.Status.CurrentPodHash
	if edit := rollout.WaitingEdit(rollout.Claim()); edit != "" {
		c.warnings = append(c.warnings, edit)
	}
	for _, m := range members {
		if m.NotAdopted && isUpdating && m.Workload != nil {
			c.warnings = append(c.warnings, m.String()+" is left out, because the Rollout does not hold it")
			continue
		}
		ref := resourceplugin.WorkloadRef{Name: m.Name, FromTemplate: m.FromTemplate}
		if !m.FromTemplate {
			ref.APIVersion, ref.Kind = m.Resource.GroupVersion().String(), m.Kind
		}
		err := c.add(ctx, client, live.ViewOf(rollout, m.Name), m, ref)
		switch {
		case isList && errors.As(err, new(workload.InvalidError)):
			c.blockers = append(c.blockers, err.Error())
		case err != nil:
			return c, err
		case isList:
			c.rollout.Plugin.WorkloadRefs = append(c.rollout.Plugin.WorkloadRefs, pluginapi.WorkloadRef{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name})
		}
	}
	if len(c.workloads) == 0 {
		return c, errors.New(strings.Join(slices.Concat(c.blockers, c.warnings), "\n"))
	}
	return c, nil
}

func (c *cast) add(ctx context.Context, client *live.Client, view *api.Rollout, m *live.Member, ref resourceplugin.WorkloadRef) error {
	plugin, isBuiltIn := builtin.Plugins(client.Kube)[api.CanonicalPluginName(m.Plugin)].(workload.BuiltIn)
	if !isBuiltIn {
		if view.Status.CurrentPodHash == "" {
			return workload.Invalidf("only the controller can run plugin %q, and it has not reported on %s yet: plan once the Rollout is Healthy", m.Plugin, m.Name)
		}
		c.workloads[m.Name] = newCounted(view, c.rollout.Member(m.Name))
		return nil
	}
	var rehearsal *workload.Rehearsal
	err := wait.PollUntilContextTimeout(ctx, revisionPoll, revisionPatience, true, func(context.Context) (_ bool, err error) {
		rehearsal, err = plugin.Rehearse(ctx, view.Rollout, resourceplugin.ResourceContext{Config: view.Plugin.Config, Workload: ref})
		return err == nil && rehearsal.Report().Workload.Revision != "", err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("the %s controller has not seen the latest change to %s yet: try again", m.Kind, m.Target)
	} else if err != nil {
		return err
	}
	report := rehearsal.Report()
	if err := validate.Workload(view, report.Workload); err != nil {
		c.blockers = lists.AppendNew(c.blockers, err.Error())
	}
	for _, warning := range report.Warnings {
		c.warnings = lists.AppendNew(c.warnings, warning.Message)
	}
	c.workloads[m.Name], c.hasPreflight = rehearsal, rehearsal.Settings.ChecksReplacements()
	return nil
}

// revisionsAfter returns the revision that each changed member would ask for.
func (c cast) revisionsAfter(options Options) (map[string]string, error) {
	revisions := map[string]string{}
	for _, name := range options.Changed {
		if c.workloads[name] == nil {
			return nil, fmt.Errorf("%q is not among the Rollout's workloads, which are %s", name, strings.Join(slices.Sorted(maps.Keys(c.workloads)), ", "))
		}
		revisions[name] = forecast.NextRevision
	}
	for _, change := range options.Changes {
		if name := change.Member.Name; c.workloads[name] != nil {
			revisions[name] = revisionAfter(change, c.workloads[name])
		}
	}
	return revisions, nil
}

// revisionAfter recognises an earlier template, since the way back to one may take no steps.
func revisionAfter(change live.Change, copied forecast.Workload) string {
	if rehearsal, isBuiltIn := copied.(*workload.Rehearsal); isBuiltIn && change.Revision == "" && len(change.Templates) > 0 {
		return rehearsal.Expect(&change.Templates[0])
	}
	return cmp.Or(change.Revision, forecast.NextRevision)
}
