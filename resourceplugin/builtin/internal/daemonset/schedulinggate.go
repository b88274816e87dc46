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
// The node has no daemon until the gate is lifted, so this runs in every call, and the check has a time limit.

package daemonset

import (
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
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
)

func nextForGate(n nodeState, known raceCheck, age time.Duration) gateMove {
	switch {
	case n.terminating != nil || n.hasSecondPod:
		return keepGate
	case known == unchecked && age < raceCheckTimeout:
		return addTwin
	}
	return liftGate
}

func isGated(pod *workload.Pod) bool {
	return !pod.Terminating && slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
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
		switch nextForGate(n, known, age) {
		case keepGate:
			d.raceChecks.Set(pod.UID, max(known, sawOverlap), raceCheckTimeout)
			waiting = &nodeState{pod: pod, terminating: n.terminating}
		case addTwin:
			call.LookAgainIn(time.Second)
			waiting, err = &nodeState{pod: pod}, d.addTwin(call, set, pod, node)
		case liftGate:
			err = removeGate(call, pod)
		}
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

func (d driver) raceCheckOf(pod *workload.Pod) raceCheck {
	if known, found := d.raceChecks.Get(pod.UID); found {
		return known.(raceCheck)
	}
	return unchecked
}

func (d driver) addTwin(call *workload.Call, set *appsv1.DaemonSet, pod *workload.Pod, node string) error {
	if d.retries.IsInBackOffSinceUpdate(string(pod.UID), call.Now) {
		return nil
	}
	d.retries.Next(string(pod.UID), call.Now)
	history, err := call.LoadHistory(set, d.Describe(set))
	if err != nil {
		return err
	}
	template := history.Template(pod.Label)
	if template == nil {
		return nil
	}
	if err := createPod(call, twinPod(set, template, pod, node), metav1.CreateOptions{}); err != nil {
		return err
	}
	d.raceChecks.Set(pod.UID, twinCreated, raceCheckTimeout)
	return nil
}

func removeGate(call *workload.Call, pod *workload.Pod) error {
	patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, pod.UID, api.SchedulingGate)
	return call.Once("ungate/"+string(pod.UID), func() error { return call.PatchPod(pod, types.StrategicMergePatchType, patch) })
}
