package daemonset

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func makerFor(set string, template *corev1.PodTemplateSpec) podMaker {
	return podMaker{set: &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: set}}, node: nodesOf("v2")[0].node, hash: "v1", template: template}
}

func TestStablePodHasAValidNameWhateverTheSetIsCalled(t *testing.T) {
	for _, name := range []string{"agent", strings.Repeat("a", 253), strings.Repeat("a", 53) + ".b", strings.Repeat("a", 53) + "-b"} {
		maker := makerFor(name, &corev1.PodTemplateSpec{})
		pod := maker.gated("ffffffff-0000")
		assert.Empty(t, validation.IsDNS1123Subdomain(pod.Name), pod.Name)
		assert.LessOrEqual(t, len(pod.Name), validation.DNS1123LabelMaxLength)
		assert.Greater(t, maker.twin().GenerateName, pod.Name, "the twin must be the one that is deleted")
	}
}

func TestStablePodIsSentWithTheFieldsThatOurTypesLack(t *testing.T) {
	sent := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		assert.NoError(t, err)
		sent <- body
	}))
	defer server.Close()
	revision := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.RevisionAnnotation: "v1"}}}
	revision.Data.Raw = []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"app","later":"field"}]}}}}`)
	set, call := &appsv1.DaemonSet{}, &workload.Call{Cluster: workload.Live(kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}))}
	set.Name, set.Namespace = "agent", "default"

	maker, known := newPodMaker(call, set, workload.NewHistory(set, nil, []*appsv1.ControllerRevision{revision}), "v1", nil, nodesOf("v2")[0].node)
	require.True(t, known)
	require.NoError(t, maker.create(t.Context(), maker.gated("uid")))

	assert.Contains(t, string(<-sent), `"containers":[{"later":"field","name":"app"`)
}

func TestStablePodLeavesTheSharedTemplateAlone(t *testing.T) {
	template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "agent"}}}
	template.Spec.Affinity, template.Spec.Containers = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}, []corev1.Container{{}}
	before := template.DeepCopy()

	pod := makerFor("agent", template).placeholder("uid")

	assert.Equal(t, before, template)
	assert.Equal(t, map[string]string{"app": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: "v1"}, pod.Labels)
	node, err := daemonutil.GetTargetNodeName(pod)
	require.NoError(t, err)
	assert.Equal(t, "a", node)
}
