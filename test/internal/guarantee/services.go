package guarantee

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func (r *replay) sliceChanged(slice *discoveryv1.EndpointSlice) {
	service := slice.Labels[discoveryv1.LabelServiceName]
	if r.slices[service] == nil {
		r.slices[service] = map[types.UID]*discoveryv1.EndpointSlice{}
	}
	before := r.endpoints(service)
	store(r.slices[service], slice.UID, slice, r.change.Deleted)
	if len(r.endpoints(service)) > 0 {
		delete(r.emptied, service)
	} else if len(before) > 0 {
		r.emptied[service] = r.change.Seen
	}
	if !r.Services.Has(service) || len(before) == 0 || len(r.endpoints(service)) > 0 || !r.hasTraffic(service) {
		return
	}
	if !slices.ContainsFunc(before, r.lostBlamelessly) {
		r.violate(Served, "Service %s lost its last ready endpoint while it had traffic", service)
	}
}

// endpoints returns the pods that are ready behind a Service.
func (r *replay) endpoints(service string) []types.UID {
	var pods []types.UID
	for _, slice := range r.slices[service] {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) && endpoint.TargetRef != nil {
				pods = append(pods, endpoint.TargetRef.UID)
			}
		}
	}
	return pods
}

// lostBlamelessly reports whether a pod broke or was removed from outside, or was a workload's only one.
func (r *replay) lostBlamelessly(uid types.UID) bool {
	p := r.pods[uid]
	if p == nil {
		return false
	}
	if p.workload.rollout == nil {
		// Nothing is taken from a preview set, but removing the set is our doing.
		return !p.ready() && !p.workload.gone
	}
	return (!p.ready() && !p.taken) || r.total(p.workload) < 2
}
