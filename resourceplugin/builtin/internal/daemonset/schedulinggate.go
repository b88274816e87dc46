// A stable pod that we create has a scheduling gate, so that it cannot run beside the pod it replaces. The gate is
// lifted once the pod has its node to itself, and the DaemonSet controller cannot be starting another one there.
//
// The controller may be doing just that, if it saw the node empty between the end of the old pod and the creation
// of ours. We rule this race out in one of two ways:
//
//   - We saw our pod beside the old one. Then the node was never empty.
//   - Otherwise we create a twin: a second gated pod for the node, which never runs. The controller deletes the twin
//     once it has seen both pods, and any pod that it had decided on earlier exists by then.
//
// A gate cannot always be lifted: a placeholder must never run, and a webhook that edits pods whenever they are
// written makes every update of one illegal. The gated pod then gives way to one that is bound from the start.
//
// The node has no daemon until the gate is lifted, so this runs in every call, and the check has a time limit.

package daemonset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/quota"
)

// raceCheckTimeout is the age at which a gated pod that is alone on its node starts without the check.
const raceCheckTimeout = 30 * time.Second

// raceCheck is how far we have got in ruling out the race for one gated pod.
type raceCheck int

const (
	unchecked raceCheck = iota
	sawOverlap
	twinCreated
)

// gateMove is what a gated pod needs next.
type gateMove int

const (
	keepGate gateMove = iota
	addTwin
	liftGate
	// withdraw deletes a pod that must not start.
	withdraw
)

func nextForGate(pod *workload.Pod, n nodeState, known raceCheck, age time.Duration, oneWay bool) gateMove {
	// The DaemonSet controller got a pod of its own onto the node, which may have run before it was deleted.
	overtaken := n.terminating != nil && n.terminating.Spec.NodeName != "" && n.terminating.Label != pod.Label && !wasMadeToReplace(pod, n.terminating)
	switch {
	case oneWay && overtaken:
		return withdraw
	case n.terminating != nil || n.hasSecondPod:
		return keepGate
	case known == unchecked && age < raceCheckTimeout:
		return addTwin
	}
	return liftGate
}

func isGated(pod *workload.Pod) bool { return hasGate(pod, api.SchedulingGate) }

func hasGate(pod *workload.Pod, gate string) bool {
	return !pod.Terminating && slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: gate})
}

