package traffic

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// routed is the StatefulSet "db" behind routers. When the test ends, every change since adoption is replayed, and
// the test fails if any weight ever had no ready endpoint to go to.
type routed struct {
	*harness.H
	db      *harness.Workload
	rollout *harness.Rollout
	routers []router
	// adopted is how many changes it took to set the test up.
	adopted int
	// original is the routers' objects and the Services as the user made them.
	original map[string]string
}

// route starts a Rollout with the routers. The fields are added to its canary strategy.
func route(h *harness.H, replicas int32, fields string, routers ...router) *routed {
	h.T.Helper()
	r := &routed{H: h, routers: routers, db: database(h, replicas, routers[0].services...)}
	var routing []string
	for _, router := range routers {
		for _, resource := range router.resources {
			h.Record(resource)
		}
		h.Apply(router.objects)
		routing = append(routing, router.routing)
	}
	r.original = r.userObjects()
	if routers[0].strategy != "" {
		fields += ", " + routers[0].strategy
	}
	r.rollout = r.db.Rollout(fmt.Sprintf("canary: {%s, trafficRouting: {%s}}", fields, strings.Join(routing, ", ")))
	h.Eventually(func() error { return harness.Contains("traffic", r.now().split(routers[0]), "v1=") })
	r.adopted = len(h.History().Changes)
	h.T.Cleanup(r.requireAlwaysServed)
	return r
}

// with adds fields to a router's trafficRouting.
func (r router) with(fields string) router {
	r.routing += ", " + fields
	return r
}

// replay calls back after each change since adoption, in resourceVersion order.
func (r *routed) replay(after func(w *world, resourceVersion string)) *world {
	w := newWorld(r.T)
	for i, change := range r.History().Changes {
		if w.apply(change); i >= r.adopted {
			after(w, change.Object.GetResourceVersion())
		}
	}
	return w
}

func (r *routed) now() *world { return r.replay(func(*world, string) {}) }

func (r *routed) requireAlwaysServed() {
	for _, router := range r.routers {
		var splits []string
		var last string
		r.replay(func(w *world, resourceVersion string) {
			if split := w.split(router); split != last {
				last, splits = split, append(splits, resourceVersion+": "+split)
			}
		})
		if slices.ContainsFunc(splits, func(split string) bool { return strings.Contains(split, nowhere) }) {
			r.T.Errorf("a weight of %s rested on no endpoint:\n%s", router.routing, strings.Join(splits, "\n"))
		}
	}
}

// waitSplit waits until every router divides the traffic so.
func (r *routed) waitSplit(want string) {
	r.T.Helper()
	r.Eventually(func() error {
		var faults []error
		now := r.now()
		for _, router := range r.routers {
			faults = append(faults, harness.Equal(router.routing, now.split(router), want))
		}
		return errors.Join(faults...)
	})
}

// userObjects describes the namespace's Services and routers' objects, by kind/name.
func (r *routed) userObjects() map[string]string {
	objects := map[string]string{}
	resources := []schema.GroupVersionResource{resource("", "v1", "services")}
	for _, router := range r.routers {
		resources = append(resources, router.resources...)
	}
	for _, resource := range resources {
		list, err := r.Resource(resource).List(r.Ctx, metav1.ListOptions{})
		require.NoError(r.T, err)
		for _, item := range list.Items {
			objects[item.GetKind()+"/"+item.GetName()] = fmt.Sprint(item.GetLabels(), item.GetAnnotations(), item.Object["spec"])
		}
	}
	return objects
}

// waitGivenBack waits until everything but the objects named is as the user made it, and nothing else is left.
func (r *routed) waitGivenBack(except ...string) {
	r.T.Helper()
	r.Eventually(func() error {
		now := r.userObjects()
		for _, name := range except {
			now[name] = r.original[name]
		}
		return harness.Equal("Services and routes", fmt.Sprint(now), fmt.Sprint(r.original))
	})
}
