// Package conformance checks a resource plugin against the rules of the contract. It calls the plugin as the
// controller would, so a plugin's own test needs a workload but no controller.
//
// For a kind that has pods, describe a Workload and call Run. The rules then judge by the pods themselves. For any
// other kind, write a Subject. Package test/testcluster starts a cluster for either.
package conformance

import (
	"cmp"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// defaultTimeout leaves a subtest time to make its workload and still end within a minute.
const defaultTimeout = 55 * time.Second

// Subject is a plugin and a workload for it to move. The workload has at least three units, all on the
// version "v1". Check, or one rule of Run, uses it up.
type Subject struct {
	// New returns the plugin as a new process would have it, before Init.
	New func() resourceplugin.ResourcePlugin
	// Rollout and Context are passed to every call. The revisions, the Goal and the Status are filled in.
	Rollout *v1alpha1.Rollout
	Context resourceplugin.ResourceContext
	// Edit changes the workload's template to a version ("v2", "v3" and perhaps "v4"), as a user would. For a
	// workload made from the Rollout's template, it changes the Rollout that it is given.
	Edit func(ctx context.Context, rollout *v1alpha1.Rollout, version string) error
	// Count says how many units run a version and are not shutting down. It must not ask the plugin.
	Count func(ctx context.Context, version string) (int, error)
	// Interval is the time between calls, 100 ms by default. What must stay as it is is watched for 10 calls, and
	// pods for three seconds at least. In Check, a goal must be reached in 1,200 calls.
	Interval time.Duration
	// Timeout is how long each rule of Run may take, 55 seconds by default.
	Timeout time.Duration

	// pods is nil unless the Subject was made by Workload.
	pods *podWorkload
}

// Check takes one workload through the rules that need no pods, in turn. Its error names the first that the plugin
// broke. Run has more rules, and shows its progress.
func Check(ctx context.Context, subject Subject) error {
	host, err := newHost(ctx, subject)
	if err != nil {
		return err
	}
	host.maxCalls = maxCallsInCheck
	for _, rule := range rules {
		if rule.onlyWithPods || rule.whyNot(host) != "" {
			continue
		}
		if err := rule.check(host, ctx); err != nil {
			return rule.brokenBy(err)
		}
	}
	return nil
}

// Run tries each rule in a subtest, on a workload of its own. So any of them can run alone, as with
// go test -v -run TestConformance/Labels, and -v shows their progress. A rule that does not apply is skipped.
//
// newSubject is called in each subtest, and may make it parallel. For a kind that has pods, pass Workload.Subject.
func Run(t *testing.T, newSubject func(*testing.T) Subject) {
	for _, rule := range rules {
		t.Run(rule.id, func(t *testing.T) {
			if err := runAlone(t, rule, newSubject(t)); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func runAlone(t *testing.T, rule rule, subject Subject) error {
	if rule.onlyWithPods && subject.pods == nil {
		t.Skip("this rule looks at pods, and needs a Subject made by Workload")
	}
	subject.Timeout = cmp.Or(subject.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(t.Context(), subject.Timeout, fmt.Errorf("the rule's %s ran out", subject.Timeout))
	defer cancel()
	host, err := newHost(ctx, subject)
	if err != nil {
		return err
	}
	began := time.Now()
	host.log = func(line string) { fmt.Fprintf(t.Output(), "%4.1fs %s\n", time.Since(began).Seconds(), line) }

	if err := rule.given(host, ctx); err != nil {
		return fmt.Errorf("the plugin did not get as far as the rule %q, so see to the earlier rules first: %w", rule.name, err)
	}
	if reason := rule.whyNot(host); reason != "" {
		t.Skip(reason)
	}
	host.log("RULE: the plugin " + rule.name)
	if err := rule.check(host, ctx); err != nil {
		return rule.brokenBy(err)
	}
	return nil
}
