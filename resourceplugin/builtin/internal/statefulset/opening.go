package statefulset

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// gate is the partition at rest. It is above any replica count, so that scaling up adds stable pods.
const gate = 1 << 30

// opening is how far the hold is open. An index is a pod's ordinal less spec.ordinals.start.
type opening struct {
	// Partition is the lowest index that comes back on the template's revision.
	Partition int `json:"partition"`
	// Rescue is set while the strategy is OnDelete, so that the broken pod at index Partition can come back
	// on the template's revision without exposing the healthy pods above it to the StatefulSet controller.
	Rescue bool `json:"rescue,omitempty"`
}

var closed = opening{Partition: gate}

// openedRecord is the value of api.OpenedAnnotation.
type openedRecord struct {
	opening
	Template string `json:"template"`
}

// openingOf returns how far the set is open and the fingerprint of the template it was opened for. It
// reports false if the strategy is not the one that we set.
func openingOf(set *appsv1.StatefulSet) (opening, string, bool) {
	strategy := set.Spec.UpdateStrategy
	onDelete, partition := strategy.Type == appsv1.OnDeleteStatefulSetStrategyType, 0
	if strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil {
		partition = int(*strategy.RollingUpdate.Partition)
	}
	if partition == gate {
		return closed, "", true
	}
	var record openedRecord
	if json.Unmarshal([]byte(set.Annotations[api.OpenedAnnotation]), &record) != nil {
		return closed, "", false
	}
	return record.opening, record.Template, record.Rescue == onDelete && (onDelete || record.Partition == partition)
}

func (o opening) strategy(set *appsv1.StatefulSet) workload.Strategy {
	if o.Rescue {
		return workload.Strategy{Type: string(appsv1.OnDeleteStatefulSetStrategyType)}
	}
	rolling := &workload.RollingUpdate{Partition: new(int32(o.Partition))}
	// Writing only the partition keeps the user's other field theirs.
	if current := set.Spec.UpdateStrategy.RollingUpdate; current != nil {
		rolling.MaxUnavailable = current.MaxUnavailable
	}
	return workload.Strategy{Type: string(appsv1.RollingUpdateStatefulSetStrategyType), RollingUpdate: rolling}
}

func (o opening) write(held *workload.Held[*appsv1.StatefulSet]) error {
	var record []byte
	if o != closed {
		var err error
		if record, err = json.Marshal(openedRecord{o, workload.Fingerprint(&held.Object.Spec.Template)}); err != nil {
			return err
		}
	}
	return held.Annotate(api.OpenedAnnotation, string(record), new(o.strategy(held.Object)))
}
