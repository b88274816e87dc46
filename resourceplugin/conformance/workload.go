package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/retry"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const pluginName = "conformance/subject"

// Workload describes a workload of pods, and the plugin that is to move it.
type Workload struct {
	// Cluster is an administrator's access to a cluster from package test/testcluster.
	Cluster *rest.Config
	// New returns the plugin as a new process would have it, before Init.
	New func() resourceplugin.ResourcePlugin
	// Manifest is YAML with no namespace. Its first object is the workload, which has at least three units and takes
	// one down at a time. The images that an update is to change have the tag v1.
	Manifest string
	// Pods is how many pods the manifest comes to.
	Pods int
	// UnitOf names the unit that a pod is part of, or returns "" for a pod that is part of none. By default each pod
	// is a unit.
	UnitOf func(*corev1.Pod) string
}

// Subject creates the manifest's objects and a Rollout in a new namespace, which is deleted when the test ends. It
// makes the test parallel, so what the subtests of Run share must be stopped with t.Cleanup rather than defer.
func (w Workload) Subject(t *testing.T) Subject {
	t.Helper()
	t.Parallel()
	subject, err := w.create(t)
	if err != nil {
		t.Fatalf("creating the Workload: %v", err)
	}
	return subject
}

// podWorkload is a Workload in its namespace.
type podWorkload struct {
	Workload
	kube      kubernetes.Interface
	dynamic   dynamic.Interface
	namespace string
	// created is the workload as it was before the plugin saw it, and resource the client for its kind.
	created  *unstructured.Unstructured
	resource dynamic.ResourceInterface
	// unitSize is the fewest pods that a unit had at first.
	unitSize int
}

func (w Workload) parse() (manifests.Objects, error) {
	if w.Cluster == nil || w.New == nil || w.Pods <= 0 {
		return nil, errors.New("it is incomplete: set Cluster, New, Manifest and Pods")
	}
	objects, err := manifests.Parse([]byte(w.Manifest))
	switch {
	case err != nil:
		return nil, fmt.Errorf("its Manifest is not YAML: %w", err)
	case len(objects) == 0 || retag(objects[0].DeepCopy().Object["spec"], "v1") == 0:
		return nil, errors.New("the first object of its Manifest must be the workload, and have an image with the tag v1 in its spec")
	}
	return objects, nil
}

func (w Workload) create(t *testing.T) (Subject, error) {
	objects, err := w.parse()
	if err != nil {
		return Subject{}, err
	}
	config := rest.CopyConfig(w.Cluster)
	config.QPS = -1
	kube, kubeErr := kubernetes.NewForConfig(config)
	dyn, dynErr := dynamic.NewForConfig(config)
	if err := cmp.Or(kubeErr, dynErr); err != nil {
		return Subject{}, err
	}
	ctx, cancel := context.WithTimeout(t.Context(), defaultTimeout)
	defer cancel()
	namespace, err := kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "conformance-"}}, metav1.CreateOptions{})
	if err != nil {
		return Subject{}, err
	}
	t.Cleanup(func() {
		if err := kube.CoreV1().Namespaces().Delete(context.Background(), namespace.Name, metav1.DeleteOptions{}); err != nil {
			t.Errorf("deleting namespace %s: %v", namespace.Name, err)
		}
	})
	pods := &podWorkload{Workload: w, kube: kube, dynamic: dyn, namespace: namespace.Name}
	if err := pods.createObjects(ctx, objects); err != nil {
		return Subject{}, err
	}
	ref := resourceplugin.WorkloadRef{APIVersion: pods.created.GetAPIVersion(), Kind: pods.created.GetKind(), Name: pods.created.GetName()}
	rollout, err := pods.createRollout(ctx, ref)
	return Subject{
		New: w.New, Rollout: rollout, Context: resourceplugin.ResourceContext{PluginName: pluginName, Workload: ref},
		Edit: pods.edit, Count: pods.count, pods: pods,
	}, err
}

// createObjects ends with the workload, which may need the others.
func (p *podWorkload) createObjects(ctx context.Context, objects manifests.Objects) error {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(p.kube.Discovery()))
	for _, object := range slices.Backward(objects) {
		kind := object.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return err
		}
		p.resource = p.dynamic.Resource(mapping.Resource).Namespace(p.namespace)
		if p.created, err = p.resource.Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}); err != nil {
			return fmt.Errorf("%s %q: %w", kind.Kind, object.GetName(), err)
		}
	}
	return nil
}

// createRollout stores one for the plugin's objects to belong to. Its instance id keeps any controller away.
func (p *podWorkload) createRollout(ctx context.Context, ref resourceplugin.WorkloadRef) (*v1alpha1.Rollout, error) {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"resourcePlugin": map[string]any{"name": pluginName, "workloadRef": ref},
		"strategy":       v1alpha1.RolloutStrategy{Canary: &v1alpha1.CanaryStrategy{}},
	}}}
	object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("Rollout"))
	object.SetName(ref.Name)
	object.SetLabels(map[string]string{v1alpha1.LabelKeyControllerInstanceID: "conformance"})
	stored, err := p.dynamic.Resource(v1alpha1.RolloutGVR).Namespace(p.namespace).Create(ctx, object, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("its Rollout: %w", err)
	}
	rollout := &v1alpha1.Rollout{}
	return rollout, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, rollout)
}

// edit changes only the images, so that a strategy in the manifest does not undo the hold.
func (p *podWorkload) edit(ctx context.Context, _ *v1alpha1.Rollout, version string) error {
	backoff := retry.DefaultRetry
	// The workload's own controller may be busy writing its status.
	backoff.Steps = 20
	return retry.RetryOnConflict(backoff, func() error {
		object, err := p.resource.Get(ctx, p.created.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		retag(object.Object["spec"], version)
		_, err = p.resource.Update(ctx, object, metav1.UpdateOptions{})
		return err
	})
}

// retag gives a version to every image in a JSON value that has one, and counts them.
func retag(value any, version string) (images int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			images += retag(item, version)
		}
	case map[string]any:
		image, _ := value["image"].(string)
		if name, present := splitImage(image); present != "" {
			value["image"] = name + ":" + version
			images++
		}
		for _, field := range value {
			images += retag(field, version)
		}
	}
	return images
}

func (p *podWorkload) count(ctx context.Context, version string) (int, error) {
	units, err := p.units(ctx)
	return len(units.running(version)), err
}

func (p *podWorkload) units(ctx context.Context) (all units, _ error) {
	list, err := p.kube.CoreV1().Pods(p.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	byUnit := map[string][]*corev1.Pod{}
	for _, pod := range list.Items {
		name := pod.Name
		if p.UnitOf != nil {
			name = p.UnitOf(&pod)
		}
		if name != "" && pod.DeletionTimestamp == nil {
			byUnit[name] = append(byUnit[name], &pod)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byUnit)) {
		all = append(all, unit{name: name, pods: byUnit[name], size: p.unitSize})
	}
	return all, nil
}
