package harness

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EvictionWebhook is the name of the webhook that DenyEvictions and BeforeEviction install.
const EvictionWebhook = "evictions.example.com"

// DenyEvictions installs a webhook that answers every eviction in the namespace with this HTTP status.
func (h *H) DenyEvictions(code int32) {
	h.T.Helper()
	h.webhook(EvictionWebhook, "pods/eviction", func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return admissionv1.AdmissionResponse{Result: &metav1.Status{Code: code, Message: "the operator moves these pods itself"}}
	})
}

// BeforeEviction installs a webhook that allows each eviction in the namespace once the function has returned.
func (h *H) BeforeEviction(do func()) {
	h.T.Helper()
	h.webhook(EvictionWebhook, "pods/eviction", func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		do()
		return admissionv1.AdmissionResponse{Allowed: true}
	})
}

// MutatePods installs a webhook that edits each pod of the namespace whenever it is created or updated.
func (h *H) MutatePods(edit func(*corev1.Pod)) {
	h.T.Helper()
	h.webhook("pods.example.com", "pods", func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		var pod corev1.Pod
		assert.NoError(h.T, json.Unmarshal(request.Object.Raw, &pod))
		edit(&pod)
		patch, err := json.Marshal([]map[string]any{
			{"op": "replace", "path": "/metadata", "value": pod.ObjectMeta},
			{"op": "replace", "path": "/spec", "value": pod.Spec},
		})
		assert.NoError(h.T, err)
		return admissionv1.AdmissionResponse{Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
	})
}

// MutateNewStatefulSets installs a webhook that edits the spec of each StatefulSet of the namespace as it is created.
func (h *H) MutateNewStatefulSets(edit func(*appsv1.StatefulSet)) {
	h.T.Helper()
	h.webhook("statefulsets.example.com", "statefulsets", func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		var set appsv1.StatefulSet
		assert.NoError(h.T, json.Unmarshal(request.Object.Raw, &set))
		if request.Operation == admissionv1.Create {
			edit(&set)
		}
		patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": set.Spec}})
		assert.NoError(h.T, err)
		return admissionv1.AdmissionResponse{Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
	})
}

// webhook serves an admission webhook on loopback until the test ends, and returns once the API server calls it.
func (h *H) webhook(name, resource string, admit func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse) {
	h.T.Helper()
	// The webhook also refuses a pod template that has its own name, which shows that it is in force.
	const probeResource = "podtemplates"
	server := httptest.NewTLSServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(writer, err.Error(), http.StatusBadRequest)
			return
		}
		response := admissionv1.AdmissionResponse{Allowed: review.Request.Name != name}
		if review.Request.Resource.Resource != probeResource {
			response = admit(review.Request)
		}
		response.UID = review.Request.UID
		// An error here means that the API server has stopped waiting.
		_ = json.NewEncoder(writer).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response})
	}))
	h.T.Cleanup(server.Close)

	configurations := h.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations()
	created, err := configurations.Create(h.Ctx, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: h.Namespace + "." + name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: name, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: h.Namespace}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"", "apps"}, APIVersions: []string{"v1"}, Resources: []string{resource, probeResource}},
			}},
		}},
	}, metav1.CreateOptions{})
	require.NoError(h.T, err)
	h.T.Cleanup(func() {
		assert.NoError(h.T, configurations.Delete(context.Background(), created.Name, metav1.DeleteOptions{}))
	})

	probe := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, probe.Template = podTemplate("probe")
	h.Eventually(func() error {
		_, err := h.Kube.CoreV1().PodTemplates(h.Namespace).Create(h.Ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return Contains("the answer to the probe", fmt.Sprint(err), name, "denied")
	})
}
