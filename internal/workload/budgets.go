package workload

import (
	"fmt"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Budgets are the PodDisruptionBudgets of a namespace.
type Budgets []*policyv1.PodDisruptionBudget

// LoadBudgets reads them. There are none for a Rollout that ignores them.
func (c *Call) LoadBudgets(source watch.Source) (Budgets, error) {
	if c.Settings.IgnoresBudgets() {
		return nil, nil
	}
	return watch.Budgets.List(c.Ctx, source, c.Rollout.Namespace, labels.Everything())
}

// RereadBudgets starts to read them from the API server, so that the caller can read the pods meanwhile. Calls that
// would send the same request at the same time share one, whose answer is no older than that of their own could be.
func (c *Call) RereadBudgets() (await func() (Budgets, error)) {
	if c.Settings.IgnoresBudgets() {
		return func() (Budgets, error) { return nil, nil }
	}
	// An abort has a rate limit of its own, and must not wait for that of an update.
	key := fmt.Sprint(c.Rollout.Namespace, "/", c.Rollout.Status.Abort)
	answers := c.budgetReads.DoChan(key, func() (any, error) { return c.LoadBudgets(c.Source.Live()) })
	return func() (Budgets, error) {
		answer := <-answers
		return answer.Val.(Budgets), answer.Err
	}
}

// Covering returns a budget that covers the pod, or nil.
func (b Budgets) Covering(pod *Pod) *policyv1.PodDisruptionBudget {
	if covering := b.allCovering(pod); len(covering) > 0 {
		return covering[0]
	}
	return nil
}

func (b Budgets) allCovering(pod *Pod) Budgets {
	var covering Budgets
	for _, budget := range b {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, budget)
		}
	}
	return covering
}

// ReasonToKeep says why a ready pod may not be taken now, apart from the workload's own unavailability.
// ready is how many ready pods its revision has.
func (b Budgets) ReasonToKeep(pod *Pod, goal resourceplugin.Goal, ready int) string {
	if pod.IsLastServing(goal, ready) {
		return fmt.Sprintf("waiting for traffic to leave pod %s, the last of revision %s", pod.Name, pod.Revision)
	}
	rest := b
	for _, member := range withFollowers([]*Pod{pod}) {
		switch {
		case !b.allow(member):
			return b.refusal(member)
		case !rest.allow(member):
			return fmt.Sprintf("waiting for PodDisruptionBudget %s to allow evicting pod %s together with the rest of its unit: "+
				"if it never allows that many, raise it or let it select one pod of each unit", b.Covering(member).Name, pod.Name)
		case pod.Unit != nil:
			rest = rest.lessOne(member)
		}
	}
	return ""
}

func (b Budgets) allow(pod *Pod) bool {
	covering := b.allCovering(pod)
	return len(covering) == 0 || (len(covering) == 1 && covering[0].Status.DisruptionsAllowed > 0)
}

// Less returns the budgets as they will be once the pod, and with it any unit that it leads, has been evicted.
func (b Budgets) Less(pod *Pod) Budgets {
	for _, member := range withFollowers([]*Pod{pod}) {
		b = b.lessOne(member)
	}
	return b
}

func (b Budgets) lessOne(pod *Pod) Budgets {
	budget := b.Covering(pod)
	if budget == nil {
		return b
	}
	reduced, rest := *budget, slices.Clone(b)
	reduced.Status.DisruptionsAllowed--
	rest[slices.Index(b, budget)] = &reduced
	return rest
}

// refusal describes why the budgets over a pod allow no eviction at the moment.
func (b Budgets) refusal(pod *Pod) string {
	if obstacle := b.LastingObstacle(pod); obstacle != "" {
		return lastingRefusal(pod, obstacle)
	}
	return fmt.Sprintf("waiting for PodDisruptionBudget %s to allow evicting pod %s", b.Covering(pod).Name, pod.Name)
}

// LastingObstacle says why the budgets would not let the pod be evicted even if all pods were healthy, or returns "".
func (b Budgets) LastingObstacle(pod *Pod) string {
	covering := b.allCovering(pod)
	if len(covering) == 0 {
		return ""
	}
	if len(covering) > 1 {
		var names []string
		for _, budget := range covering {
			names = append(names, budget.Name)
		}
		slices.Sort(names)
		return "Kubernetes evicts no pod that has several PodDisruptionBudgets, and it has " + strings.Join(names, " and ")
	}
	budget, status := covering[0], covering[0].Status
	condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	statusIsCurrent := status.ObservedGeneration > 0 && status.ObservedGeneration >= budget.Generation
	switch {
	case condition != nil && condition.Reason == policyv1.SyncFailedReason:
		// This is what becomes of a budget over daemon pods, unless it has a whole number in minAvailable.
		return fmt.Sprintf("Kubernetes cannot work out PodDisruptionBudget %s (%.200s)", budget.Name, condition.Message)
	case statusIsCurrent && status.DesiredHealthy >= status.ExpectedPods:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction even when all of its pods are healthy", budget.Name)
	}
	return ""
}

// lastingRefusal describes an obstacle that waiting will not remove, and the way past it.
func lastingRefusal(pod *Pod, obstacle string) string {
	return fmt.Sprintf("cannot evict pod %s: %s. Change that, or set config.disruptionBudgets: ignore to delete the pod instead", pod.Name, obstacle)
}

// budgetError is a refused eviction, which is waited out and not reported as a fault.
type budgetError struct{ message string }

func (e budgetError) Error() string { return e.message }

// asRefusal returns a budgetError if the error of an eviction is a refusal, and otherwise nil.
func (b Budgets) asRefusal(err error, pod *Pod) error {
	if err == nil {
		return nil
	}
	// A webhook or policy chooses its own status code, so only the API server's wording tells these apart.
	for _, wording := range []string{"admission webhook", "failed calling webhook", "ValidatingAdmissionPolicy", "more than one PodDisruptionBudget"} {
		if strings.Contains(err.Error(), wording) {
			return budgetError{lastingRefusal(pod, fmt.Sprintf("%.300s", strings.TrimRight(err.Error(), ". \n")))}
		}
	}
	if b.Covering(pod) != nil && apierrors.IsTooManyRequests(err) {
		return budgetError{b.refusal(pod)}
	}
	return nil
}
