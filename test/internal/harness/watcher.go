package harness

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
)

// Exempt turns a rule off for a test that shows a documented limit, which the reason names.
func (h *H) Exempt(rule guarantee.Rule, reason string) {
	h.T.Helper()
	require.NotEmpty(h.T, reason)
	h.T.Logf("exempt from guarantee %q: %s", rule, reason)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.exempt.Insert(rule)
}

// MustServe names Services that may never be emptied while they have traffic. The routes that say whether they do
// are recorded from here on, if their kind is installed.
func (h *H) MustServe(services ...string) {
	h.T.Helper()
	for _, resource := range guarantee.Routes {
		if err := h.recorder.addResource(h.Ctx, h.Cluster, resource, h.Namespace); !apierrors.IsNotFound(err) {
			require.NoError(h.T, err)
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.services.Insert(services...)
}

// Record adds a resource, such as a router's, to History. Its objects appear there as *unstructured.Unstructured.
func (h *H) Record(resource schema.GroupVersionResource) {
	h.T.Helper()
	require.NoError(h.T, h.recorder.addResource(h.Ctx, h.Cluster, resource, h.Namespace))
}

// History returns all that has happened in the namespace so far.
func (h *H) History() guarantee.History {
	h.T.Helper()
	changes, err := h.recorder.history(h.Ctx)
	require.NoError(h.T, err)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return guarantee.History{Changes: changes, DeletedByTest: h.deletedByTest.Clone(), Services: h.services.Clone(), Ended: time.Now()}
}

// CheckGuarantees fails the test if its history so far breaks a guarantee. It runs by itself when a test ends.
func (h *H) CheckGuarantees() {
	h.T.Helper()
	violations := guarantee.Check(h.History()).Violations
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, violation := range violations {
		if !h.exempt.Has(violation.Rule) {
			h.T.Error(violation)
		}
	}
}

// Removing tells the watcher that the test is about to remove these pods, claims or workloads in a way that it cannot see,
// such as kubectl drain.
func (h *H) Removing(objects ...metav1.Object) {
	for _, object := range objects {
		h.noteDeleted(object.GetUID())
	}
}

func (h *H) noteDeleted(uid types.UID) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.deletedByTest.Insert(uid)
}

func (h *H) lookUp(resource, name string) types.UID {
	group := corev1.SchemeGroupVersion
	if strings.HasSuffix(resource, "sets") {
		group = appsv1.SchemeGroupVersion
	}
	objects := h.Cluster.Dynamic.Resource(group.WithResource(resource)).Namespace(h.Namespace)
	object, err := objects.Get(h.Ctx, name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return object.GetUID()
}

func (h *H) noteKubectlDeletions(args []string) {
	for resource, spellings := range map[string][]string{
		"pods":                   {"po", "pod", "pods"},
		"persistentvolumeclaims": {"pvc", "persistentvolumeclaim", "persistentvolumeclaims"},
		"statefulsets":           {"sts", "statefulset", "statefulsets"},
		"daemonsets":             {"ds", "daemonset", "daemonsets"},
	} {
		named := false
		for _, arg := range args {
			kind, _, _ := strings.Cut(arg, "/")
			if named = named || slices.Contains(spellings, kind); named {
				h.noteDeleted(h.lookUp(resource, path.Base(arg)))
			}
		}
	}
}

var removalPath = regexp.MustCompile(`^/(?:api|apis/apps)/v1/namespaces/[^/]+/(pods|persistentvolumeclaims|statefulsets|daemonsets)/([^/]+)(/eviction)?$`)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// noteDeletions wraps the test's transport. A refused eviction is not noted, as the pod may yet be taken by us.
func (h *H) noteDeletions(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		match := removalPath.FindStringSubmatch(request.URL.Path)
		if match == nil || (request.Method != http.MethodDelete && match[3] == "") {
			return next.RoundTrip(request)
		}
		uid := h.lookUp(match[1], match[2])
		response, err := next.RoundTrip(request)
		if err == nil && response.StatusCode < http.StatusMultipleChoices {
			h.noteDeleted(uid)
		}
		return response, err
	})
}
