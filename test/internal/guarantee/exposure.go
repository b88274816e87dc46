package guarantee

// A StatefulSet's pod is also taken by lowering the partition to it. Kubernetes then deletes it when it sees fit, in
// whatever state it is by then, and asks no disruption budget. So such a pod is judged as of the moment of that write.

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// exposure describes a write that has left a pod to the StatefulSet controller.
type exposure struct {
	at time.Time
	// wasDown says that the pod was missing or unready when the controller last could have looked.
	wasDown bool
	// byUser says that the write was a change of the template, or made the set.
	byUser bool
	// closed says that the partition has been raised again, which the StatefulSet controller may not have seen.
	closed bool
}

func (w *workload) partition() int {
	rolling := ptr.Deref(w.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	return int(ptr.Deref(rolling.Partition, 0))
}

func (w *workload) exposes(p *pod) bool {
	rolls := w.set != nil && w.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	return rolls && p.version != w.template() && w.indexOf(p) >= w.partition()
}

func (r *replay) followPartition(w *workload, byUser bool) {
	now := r.change.Seen
	for p := range w.pods {
		switch open := p.exposure != nil && !p.exposure.closed; {
		case w.exposes(p) && open:
			p.exposure.byUser = p.exposure.byUser || byUser
		case w.exposes(p):
			// The controller reads the pods after its previous write, and no write can depend on another object's state.
			upSinceTheRead := p.readyAt > w.lastWrite && now.Sub(p.readyChanged) < cacheLag
			p.exposure = &exposure{at: now, wasDown: !p.ready() || upSinceTheRead, byUser: byUser}
		case w.set.Status.ObservedGeneration >= w.set.Generation:
			p.exposure = nil
		case open:
			p.exposure.closed = true
		}
	}
}

// exposureAtRemoval is nil unless the pod may have been deleted by the StatefulSet controller, which never evicts.
func (p *pod) exposureAtRemoval() *exposure {
	if p.evicted {
		return nil
	}
	return p.exposure
}
