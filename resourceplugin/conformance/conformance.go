// Package conformance checks a resource plugin against the rules of the contract. It calls the plugin as the
// controller would, so a plugin's own test needs a workload but no controller.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Subject is a plugin and a workload for it to move. The workload has at least three units, all on the
// version "v1". Check uses it up.
type Subject struct {
	// New returns the plugin as a new process would have it, before Init.
	New func() resourceplugin.ResourcePlugin
	// Rollout and Context are passed to every call. Check fills in the revisions, the Goal and the Status.
	Rollout *v1alpha1.Rollout
	Context resourceplugin.ResourceContext
	// Edit changes the workload's template to a version ("v2", "v3" and perhaps "v4"), as a user would. For a
	// workload made from the Rollout's template, it changes the Rollout that it is given.
	Edit func(ctx context.Context, rollout *v1alpha1.Rollout, version string) error
	// Count says how many units run a version and are not shutting down. It must not ask the plugin.
	Count func(ctx context.Context, version string) (int, error)
	// Interval is the time between calls, 100 ms by default. A goal must be reached in 1,200 calls, and what
	// must stay as it is is watched for 10.
	Interval time.Duration
}

// Check takes the workload through updates and aborts. Its error names the first rule that the plugin broke.
func Check(ctx context.Context, subject Subject) error {
	if subject.New == nil || subject.Rollout == nil || subject.Edit == nil || subject.Count == nil {
		return errors.New("the Subject is incomplete: set New, Rollout, Edit and Count")
	}
	subject.Rollout = subject.Rollout.DeepCopy()
	subject.Interval = cmp.Or(subject.Interval, 100*time.Millisecond)
	host := &host{Subject: subject}
	for _, rule := range rules {
		if err := rule.check(host, ctx); err != nil {
			name := rule.name
			if errors.Is(err, errRefused) {
				name = "gives replies that make sense"
			}
			return fmt.Errorf("the plugin broke the rule %q: %w", name, err)
		}
	}
	return nil
}
