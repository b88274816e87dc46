package bench_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const closedPartition = 1 << 30

func partitionPatch(partition int) string {
	return fmt.Sprintf(`[{"op":"add","path":"/spec/updateStrategy/rollingUpdate/partition","value":%d}]`, partition)
}

// scope says which of the controller's requests a script makes.
type scope int

const (
	onlyWrites scope = iota
	// allRequests adds the events, and the dry run and two reads that come before each pod is taken.
	allRequests
)

// runScript updates a fleet of held StatefulSets, all at once, with a script for each.
func (f *fleet) runScript(scope scope) cost {
	ctx, cancel := context.WithTimeout(f.Context(), timeout)
	defer cancel()
	caches := informers.NewSharedInformerFactoryWithOptions(f.cluster.Kube, 0, informers.WithNamespace(f.namespace))
	names, scripts := f.names(), map[string]*script{}
	for _, name := range names {
		scripts[name] = &script{fleet: f, ctx: ctx, name: name, caches: caches, scope: scope, changed: make(chan struct{}, 1)}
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
		workqueue.ParallelizeUntil(ctx, len(names), len(names), func(i int) { scripts[names[i]].update() })
	})
	for _, each := range scripts {
		require.NoError(f, each.err)
	}
	f.requireUpdated()
	return took
}

// script makes the requests of one update, in which each step has one pod. It does nothing more after its first error.
type script struct {
	*fleet
	ctx     context.Context
	name    string
	caches  informers.SharedInformerFactory
	scope   scope
	changed chan struct{}
	err     error
}

func (s *script) update() {
	s.awaitSet(func(status appsv1.StatefulSetStatus) bool { return status.UpdateRevision != status.CurrentRevision })
	s.patch(s.rollouts(), types.MergePatchType, fmt.Sprintf(`{"metadata":{"annotations":{"rollout.argoproj.io/revision":"%d"}}}`, s.version))
	s.saveRevision()
	s.announce()
	for step := range s.pods {
		s.recordStep(step)
		s.check()
		s.replace(s.pods - 1 - step)
	}
	s.awaitSet(func(status appsv1.StatefulSetStatus) bool { return status.UpdateRevision == status.CurrentRevision })
	s.patch(s.workloads(), types.JSONPatchType, partitionPatch(closedPartition))
	s.recordStep(s.pods)
}

func (s *script) check() {
	if s.scope == onlyWrites || s.err != nil {
		return
	}
	pods := s.cluster.Kube.CoreV1().Pods(s.namespace)
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: s.image()}}}}
	_, trialErr := pods.Create(s.ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	_, podsErr := pods.List(s.ctx, metav1.ListOptions{LabelSelector: "app=" + s.name})
	_, budgetsErr := s.cluster.Kube.PolicyV1().PodDisruptionBudgets(s.namespace).List(s.ctx, metav1.ListOptions{})
	s.err = errors.Join(trialErr, podsErr, budgetsErr)
}

func (s *script) announce() {
	if s.scope == allRequests && s.err == nil {
		event := &corev1.Event{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name}, InvolvedObject: corev1.ObjectReference{Kind: ordinary, Namespace: s.namespace, Name: s.name}}
		_, s.err = s.cluster.Kube.CoreV1().Events(s.namespace).Create(s.ctx, event, metav1.CreateOptions{})
	}
}

func (s *script) replace(ordinal int) {
	name, pods := fmt.Sprint(s.name, "-", ordinal), s.caches.Core().V1().Pods().Lister().Pods(s.namespace)
	s.patch(s.workloads(), types.JSONPatchType, partitionPatch(ordinal))
	s.await(func() bool {
		pod, err := pods.Get(name)
		return err == nil && pod.Spec.Containers[0].Image == s.image()
	})
	if label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"new"}}}`, v1alpha1.DefaultRolloutUniqueLabelKey); s.err == nil {
		_, s.err = s.cluster.Kube.CoreV1().Pods(s.namespace).Patch(s.ctx, name, types.MergePatchType, label, metav1.PatchOptions{})
	}
	s.await(func() bool {
		pod, err := pods.Get(name)
		return err == nil && s.isUpdated(pod)
	})
}

func (s *script) recordStep(step int) {
	s.patch(s.rollouts(), types.MergePatchType, fmt.Sprintf(`{"status":{"currentStepIndex":%d}}`, step), "status")
	s.announce()
}

func (s *script) saveRevision() {
	saved := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{GenerateName: s.name + "-saved-"}, Data: runtime.RawExtension{Raw: []byte("{}")}}
	if s.err == nil {
		_, s.err = s.cluster.Kube.AppsV1().ControllerRevisions(s.namespace).Create(s.ctx, saved, metav1.CreateOptions{})
	}
}

func (s *script) patch(client dynamic.ResourceInterface, patchType types.PatchType, patch string, subresource ...string) {
	if s.err == nil {
		_, s.err = client.Patch(s.ctx, s.name, patchType, []byte(patch), metav1.PatchOptions{}, subresource...)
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
