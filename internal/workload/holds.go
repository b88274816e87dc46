package workload

import (
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Hold is a workload whose update strategy is still a Rollout's.
type Hold struct {
	Namespace, Name string
	// Rollout is the one that its marks name, and need not exist. It is empty if a release has left the hold on.
	Rollout string
}

// Holds implements BuiltIn.
func (p *Plugin[T]) Holds() (holds []Hold) {
	for _, object := range p.driver.Kind().Cached(p.cluster.Source) {
		if rollout := object.GetAnnotations()[api.RolloutAnnotation]; rollout != "" || p.isHoldLeftOn(object) {
			holds = append(holds, Hold{object.GetNamespace(), object.GetName(), rollout})
		}
	}
	return holds
}

func (p *Plugin[T]) isHoldLeftOn(object T) bool {
	if object.GetLabels()[api.ManagedLabel] == api.LeftOn {
		return true
	}
	original, wasHeld := OriginalStrategy(object)
	if !wasHeld {
		return false
	}
	// The annotation stays when the user restores the strategy by hand.
	facts := p.driver.Describe(object)
	return facts.HoldState() != HoldUndone && encode(original) != encode(facts.Strategy)
}
