// Under a quota that admits no further pod, the stable pod and the DaemonSet controller's race for the room that the
// old one leaves. quota.go says when.

package daemonset

import (
	"context"
	"errors"
	"time"

	log "github.com/sirupsen/logrus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/retry"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/quota"
)

// raceAttempts last about a second in all. They start close together, as the DaemonSet controller's do.
var raceAttempts = wait.Backoff{Duration: time.Millisecond, Factor: 1.05, Steps: 80}

// race is the attempt to create the successor of one pod. A node has at most one.
type race struct {
	predecessor types.UID
	ctx         context.Context
	end         context.CancelFunc
}

func (d driver) raceOn(key string) *race {
	if found, known := d.races.Get(key); known && found.(*race).ctx.Err() == nil {
		return found.(*race)
	}
	return nil
}

func (d driver) beginRace(key string, predecessor types.UID, limit time.Duration) *race {
	if earlier := d.raceOn(key); earlier != nil {
		earlier.end()
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	begun := &race{predecessor: predecessor, ctx: ctx, end: cancel}
	d.races.Set(key, begun, limit)
	return begun
}

// endDecidedRaces ends the race on each node that has a pod again. It would otherwise take the room that the next
// node's swap makes, and put a second pod on its own node.
func (d driver) endDecidedRaces(set *appsv1.DaemonSet, nodes []*nodeState) {
	if d.races.Len() == 0 {
		return
	}
	for _, n := range nodes {
		if running := d.raceOn(nodeKey(set, n.node)); running != nil && n.pod != nil && n.pod.UID != running.predecessor {
			running.end()
		}
	}
}

// raceForRoom removes the old pod, and creates the given one as soon as the quota admits it. The race is decided in
// milliseconds, which is too soon for the next call, so it runs in the background. A restart only loses the race.
func (d driver) raceForRoom(call *workload.Call, maker podMaker, old *workload.Pod, pod *corev1.Pod, remove func() error) error {
	limit := time.Duration(ptr.Deref(old.Spec.TerminationGracePeriodSeconds, 0))*time.Second + time.Minute
	begun := d.beginRace(maker.key(), old.UID, limit)
	events, err := call.Kube.CoreV1().Pods(old.Namespace).Watch(begun.ctx, metav1.SingleObject(metav1.ObjectMeta{Name: old.Name}))
	if err != nil {
		begun.end()
		return err
	}
	if err := remove(); err != nil {
		events.Stop()
		begun.end()
		return err
	}
	go func() {
		defer begun.end()
		if err := createOnceStopped(begun.ctx, maker, events, pod); err != nil && !errors.Is(err, context.Canceled) {
			log.WithField("namespace", pod.Namespace).Infof("The swap will be repeated: %v", err)
		}
	}()
	return nil
}

func createOnceStopped(ctx context.Context, maker podMaker, oldPod apiwatch.Interface, pod *corev1.Pod) error {
	_, err := watchtools.UntilWithoutRetry(ctx, oldPod, func(event apiwatch.Event) (bool, error) {
		old, isPod := event.Object.(*corev1.Pod)
		return isPod && (event.Type == apiwatch.Deleted || podutil.IsPodTerminal(old)), nil
	})
	if err != nil {
		return err
	}
	// The client's rate limit is shared with every Rollout, so these requests must neither wait for it nor use it up.
	create := func() error { return maker.send(ctx, maker.kube.CoreV1().RESTClient().Post().Throttle(nil), pod) }
	if err := retry.OnError(raceAttempts, quota.IsExceeded, create); err != nil || len(pod.Spec.SchedulingGates) == 0 {
		return err
	}
	// If the DaemonSet has been released in the meantime, nothing would lift the pod's gate.
	set, err := maker.kube.AppsV1().DaemonSets(pod.Namespace).Get(ctx, maker.set.Name, metav1.GetOptions{})
	if err != nil || set.Annotations[api.RolloutAnnotation] != "" {
		return err
	}
	return maker.kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})
}
