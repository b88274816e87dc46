// The partition splits a set's pods by index. The StatefulSet controller replaces every outdated pod at or above
// it, and creates missing ones there from the template. Below it, the controller replaces nothing, and creates
// missing pods from status.currentRevision.
//
// At rest the partition is "closed": so high that it is above every pod, which is the hold. During an update we
// lower it. Each time, the same write records the strategy and the template's fingerprint in api.OpenedAnnotation.
// That is how a later call tells our partition from a user's, and sees that the template has since changed.

package statefulset

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// closedPartition is the partition at rest. It is above any replica count, so that scaling up adds stable pods.
const closedPartition = 1 << 30

// strategy is an update strategy that we set. Its JSON is stored, so the names in it must not change.
type strategy struct {
	// Partition is the lowest index that comes back on the template's revision.
	Partition int `json:"partition"`
	// OnDelete is set while the broken pod at index Partition is being replaced. See plan_broken.go.
	OnDelete bool `json:"rescue,omitempty"`
}

var closed = strategy{Partition: closedPartition}

// strategyRecord is the value of api.OpenedAnnotation.
type strategyRecord struct {
	strategy
	Template string `json:"template"`
}

// strategyOf returns the strategy that we last set and the fingerprint of the template it was set for. It
// reports false if the set no longer has that strategy.
func strategyOf(set *appsv1.StatefulSet) (strategy, string, bool) {
	live := set.Spec.UpdateStrategy
	onDelete, partition := live.Type == appsv1.OnDeleteStatefulSetStrategyType, 0
	if live.RollingUpdate != nil && live.RollingUpdate.Partition != nil {
		partition = int(*live.RollingUpdate.Partition)
	}
	if partition == closedPartition {
		return closed, "", true
	}
	var record strategyRecord
	if json.Unmarshal([]byte(set.Annotations[api.OpenedAnnotation]), &record) != nil {
		return closed, "", false
	}
	return record.strategy, record.Template, record.OnDelete == onDelete && (onDelete || record.Partition == partition)
}

// spec returns the strategy as spec.updateStrategy.
func (s strategy) spec(set *appsv1.StatefulSet) workload.Strategy {
	if s.OnDelete {
		return workload.Strategy{Type: string(appsv1.OnDeleteStatefulSetStrategyType)}
	}
	rolling := &workload.RollingUpdate{Partition: new(int32(s.Partition))}
	// maxUnavailable is the user's, and is written back unchanged.
	if current := set.Spec.UpdateStrategy.RollingUpdate; current != nil {
		rolling.MaxUnavailable = current.MaxUnavailable
	}
	return workload.Strategy{Type: string(appsv1.RollingUpdateStatefulSetStrategyType), RollingUpdate: rolling}
}

func (s strategy) write(held *workload.Held[*appsv1.StatefulSet]) error {
	var record []byte
	if s != closed {
		var err error
		if record, err = json.Marshal(strategyRecord{s, podtemplate.Fingerprint(&held.Object.Spec.Template)}); err != nil {
			return err
		}
	}
	return held.Annotate(api.OpenedAnnotation, string(record), new(s.spec(held.Object)))
}
