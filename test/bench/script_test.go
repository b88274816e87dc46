package bench_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

const closedPartition = 1 << 30

func partitionPatch(partition int) string {
	return fmt.Sprintf(`[{"op":"add","path":"/spec/updateStrategy/rollingUpdate/partition","value":%d}]`, partition)
}

// scope says which of the controller's requests a script makes.
type scope int

const (
	onlyWrites scope = iota
	// allRequests adds the events, the dry run before each step, and the two reads before each pod.
	allRequests
)

// deployForScript leaves StatefulSets and Rollouts as a controller has made them, so that a script's requests cost the
// API server what the controller's do. No later controller sees them, and none is left running.
func (s *stage) deployForScript(w workload) *fleet {
	w.instanceID = "script"
	return s.deployFleet(cluster.ControllerOptions{Args: []string{"--instance-id=" + w.instanceID}}, w)
}

// runScript updates a fleet from deployForScript, all at once, with a script for each StatefulSet.
func (f *fleet) runScript(scope scope, podsPerStep int) cost {
	ctx, cancel := context.WithTimeout(f.Context(), timeout)
	defer cancel()
	caches := informers.NewSharedInformerFactoryWithOptions(f.cluster.Kube, 0, informers.WithNamespace(f.namespace))
	rollouts, err := f.rollouts().List(ctx, metav1.ListOptions{})
	require.NoError(f, err)
	names, scripts, budgetReads := f.names(), map[string]*script{}, &singleflight.Group{}
	for _, rollout := range rollouts.Items {
		scripts[rollout.GetName()] = &script{
			fleet: f, ctx: ctx, name: rollout.GetName(), rollout: &rollout, caches: caches, scope: scope, budgetReads: budgetReads, changed: make(chan struct{}, 1),
		}
	}
	wake := func(item any) {
		object := item.(metav1.Object)
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			object = &metav1.ObjectMeta{Name: owner.Name}
		}
		select {
		case scripts[object.GetName()].changed <- struct{}{}:
		default:
		}
	}
	for _, informer := range []cache.SharedIndexInformer{caches.Apps().V1().StatefulSets().Informer(), caches.Core().V1().Pods().Informer()} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: wake, UpdateFunc: func(_, item any) { wake(item) }})
		require.NoError(f, err)
	}
	caches.Start(ctx.Done())
	caches.WaitForCacheSync(ctx.Done())

	took := f.measure("script", func() {
		f.changeImage()
		workqueue.ParallelizeUntil(ctx, len(names), len(names), func(i int) { scripts[names[i]].update(podsPerStep) })
	})
	for _, each := range scripts {
		require.NoError(f, errors.Join(each.err, each.events.Wait()))
	}
	f.requireUpdated()
	return took
}

// script makes the requests of one update. It does nothing more after its first error.
type script struct {
	*fleet
	ctx  context.Context
	name string
	// rollout is as the last write has left it.
	rollout *unstructured.Unstructured
	caches  informers.SharedInformerFactory
	scope   scope
	changed chan struct{}
	// events are sent in the background, as a controller's are.
	events errgroup.Group
	// budgetReads is shared by the scripts of a fleet, as it is by the calls of a plugin.
	budgetReads *singleflight.Group
	err         error
}

func (s *script) update(podsPerStep int) {
	s.awaitSet(func(status appsv1.StatefulSetStatus) bool { return status.UpdateRevision != status.CurrentRevision })
	s.recordStep(0)
	s.saveRevision()
	for taken := range s.pods {
		beginsStep := taken%podsPerStep == 0
		if beginsStep && taken > 0 {
			s.recordStep(taken / podsPerStep)
		}
		s.check(beginsStep)
		ordinal := s.pods - 1 - taken
		if s.setPartition(ordinal); taken == 0 {
			s.annotateRevision()
		}
		s.awaitReplacement(ordinal)
	}
	s.awaitSet(func(status appsv1.StatefulSetStatus) bool { return status.UpdateRevision == status.CurrentRevision })
	s.setPartition(closedPartition)
	s.recordStep(s.pods / podsPerStep)
}

