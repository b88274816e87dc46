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
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// closedPartition is the partition at rest. It is above any replica count, so that scaling up adds stable pods.
const closedPartition = 1 << 30

// strategy is an update strategy. Its JSON is stored, so the names in it must not change.
type strategy struct {
	// Partition is the lowest index that comes back on the template's revision.
	Partition int `json:"partition"`
	// OnDelete is only ever read: it is the user's, or the hold policy or the first release set it. See leaveOnDelete.
	OnDelete bool `json:"rescue,omitempty"`
}

var closed = strategy{Partition: closedPartition}

// strategyRecord is the value of api.OpenedAnnotation.
type strategyRecord struct {
	strategy
	Template string `json:"template"`
	// MaxUnavailable is the user's, while the set has 1 in its place.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// Reversible lets the hold policy close the partition on a second change, which in a one-way update could downgrade a pod.
	Reversible bool `json:"reversible,omitempty"`
}

func strategyOf(set *appsv1.StatefulSet) strategy {
	live := set.Spec.UpdateStrategy
	s := strategy{OnDelete: live.Type == appsv1.OnDeleteStatefulSetStrategyType}
	if live.RollingUpdate != nil && live.RollingUpdate.Partition != nil {
		s.Partition = int(*live.RollingUpdate.Partition)
	}
	return s
}

// lacksPartition reports whether a type of update strategy rules out the hold. It names none of them, because
// Kubernetes has more than our API types do: 1.37 adds Recreate.
func lacksPartition(strategyType string) bool {
	return strategyType != "" && strategyType != string(appsv1.RollingUpdateStatefulSetStrategyType)
}

func recordOf(set *appsv1.StatefulSet) (strategyRecord, bool) {
	var record strategyRecord
	err := json.Unmarshal([]byte(set.Annotations[api.OpenedAnnotation]), &record)
	return record, err == nil
}

// holdStateOf compares the set's strategy with the one that we last set.
func holdStateOf(set *appsv1.StatefulSet) workload.HoldState {
	live := strategyOf(set)
	record, found := recordOf(set)
	asRecorded := found && record.OnDelete == live.OnDelete && (live.OnDelete || record.Partition == live.Partition)
	switch {
	case lacksPartition(string(set.Spec.UpdateStrategy.Type)) && !live.OnDelete:
		// Recreate reads as a partition of 0, which may be the one that we recorded.
		return workload.HoldUndone
	case live == closed, asRecorded && record.Template == podtemplate.Fingerprint(&set.Spec.Template):
		return workload.HoldIntact
	case asRecorded:
		return workload.HoldOutdated
	}
	return workload.HoldUndone
}

// oneAtATime takes the place of the user's maxUnavailable while the partition is open. A second change exposes every
// pod above the partition, and Kubernetes would otherwise take that many of them before we can close it.
var oneAtATime = intstr.FromInt32(1)

// usersMaxUnavailable is nil if there is none, as it is without the feature gate MaxUnavailableStatefulSet. That is on
// by default from Kubernetes 1.37.
func usersMaxUnavailable(set *appsv1.StatefulSet) *intstr.IntOrString {
	rolling := set.Spec.UpdateStrategy.RollingUpdate
	if rolling == nil {
		return nil
	}
	if record, _ := recordOf(set); record.MaxUnavailable != nil && ptr.Equal(rolling.MaxUnavailable, &oneAtATime) {
		return record.MaxUnavailable
	}
	return rolling.MaxUnavailable
}

// spec returns the strategy as spec.updateStrategy.
func (s strategy) spec(set *appsv1.StatefulSet) workload.Strategy {
	rolling := &workload.RollingUpdate{Partition: new(int32(s.Partition)), MaxUnavailable: usersMaxUnavailable(set)}
	// Changing a field that is applied server-side would make the next apply fail with a conflict.
	secondChangeTakesPods := s != closed && !workload.HasHoldPolicy(set)
	if secondChangeTakesPods && rolling.MaxUnavailable != nil && !workload.AppliesMaxUnavailable(set) {
		rolling.MaxUnavailable = new(oneAtATime)
	}
	return workload.Strategy{Type: string(appsv1.RollingUpdateStatefulSetStrategyType), RollingUpdate: rolling}
}

func (s strategy) write(call *workload.Call, held *heldSet) error {
	var record []byte
	if set := held.Object; s != closed {
		wanted := strategyRecord{s, podtemplate.Fingerprint(&set.Spec.Template), usersMaxUnavailable(set), !call.Settings.OneWay()}
		record = api.MustMarshal(wanted)
	}
	return held.Annotate(api.OpenedAnnotation, string(record), new(s.spec(held.Object)))
}

// recordOneWay corrects the record of a partition that was opened before the update became one-way.
func recordOneWay(call *workload.Call, held *heldSet) error {
	record, _ := recordOf(held.Object)
	if !record.Reversible || !call.Settings.OneWay() {
		return nil
	}
	record.Reversible = false
	return held.Annotate(api.OpenedAnnotation, string(api.MustMarshal(record)), nil)
}
