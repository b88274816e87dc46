package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
)

// H is one test's share of the cluster. Its methods fail the test rather than return errors.
type H struct {
	T         testing.TB
	Ctx       context.Context
	Namespace string
	Cluster   *cluster.Cluster
	// Controller serves this test: the shared one, unless OwnController was called.
	Controller *cluster.Controller
	// The watcher knows that pods and claims deleted or evicted through these clients were the test's doing.
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface

	instanceID string
	recorder   *recorder
	nodesAdded atomic.Int32

	mutex         sync.Mutex
	exempt        sets.Set[guarantee.Rule]
	services      sets.Set[string]
	deletedByTest sets.Set[types.UID]
	// generations are those of the test's last write to each workload, by name.
	generations map[string]int64
}

var (
	namespaces    atomic.Int32
	notInDNSLabel = regexp.MustCompile(`[^a-z0-9]+`)
)

// New makes the test parallel and gives it a watched namespace.
func New(t *testing.T) *H {
	t.Helper()
	t.Parallel()
	return Serial(t)
}

// dependOnSources is for the programs that TestMain has built. Without it, go test would repeat a pass after they changed.
var dependOnSources = sync.OnceValue(cluster.DependOnSources)

// Serial is New without t.Parallel, for benchmarks and for a test's second namespace.
func Serial(t testing.TB) *H {
	t.Helper()
	require.NotNil(t, shared.cluster, "the package's TestMain must call harness.Main")
	// Reading the version that was asked for inside a test tells go test that a cached result holds for that one only.
	t.Logf("Kubernetes %s, for %s", shared.cluster.Version, cluster.Version())
	require.NoError(t, dependOnSources())
	name := notInDNSLabel.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	// Not t.Context, which ends before the clean-up that needs it.
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	h := &H{
		T: t, Ctx: ctx, Cluster: shared.cluster, Controller: shared.controller,
		Namespace: fmt.Sprintf("t%03d-%s", namespaces.Add(1), strings.Trim(name[:min(len(name), 30)], "-")),
		exempt:    sets.New[guarantee.Rule](), services: sets.New[string](), deletedByTest: sets.New[types.UID](),
		generations: map[string]int64{},
	}
	config := rest.CopyConfig(h.Cluster.Config)
	config.Wrap(h.noteDeletions)
	var err error
	h.Kube, h.Dynamic, err = cluster.Clients(config)
	require.NoError(t, err)
	require.NoError(t, h.Cluster.CreateNamespace(ctx, h.Namespace))
	h.recorder, err = startRecorder(ctx, h.Cluster, h.Namespace)
	require.NoError(t, err)
	t.Cleanup(h.finish)
	return h
}

func (h *H) finish() {
	defer h.removeEverything()
	defer func() {
		if h.T.Failed() {
			h.dump()
		}
	}()
	h.CheckGuarantees()
}

func (h *H) removeEverything() {
	// An idle namespace costs less than its deletion does. But every DaemonSet hears of its nodes, and real pods run on.
	isIdle := shared.controller != nil && h.instanceID == "" && h.nodesAdded.Load() == 0 && h.Cluster.Kubelet != nil
	if isIdle {
		return
	}
	if h.instanceID != "" {
		h.Controller.Kill()
	}
	if h.instanceID != "" || h.Controller == nil {
		// No controller is left to remove finalizers, and the namespace's deletion would be retried for ever.
		rollouts := h.Resource(v1alpha1.RolloutGVR)
		if list, err := rollouts.List(h.Ctx, metav1.ListOptions{}); assert.NoError(h.T, err) {
			for _, rollout := range list.Items {
				_, err := rollouts.Patch(h.Ctx, rollout.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				assert.True(h.T, err == nil || apierrors.IsNotFound(err), "removing finalizers: %v", err)
			}
		}
	}
	core := h.Cluster.Kube.CoreV1()
	if err := core.Namespaces().Delete(h.Ctx, h.Namespace, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		assert.NoError(h.T, err)
	}
	assert.NoError(h.T, core.Nodes().DeleteCollection(h.Ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: poolKey + "=" + h.Namespace}))
}

// OwnController starts a controller that only this test uses, and so may kill or restart. Call it before making
// any Rollout. Calling it again starts another with the same instance id, as for leader election.
func (h *H) OwnController(options cluster.ControllerOptions) *cluster.Controller {
	h.T.Helper()
	if h.instanceID != "" {
		h.T.Cleanup(h.Controller.Kill)
	}
	options.Args = append([]string{"--instance-id=" + h.Namespace}, options.Args...)
	controller, err := h.Cluster.StartController(h.Ctx, options)
	require.NoError(h.T, err)
	h.instanceID, h.Controller = h.Namespace, controller
	return controller
}

// Resource returns the client for a resource in the test's namespace.
func (h *H) Resource(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return h.Dynamic.Resource(resource).Namespace(h.Namespace)
}

// Apply applies YAML documents server-side, and returns the objects as stored.
func (h *H) Apply(text string) manifests.Objects {
	h.T.Helper()
	objects, err := h.TryApply(text)
	require.NoError(h.T, err)
	return objects
}

// TryApply is Apply for YAML that may be refused.
func (h *H) TryApply(text string) (manifests.Objects, error) {
	objects, err := manifests.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return objects, h.apply(objects...)
}

func (h *H) apply(objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		if h.instanceID != "" && object.GroupVersionKind().Group == v1alpha1.RolloutGVR.Group {
			object.SetLabels(labels.Merge(labels.Set{v1alpha1.LabelKeyControllerInstanceID: h.instanceID}, object.GetLabels()))
		}
	}
	err := h.Cluster.Apply(h.Ctx, h.Namespace, objects)
	for _, object := range objects {
		h.noteGeneration(object)
	}
	return err
}

// Patch sends a merge patch, written as YAML or JSON.
func (h *H) Patch(resource schema.GroupVersionResource, name, patch string, subresources ...string) {
	h.T.Helper()
	var body json.RawMessage
	err := yaml.Unmarshal([]byte(patch), &body)
	require.NoError(h.T, err)
	h.patch(resource, name, types.MergePatchType, body, subresources...)
}

func (h *H) patch(resource schema.GroupVersionResource, name string, kind types.PatchType, body []byte, subresources ...string) {
	h.T.Helper()
	options := metav1.PatchOptions{FieldManager: "test-patch", FieldValidation: metav1.FieldValidationStrict}
	object, err := h.Resource(resource).Patch(h.Ctx, name, kind, body, options, subresources...)
	require.NoError(h.T, err)
	h.noteGeneration(object)
}

// forgetGenerations is for deleted workloads, whose successors count from 1 again.
func (h *H) forgetGenerations(names []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, name := range names {
		delete(h.generations, name)
	}
}

func (h *H) noteGeneration(object *unstructured.Unstructured) {
	if _, isWorkload := workloadResources[object.GetKind()]; isWorkload {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.generations[object.GetName()] = object.GetGeneration()
	}
}