// check reads last, as the controller does, since a dry run may take seconds.
func (s *script) check(beginsStep bool) {
	if s.scope == onlyWrites || s.err != nil {
		return
	}
	pods := s.cluster.Kube.CoreV1().Pods(s.namespace)
	if beginsStep {
		trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: s.image()}}}}
		_, s.err = pods.Create(s.ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	var budgetsErr error
	var reading sync.WaitGroup
	reading.Go(func() {
		_, budgetsErr, _ = s.budgetReads.Do(s.namespace, func() (any, error) {
			return s.cluster.Kube.PolicyV1().PodDisruptionBudgets(s.namespace).List(s.ctx, metav1.ListOptions{})
		})
	})
	_, podsErr := pods.List(s.ctx, metav1.ListOptions{LabelSelector: "app=" + s.name})
	reading.Wait()
	s.err = errors.Join(s.err, podsErr, budgetsErr)
}

// announce sends two events, which is what the controller does with each write of the status.
func (s *script) announce() {
	event := &corev1.Event{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name}, InvolvedObject: corev1.ObjectReference{Kind: ordinary, Namespace: s.namespace, Name: s.name}}
	send := func() error {
		_, err := s.cluster.Kube.CoreV1().Events(s.namespace).Create(s.ctx, event.DeepCopy(), metav1.CreateOptions{})
		return err
	}
	s.events.Go(func() error { return errors.Join(send(), send()) })
}

// awaitReplacement labels the new pod, and returns once that is ready.
func (s *script) awaitReplacement(ordinal int) {
	name, pods := fmt.Sprint(s.name, "-", ordinal), s.caches.Core().V1().Pods().Lister().Pods(s.namespace)
	s.await(func() bool {
		pod, err := pods.Get(name)
		return err == nil && pod.Spec.Containers[0].Image == s.image()
	})
	// The controller waits as long, which keeps the label from delaying the binding of the pod.
	time.Sleep(50 * time.Millisecond)
	if label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"new"}}}`, v1alpha1.DefaultRolloutUniqueLabelKey); s.err == nil {
		_, s.err = s.cluster.Kube.CoreV1().Pods(s.namespace).Patch(s.ctx, name, types.MergePatchType, label, metav1.PatchOptions{})
	}
	s.await(func() bool {
		pod, err := pods.Get(name)
		return err == nil && s.isUpdated(pod)
	})
}

func (s *script) recordStep(step int) {
	if s.err != nil {
		return
	}
	s.rollout.Object["status"].(map[string]any)["currentStepIndex"] = int64(step)
	s.rollout.SetManagedFields(nil)
	if s.rollout, s.err = s.rollouts().UpdateStatus(s.ctx, s.rollout, metav1.UpdateOptions{FieldManager: api.FieldManager}); s.scope == allRequests {
		s.announce()
	}
}

func (s *script) annotateRevision() {
	if patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"rollout.argoproj.io/revision":"%d"}}}`, s.version); s.err == nil {
		s.rollout, s.err = s.rollouts().Patch(s.ctx, s.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: api.FieldManager})
	}
}

func (s *script) saveRevision() {
	saved := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name + "-saved-"}, Data: runtime.RawExtension{Raw: []byte("{}")}}
	if s.err == nil {
		_, s.err = s.cluster.Kube.AppsV1().ControllerRevisions(s.namespace).Create(s.ctx, saved, metav1.CreateOptions{})
	}
}

// setPartition has the controller's field manager, without which the guard would refuse it.
func (s *script) setPartition(partition int) {
	if s.err == nil {
		_, s.err = s.cluster.Kube.AppsV1().StatefulSets(s.namespace).
			Patch(s.ctx, s.name, types.JSONPatchType, []byte(partitionPatch(partition)), metav1.PatchOptions{FieldManager: api.FieldManager})
	}
}

func (s *script) awaitSet(check func(appsv1.StatefulSetStatus) bool) {
	s.await(func() bool {
		set, err := s.caches.Apps().V1().StatefulSets().Lister().StatefulSets(s.namespace).Get(s.name)
		return err == nil && check(set.Status)
	})
}

func (s *script) await(check func() bool) {
	for s.err == nil && !check() {
		select {
		case <-s.changed:
		case <-s.ctx.Done():
			s.err = s.ctx.Err()
		}
	}
}
