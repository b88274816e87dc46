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
		rollout, facts := object.GetAnnotations()[api.RolloutAnnotation], p.driver.Describe(object)
		original, wasHeld := OriginalStrategy(object)
		// The annotation stays when the user restores the strategy by hand.
		leftOn := wasHeld && facts.HoldState != HoldUndone && encode(original) != encode(facts.Strategy)
		if rollout != "" || leftOn || object.GetLabels()[api.ManagedLabel] == api.LeftOn {
			holds = append(holds, Hold{object.GetNamespace(), object.GetName(), rollout})
		}
	}
	return holds
}
