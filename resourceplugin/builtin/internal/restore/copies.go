// A copy has its original's data and none of its labels or annotations, so no GitOps tool or sidecar takes it for its
// own. It has no owner while a Rollout looks after it: the garbage collector does not know which pods still need it.

package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// makeCopies creates each copy that is missing, if the original still has its content.
func (k keeper) makeCopies(seen observation) error {
	for _, revision := range []string{seen.stable, seen.template} {
		known := seen.next.Revisions[revision]
		for _, object := range slices.Sorted(maps.Keys(known)) {
			original, copied := seen.contents[object], copyOf(object, known[object])
			if !known[object].hasCopy() || seen.isKept(object, known[object]) || original.Version != known[object].Version {
				continue
			}
			if err := k.createCopy(object, copied, original); err != nil {
				return err
			}
			seen.contents[copied] = original
		}
	}
	return nil
}

func (k keeper) createCopy(object, copied podconfig.Object, content podconfig.Content) (err error) {
	metadata := metav1.ObjectMeta{
		Name: copied.Name(), Labels: labelsOf(k.WorkloadKey(k.subject.Kind)), Annotations: map[string]string{api.CopyOfAnnotation: object.Name()},
	}
	core, options := k.Kube.CoreV1(), metav1.CreateOptions{FieldManager: api.FieldManager}
	if object.Kind() == podconfig.Secret {
		// It is Opaque whatever the original is, since other types get Kubernetes to act on it.
		_, err = core.Secrets(k.Rollout.Namespace).Create(k.Ctx, &corev1.Secret{ObjectMeta: metadata, Immutable: new(true), Data: content.Binary}, options)
	} else {
		configMap := &corev1.ConfigMap{ObjectMeta: metadata, Immutable: new(true), Data: content.Text, BinaryData: content.Binary}
		_, err = core.ConfigMaps(k.Rollout.Namespace).Create(k.Ctx, configMap, options)
	}
	switch {
	case err == nil || apierrors.IsAlreadyExists(err):
		return nil
	case object.Kind() == podconfig.Secret && apierrors.IsForbidden(err):
		return fmt.Errorf("copying %s: %.400w. Apply restore-secrets.yaml (in the chart, set restoreSecrets), or take it out of config.restore", object, err)
	}
	return fmt.Errorf("copying %s: %.400w", object, err)
}

// sweep deletes the copies that neither the record, nor a pod, nor a derived revision refers to. It looks only when
// one of those has changed.
func (k keeper) sweep(known record) error {
	needed := k.subject.copiesOfRevisions().Union(known.copies())
	for _, pod := range k.subject.Pods {
		if readsCopies(pod) {
			needed.Insert(copiesIn(pod)...)
		}
	}
	swept := fmt.Sprint(sets.List(needed))
	if last, _ := k.Recall("restore/swept"); last == swept {
		return nil
	}
	left, err := deleteUnneeded(k.Call, k.WorkloadKey(k.subject.Kind), needed)
	if err != nil {
		return err
	}
	until := 7 * 24 * time.Hour
	if slices.ContainsFunc(left, func(object podconfig.Object) bool { return !needed.Has(object) }) {
		// Some other pod reads one, and its end would not wake us.
		until = time.Minute
		k.LookAgainIn(until)
	}
	k.Remember("restore/swept", swept, until)
	return nil
}

func (r record) copies() sets.Set[podconfig.Object] {
	copies := sets.New[podconfig.Object]()
	for _, known := range r.Revisions {
		for object, entry := range known {
			if entry.hasCopy() {
				copies.Insert(copyOf(object, entry))
			}
		}
	}
	return copies
}

func (w Workload) copiesOfRevisions() sets.Set[podconfig.Object] {
	copies := sets.New[podconfig.Object]()
	for _, revision := range w.History.Derived() {
		copies.Insert(copiesIn(revision)...)
	}
	return copies
}

func copiesIn(reader metav1.Object) (copies []podconfig.Object) {
	for object, name := range podconfig.CopiesOf(reader) {
		copies = append(copies, podconfig.Named(object.Kind(), name))
	}
	return copies
}

// deleteUnneeded deletes the workload's other copies, but none that any pod of the namespace reads. It returns those that are left.
func deleteUnneeded(call *workload.Call, key string, needed sets.Set[podconfig.Object]) ([]podconfig.Object, error) {
	copies, err := listCopies(call, key)
	if err != nil || needed.HasAll(copies...) {
		return copies, err
	}
	read, err := readByPods(call)
	if err != nil {
		return nil, err
	}
	var left []podconfig.Object
	for _, object := range copies {
		if needed.Has(object) || read.Has(object) {
			left = append(left, object)
		} else if err := requestFor(call, call.Kube.CoreV1().RESTClient().Delete(), object).Do(call.Ctx).Error(); workload.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("deleting %s: %w", object, err)
		}
	}
	return left, nil
}

var resources = map[string]string{podconfig.ConfigMap: "configmaps", podconfig.Secret: "secrets"}

func requestFor(call *workload.Call, request *rest.Request, object podconfig.Object) *rest.Request {
	return request.Namespace(call.Rollout.Namespace).Resource(resources[object.Kind()]).Name(object.Name())
}

// listCopies leaves out a kind that may not be listed, as Secrets may not by many who use the CLI.
func listCopies(call *workload.Call, key string) (copies []podconfig.Object, _ error) {
	for _, kind := range []string{podconfig.ConfigMap, podconfig.Secret} {
		request := call.Kube.CoreV1().RESTClient().Get().Namespace(call.Rollout.Namespace).Resource(resources[kind])
		list, err := request.Param("labelSelector", labelsOf(key).String()).Do(call.Ctx).Get()
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				copies = append(copies, podconfig.Named(kind, item.(metav1.Object).GetName()))
				return nil
			})
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("listing %s: %w", resources[kind], err)
		}
	}
	return copies, nil
}

// readByPods asks the API server, because cached pods lack their references and someone may have cloned a pod.
func readByPods(call *workload.Call) (sets.Set[podconfig.Object], error) {
	read := sets.New[podconfig.Object]()
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return call.Kube.CoreV1().Pods(call.Rollout.Namespace).List(ctx, options)
	})
	pages.PageBufferSize = 1
	err := pages.EachListItem(call.Ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		for _, reference := range podconfig.References(&item.(*corev1.Pod).Spec) {
			read.Insert(reference.Object)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return read, nil
}
