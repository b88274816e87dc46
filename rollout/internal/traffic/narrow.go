package traffic

// This file points each Service at its group, once the pods have shown that the group's labels select them.
//
// If they do not, the Service is left as it is and the route does not count as applied. That stops the update, and
// keeps the group that the Service is on from losing its last pod. There are two exceptions, in which the Service
// gets its owner's selector, which takes in every revision: when it has no ready pod, and when units are going back.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const (
	// blameAfter is how long a mismatch must stay the same before it is called the plugin's mistake.
	blameAfter = 10 * time.Second
	// mismatchPoll is how often the pods are read again, since a report can catch up without waking the Rollout.
	mismatchPoll = 2 * time.Second
)

// labelCheck is what came of comparing the labels that a Service should select with the pods.
type labelCheck struct {
	// confirmed identifies the claim that was last found true, which saves reading the pods while it stands.
	confirmed string
	mismatch  mismatch
	since     time.Time
	blamed    bool
}

// narrowServices also returns why a Service has not been narrowed, if one has not.
func (r *Router) narrowServices(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan, live bool) (events []pass.Event, refusal, _ error) {
	rollout, pods := snapshot.Rollout, podReader{r.Kube.CoreV1().Pods(snapshot.Rollout.Namespace), map[string][]corev1.Pod{}}
	main, trial := rollout.Services()
	names := slices.Concat(main, trial)
	maps.DeleteFunc(r.labelChecks, func(name string, _ labelCheck) bool { return !slices.Contains(names, name) })
	for _, name := range names {
		group := plan.Route.Trial
		if slices.Contains(main, name) {
			group = plan.Route.Main
		}
		service, err := r.service(ctx, rollout.Namespace, name, live)
		switch {
		case err != nil:
			return events, refusal, err
		case service == nil && snapshot.Sound():
			return events, refusal, fmt.Errorf("waiting for Service %q, which has been deleted", name)
		case service == nil || isAnothers(service, rollout.Name):
			// That is what makes the Rollout invalid. The rest of the route is still kept right.
			continue
		}
		wanted := services.Narrowed(service, rollout.Name, group.Labels)
		check, err := r.checkLabels(ctx, snapshot, group, service, maps.Equal(wanted.Spec.Selector, service.Spec.Selector), pods)
		if err != nil {
			return events, refusal, err
		}
		selects := "revision " + group.Revision
		if check.mismatch != (mismatch{}) {
			warnings, reason := r.blame(snapshot, name)
			events, refusal = append(events, warnings...), cmp.Or(refusal, reason)
			if wanted, err = fallback(ctx, snapshot, plan, service, pods); err != nil {
				return events, refusal, err
			}
			selects = "every revision"
		}
		written, err := r.write(ctx, service, wanted)
		if err != nil {
			return events, refusal, err
		}
		if !maps.Equal(written.Spec.Selector, service.Spec.Selector) {
			events = append(events, pass.Normalf("SwitchService", "Service %q now selects %s", name, selects))
		}
	}
	return events, refusal, r.restoreOtherServices(ctx, rollout, names)
}

// checkLabels records whether the group's labels select its ready pods. A Service that has them already is held only
// to selecting some, as a pod may be relabelled on its way out.
func (r *Router) checkLabels(ctx context.Context, snapshot pass.Snapshot, group resourceplugin.Group, service *corev1.Service, hasLabels bool, pods podReader) (labelCheck, error) {
	check, claim := r.labelChecks[service.Name], claimOf(snapshot.Workload, group)
	// Without a report, the groups have been made from the pods that the labels select.
	if nothingIsClaimed := !snapshot.Reported || group.Ready == 0; nothingIsClaimed || (hasLabels && check.confirmed == claim) {
		return labelCheck{}, nil
	}
	found, err := pods.list(ctx, podsToCompare(snapshot.Workload, group))
	if err != nil {
		return check, err
	}
	switch mismatch := compare(snapshot.Workload, group, found); {
	case mismatch.text == "" || (mismatch.partial && hasLabels):
		check = labelCheck{confirmed: claim}
	case mismatch != check.mismatch:
		check = labelCheck{mismatch: mismatch, since: snapshot.Now}
	}
	if r.labelChecks == nil {
		r.labelChecks = map[string]labelCheck{}
	}
	r.labelChecks[service.Name] = check
	return check, nil
}

// claimOf changes when another group gets its first ready pod, since only that can show labels to select too much.
func claimOf(workload resourceplugin.WorkloadState, group resourceplugin.Group) string {
	var ready []string
	for _, other := range workload.Groups {
		if other.Ready > 0 {
			ready = append(ready, other.Name)
		}
	}
	slices.Sort(ready)
	return fmt.Sprint(group.Name, group.Labels, ready)
}

func podsToCompare(workload resourceplugin.WorkloadState, group resourceplugin.Group) string {
	if !workload.UnitsArePods {
		return labels.Set(group.Labels).String()
	}
	return api.SelectorOf(workload).String()
}

// blame words a Service's mismatch. It accuses the plugin only of one that has lasted, and that no old cache explains.
func (r *Router) blame(snapshot pass.Snapshot, service string) (events []pass.Event, refusal error) {
	check := r.labelChecks[service]
	if check.mismatch.mayBeStale || snapshot.Now.Sub(check.since) < blameAfter {
		return nil, pass.Waiting(fmt.Sprintf("waiting for the plugin's report to agree with the pods before narrowing Service %q: %s", service, check.mismatch.text))
	}
	message := fmt.Sprintf("plugin %s reports wrong Group.Labels, so Service %q is not narrowed: %s", snapshot.Claim.Plugin, service, check.mismatch.text)
	if !check.blamed {
		check.blamed, events = true, []pass.Event{pass.Warningf("WrongGroupLabels", "%s", message)}
		r.labelChecks[service] = check
	}
	return events, pass.Waiting(message)
}

// fallback returns the Service as it should be while it cannot be narrowed to its group.
func fallback(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan, service *corev1.Service, pods podReader) (*corev1.Service, error) {
	widened := services.Narrowed(service, snapshot.Rollout.Name, nil)
	if maps.Equal(widened.Spec.Selector, service.Spec.Selector) {
		return service, nil
	}
	if unitsAreGoingBack(snapshot, plan) {
		return widened, nil
	}
	selected, err := pods.list(ctx, labels.Set(service.Spec.Selector).String())
	if err != nil || anyTakesTraffic(selected) {
		return service, err
	}
	return widened, nil
}

// unitsAreGoingBack is true after an abort or a revert of the template, until only stable units are left.
func unitsAreGoingBack(snapshot pass.Snapshot, plan pass.Plan) bool {
	return !plan.Advancing() && slices.ContainsFunc(snapshot.Workload.Groups, func(group resourceplugin.Group) bool {
		return len(group.Units) > 0 && (group.Temporary || group.Revision != plan.Stable)
	})
}

// podReader reads pods from the API server, once in a pass for each selector. A cache could be older than the report.
type podReader struct {
	client typedcorev1.PodInterface
	read   map[string][]corev1.Pod
}

func (p podReader) list(ctx context.Context, selector string) ([]corev1.Pod, error) {
	if pods, found := p.read[selector]; found {
		return pods, nil
	}
	list, err := p.client.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the pods that a Service is to select: %w", err)
	}
	p.read[selector] = list.Items
	return list.Items, nil
}