// liftGates does for every gated pod what nextForGate says. It returns one that must still wait, or nil.
func (d driver) liftGates(call *workload.Call, set *appsv1.DaemonSet, pods []*workload.Pod) (*nodeState, error) {
	if !slices.ContainsFunc(pods, isGated) {
		return nil, nil
	}
	byNode := podsByNode(pods)
	liveByNode := sync.OnceValues(func() (map[string]nodeState, error) {
		live, err := call.LoadPods(call.Source.Live(), set, d.Describe(set), 0)
		return podsByNode(live), err
	})
	var waiting *nodeState
	for _, pod := range pods {
		if !isGated(pod) {
			continue
		}
		node, err := daemonutil.GetTargetNodeName(pod.Pod)
		if err != nil {
			return nil, err
		}
		n, known, age := byNode[node], d.raceCheckOf(pod), call.Now.Sub(pod.CreationTimestamp.Time)
		if known == twinCreated {
			// The cache may not show the twin yet.
			live, err := liveByNode()
			if err != nil {
				return nil, err
			}
			n = live[node]
		}
		switch nextForGate(pod, n, known, age, call.Settings.OneWay()) {
		case withdraw:
			err = call.Remove(pod, nil, nil)
		case keepGate:
			d.raceChecks.Set(pod.UID, max(known, sawOverlap), raceCheckTimeout)
			waiting = &nodeState{pod: pod, terminating: n.terminating}
		case addTwin:
			call.LookAgainIn(time.Second)
			waiting, err = &nodeState{pod: pod}, d.addTwin(call, set, pod, node)
		case liftGate:
			var started bool
			if started, err = d.start(call, set, pod, node); !started {
				waiting = &nodeState{pod: pod}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

// createSuccessor creates a gated pod, and looks at once whether the old one is still there. A pod that stops quickly
// would be gone by the next call, and every node would then need a twin.
func (d driver) createSuccessor(call *workload.Call, maker podMaker, pod *corev1.Pod, old *workload.Pod) error {
	name := cache.MetaObjectToName(pod)
	d.raceChecks.Delete(name)
	if err := maker.create(call.Ctx, pod); err != nil {
		return err
	}
	// If this read fails, the twin settles it.
	live, found, _ := watch.RevisionPods.Get(call.Ctx, call.Source.Live(), old.Namespace, old.Name)
	if found && live.UID == old.UID && !podutil.IsPodTerminal(live) {
		d.raceChecks.Set(name, sawOverlap, raceCheckTimeout)
	}
	return nil
}

// raceCheckOf also looks under the pod's name, which is all that createSuccessor knows of it.
func (d driver) raceCheckOf(pod *workload.Pod) raceCheck {
	byUID, _ := d.raceChecks.Get(pod.UID)
	byName, _ := d.raceChecks.Get(cache.MetaObjectToName(pod))
	known, _ := cmp.Or(byUID, byName).(raceCheck)
	return known
}

func (d driver) addTwin(call *workload.Call, set *appsv1.DaemonSet, pod *workload.Pod, node string) error {
	if d.retries.IsInBackOffSinceUpdate(string(pod.UID), call.Now) {
		return nil
	}
	d.retries.Next(string(pod.UID), call.Now)
	maker, known, err := d.podMakerFor(call, set, pod, node)
	if !known {
		return err
	}
	// A quota that has no room for the twin has none for a pod of the DaemonSet controller's either.
	if err := maker.create(call.Ctx, maker.twin()); err != nil && !quota.IsExceeded(err) {
		return err
	}
	d.raceChecks.Set(pod.UID, twinCreated, raceCheckTimeout)
	return nil
}

// podMakerFor returns a maker of pods like a gated one, or false if its revision or node is gone.
func (d driver) podMakerFor(call *workload.Call, set *appsv1.DaemonSet, pod *workload.Pod, nodeName string) (podMaker, bool, error) {
	history, err := call.LoadHistory(set, d.Describe(set))
	if err != nil {
		return podMaker{}, false, err
	}
	// We may list nodes, but not get one.
	nodes, err := watch.Nodes.List(call.Ctx, call.Source, "", labels.Everything())
	i := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == nodeName })
	if i < 0 {
		return podMaker{}, false, err
	}
	maker, known := newPodMaker(call, set, history, pod.Label, podconfig.CopiesOf(pod), nodes[i])
	return maker, known, nil
}

// start lifts a pod's gate, or else has a bound pod displace it. It reports whether it has done either.
func (d driver) start(call *workload.Call, set *appsv1.DaemonSet, pod *workload.Pod, node string) (bool, error) {
	if !isPlaceholder(pod) {
		if err := removeGate(call, pod, api.SchedulingGate); !workload.IsRefusal(err) {
			return err == nil, err
		}
	}
	maker, known, err := d.podMakerFor(call, set, pod, node)
	if err != nil {
		return false, err
	}
	remove := func() error { return call.Remove(pod, nil, nil) }
	if !known {
		return false, remove()
	}
	err = call.Once("displace/"+string(pod.UID), func() error { return maker.create(call.Ctx, maker.bound(pod.UID)) })
	switch {
	case quota.IsExceeded(err) && (!isPlaceholder(pod) || quota.FitsInPlaceOf(call, pod, err)):
		// The gated pod has the room itself. Even a placeholder counts as a pod.
		return false, d.raceForRoom(call, maker, pod, maker.ungated(pod.UID), remove)
	case quota.IsExceeded(err) && !hasWaitedTooLong(call, pod):
		// The quota takes a moment to see that the old pod has gone.
		call.LookAgainIn(250 * time.Millisecond)
		return false, nil
	case workload.IsRefusal(err):
		// A pod of the new revision is better than none.
		return false, errors.Join(err, remove())
	}
	return err == nil, err
}

// hasWaitedTooLong allows a placeholder the time for its predecessor to shut down, and as long as a race check.
func hasWaitedTooLong(call *workload.Call, pod *workload.Pod) bool {
	shutdown := time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)) * time.Second
	return call.Now.Sub(pod.CreationTimestamp.Time) > shutdown+raceCheckTimeout
}

func removeGate(call *workload.Call, pod *workload.Pod, gate string) error {
	patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, pod.UID, gate)
	return call.Once("ungate/"+string(pod.UID), func() error { return call.PatchPod(pod, types.StrategicMergePatchType, patch) })
}
