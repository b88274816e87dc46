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

// longestDoubt bounds the wait for evidence, since the node has no daemon meanwhile.
const longestDoubt = 30 * time.Second

// evidence is why the DaemonSet controller cannot be starting a pod beside a gated one. It may be, if it saw the
// node empty between the end of the old pod and the creation of ours.
type evidence int

const (
	noEvidence evidence = iota
	// overlapped: the gated pod was seen beside another, so the controller never finds the node empty from then on.
	overlapped
	// twinned: we have given the gated pod a twin. The controller deletes that once it has seen both, and
	// any pod that it had decided on earlier exists by then.
	twinned
)

// gateMove is what a gated pod needs next.
type gateMove int

const (
	keepGate gateMove = iota
	addTwin
	liftGate
)

func nextForGate(s slot, known evidence, age time.Duration) gateMove {
	switch {
	case s.leaving != nil || s.crowded:
		return keepGate
	case known == noEvidence && age < longestDoubt:
		return addTwin
	}
	return liftGate
}

func isGated(pod *workload.Pod) bool {
	return !pod.Leaving && slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: api.SchedulingGate})
}

// ungate releases every stable pod that has its node to itself, and returns one that must still wait. It runs
// in every call, with a goal or without: until it has, the node has no daemon.
func (d driver) ungate(call *workload.Call, set *appsv1.DaemonSet, pods []*workload.Pod) (*slot, error) {
	if !slices.ContainsFunc(pods, isGated) {
		return nil, nil
	}
	byNode := podsByNode(pods)
	liveByNode := sync.OnceValues(func() (map[string]slot, error) {
		live, err := call.LoadPods(call.Source.Live(), set, d.Describe(set), 0)
		return podsByNode(live), err
	})
	var waiting *slot
	for _, pod := range pods {
		if !isGated(pod) {
			continue
		}
		node, err := daemonutil.GetTargetNodeName(pod.Pod)
		if err != nil {
			return nil, err
		}
		s, known, age := byNode[node], d.evidenceFor(pod), call.Now.Sub(pod.CreationTimestamp.Time)
		if known == twinned {
			// The cache may not show the twin yet.
			live, err := liveByNode()
			if err != nil {
				return nil, err
			}
			s = live[node]
		}
		switch nextForGate(s, known, age) {
		case keepGate:
			d.evidence.Set(pod.UID, max(known, overlapped), longestDoubt)
			waiting = &slot{pod: pod, leaving: s.leaving}
		case addTwin:
			call.LookAgainIn(time.Second)
			waiting, err = &slot{pod: pod}, d.addTwin(call, set, pod, node)
		case liftGate:
			err = lift(call, pod)
		}
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

func (d driver) evidenceFor(pod *workload.Pod) evidence {
	if known, found := d.evidence.Get(pod.UID); found {
		return known.(evidence)
	}
	return noEvidence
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
	d.evidence.Set(pod.UID, twinned, longestDoubt)
	return nil
}

func lift(call *workload.Call, pod *workload.Pod) error {
	patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, pod.UID, api.SchedulingGate)
	return call.Once("ungate/"+string(pod.UID), func() error {
		_, err := call.Kube.CoreV1().Pods(pod.Namespace).Patch(call.Ctx, pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
		return workload.IgnoreNotFound(err)
	})
}
