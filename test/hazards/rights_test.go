package hazards

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	rightsRef      = "workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}"
	rightsWidget   = "workloadRef: {apiVersion: example.com/v1, kind: Widget, name: db}"
	rightsTemplate = `selector: {matchLabels: {app: own}}, template: {metadata: {labels: {app: own}}, spec: {containers: [{name: app, image: "app:v1"}]}}`
)

// rightsUser may do anything with the kinds of argoproj.io in the test's namespace, and has at most one more rule.
type rightsUser struct {
	h      *harness.H
	name   string
	client dynamic.Interface
}

func newRightsUser(h *harness.H, name, rule string) rightsUser {
	h.T.Helper()
	h.Apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s}
rules: [{apiGroups: [argoproj.io], resources: ["*"], verbs: ["*"]}, %[2]s]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]`, name, rule))
	h.Eventually(func() error {
		review, err := h.Kube.AuthorizationV1().SubjectAccessReviews().Create(h.Ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: h.Namespace, Verb: "create", Group: "argoproj.io", Resource: "rollouts"},
		}}, metav1.CreateOptions{})
		require.NoError(h.T, err)
		return harness.Equal("the role is in force", review.Status.Allowed, true)
	})
	config := rest.CopyConfig(h.Cluster.Config)
	config.Impersonate.UserName = name
	return rightsUser{h, name, dynamic.NewForConfigOrDie(config)}
}

func (u rightsUser) resource(kind string) dynamic.ResourceInterface {
	if kind == pluginapi.RolloutPluginKind {
		return u.client.Resource(pluginapi.RolloutPluginGVR).Namespace(u.h.Namespace)
	}
	return u.client.Resource(v1alpha1.RolloutGVR).Namespace(u.h.Namespace)
}

// tryCreate and tryPatch are dry runs, which the API server judges but does not store.
func (u rightsUser) tryCreate(object *unstructured.Unstructured) error {
	_, err := u.resource(object.GetKind()).Create(u.h.Ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func (u rightsUser) tryPatch(kind, name, patch string, subresources ...string) error {
	var body json.RawMessage
	require.NoError(u.h.T, yaml.Unmarshal([]byte(patch), &body))
	_, err := u.resource(kind).Patch(u.h.Ctx, name, types.MergePatchType, body, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, subresources...)
	return err
}

func rightsManifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {strategy: {%s}, %s}", kind, name, harness.PausingAt(50), spec)
}

func rightsObject(t *testing.T, kind, spec string) *unstructured.Unstructured {
	objects, err := manifests.Parse([]byte(rightsManifest(kind, "db", spec)))
	require.NoError(t, err)
	return objects[0]
}

func rightsFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func rightsRefused(t *testing.T, err error, want, about string) {
	t.Helper()
	if assert.ErrorContains(t, err, want, about) {
		assert.True(t, apierrors.IsForbidden(err), "kubectl apply --force would delete the Rollout: %v", err)
	}
}

func TestNamingAWorkloadNeedsTheRightToChangeIt(t *testing.T) {
	h := harness.New(t)
	users := []rightsUser{
		newRightsUser(h, "rollouts-only", ""),
		newRightsUser(h, "db", "{apiGroups: [apps], resources: [statefulsets], resourceNames: [db], verbs: [update]}"),
		newRightsUser(h, "creator", "{apiGroups: [apps], resources: [statefulsets], verbs: [create]}"),
		newRightsUser(h, "daemons", "{apiGroups: [apps], resources: [daemonsets], verbs: [create, update]}"),
		newRightsUser(h, "kruise", "{apiGroups: [apps.kruise.io], resources: [statefulsets], verbs: [update]}"),
		newRightsUser(h, "settings", `{apiGroups: [""], resources: [configmaps], verbs: [update]}`),
		newRightsUser(h, "example", `{apiGroups: [example.com], resources: ["*"], verbs: [update]}`),
	}
	exempt := newRightsUser(h, "exempt", "{apiGroups: [resourceplugin.argoproj.io], resources: [workloads], verbs: [manage]}")
	const updateDB = `update statefulsets.apps "db"`
	settings := "workloadRef: {apiVersion: v1, kind: ConfigMap, name: db}"
	for _, c := range []struct{ kind, spec, allowed, refusal string }{
		{"Rollout", "resourcePlugin: {name: statefulset, " + rightsRef + "}", "db", updateDB},
		{"Rollout", "resourcePlugin: {name: statefulset-plugin}, restartAt: '2020-01-01T00:00:00Z', " + rightsRef, "db", updateDB},
		{"Rollout", "resourcePlugin: {name: statefulset}, template: {metadata: {}}, " + rightsRef, "db", updateDB},
		{"Rollout", "resourcePlugin: {name: acme/sets, " + rightsRef + "}", "db", updateDB},
		{"Rollout", "resourcePlugin: {name: statefulset, " + settings + "}", "db", updateDB},
		{"Rollout", "resourcePlugin: {name: statefulset, " + rightsRef + "}, workloadRef: {name: other}", "", `and to update statefulsets.apps "other"`},
		{"Rollout", "resourcePlugin: {name: daemonset-plugin, workloadRef: {apiVersion: apps/v1, kind: DaemonSet, name: db}}", "daemons", `update daemonsets.apps "db"`},
		{"Rollout", "resourcePlugin: {name: statefulset}, " + rightsTemplate, "creator", "create statefulsets.apps"},
		{"Rollout", "resourcePlugin: {name: daemonset-plugin}, " + rightsTemplate, "daemons", "create daemonsets.apps"},
		{"Rollout", "resourcePlugin: {name: acme/sets}, " + rightsTemplate, "", `does not list the plugin "acme/sets"`},
		{"Rollout", "resourcePlugin: {name: acme/settings, " + settings + "}", "settings", `update configmaps "db"`},
		{"Rollout", "resourcePlugin: {name: acme/kruise, workloadRef: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db}}", "kruise", "update statefulsets.apps.kruise.io"},
		{"Rollout", "resourcePlugin: {name: acme/widgets, " + rightsWidget + "}", "example", `does not list "example.com/Widget"`},
		{"RolloutPlugin", "plugin: {name: statefulset-plugin}, " + rightsRef, "db", updateDB},
		{"RolloutPlugin", "plugin: {name: acme/widgets}, " + rightsWidget, "example", `every resource of the API group "example.com"`},
	} {
		object := rightsObject(t, c.kind, c.spec)
		assert.NoError(t, exempt.tryCreate(object), c.spec)
		for _, user := range users {
			if err := user.tryCreate(object); user.name == c.allowed {
				assert.NoError(t, err, c.spec)
			} else {
				rightsRefused(t, err, c.refusal, user.name+": "+c.spec)
			}
		}
	}
	for _, ordinary := range []string{rightsTemplate, "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}"} {
		assert.NoError(t, users[0].tryCreate(rightsObject(t, "Rollout", ordinary)))
	}
}

func TestAnExistingRolloutNeedsRightsOnlyToNameAnotherWorkload(t *testing.T) {
	h := harness.New(t)
	user, db := newRightsUser(h, "rollouts-only", ""), h.StatefulSet("db", 2)
	manifest := rightsManifest("Rollout", "db", "resourcePlugin: {name: statefulset, "+rightsRef+"}")
	h.Apply(manifest + "\n---\n" + rightsManifest("Rollout", "own", "replicas: 0, resourcePlugin: {name: statefulset}, "+rightsTemplate))
	h.Apply(rightsManifest("RolloutPlugin", "widget", "plugin: {name: acme/widgets}, "+rightsWidget))
	rollout := h.Rollout("db")
	rollout.WaitPhase(harness.Healthy)
	h.Rollout("own").WaitPhase(harness.Healthy)
	// The controller has made this Rollout, though it has no right over Widgets.
	h.Eventually(func() error { return user.tryPatch("Rollout", "widget", "spec: {paused: true}") })

	for _, c := range []struct{ kind, name, patch, refusal string }{
		{"Rollout", "db", "spec: {resourcePlugin: {name: statefulset-plugin, config: {onAbort: hold}}}", ""},
		{"Rollout", "db", "spec: {resourcePlugin: {workloadRef: null}, " + rightsRef + "}", ""},
		{"Rollout", "db", "metadata: {finalizers: null, annotations: null}", ""},
		{"Rollout", "own", "spec: {replicas: 1, template: {spec: {containers: [{name: app, image: 'app:v2'}]}}}", ""},
		{"RolloutPlugin", "widget", "spec: {minReadySeconds: 1, workloadRef: {apiVersion: example.com/v2}}", ""},
		{"Rollout", "db", "spec: {resourcePlugin: {workloadRef: {name: other}}}", `update statefulsets.apps "other"`},
		{"Rollout", "db", "spec: {workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: other}}", `update statefulsets.apps "other"`},
		{"Rollout", "db", "spec: {resourcePlugin: {workloadRef: null}, " + rightsTemplate + "}", "create statefulsets.apps"},
		{"Rollout", "own", "spec: {template: null, " + rightsRef + "}", `update statefulsets.apps "db"`},
		{"Rollout", "widget", "spec: {resourcePlugin: {name: acme/other}}", "example.com/Widget"},
		{"RolloutPlugin", "widget", "spec: {workloadRef: {kind: Gadget}}", "example.com/Gadget"},
		{"RolloutPlugin", "widget", "spec: {plugin: {name: daemonset}}", `update daemonsets.apps "db"`},
	} {
		if err := user.tryPatch(c.kind, c.name, c.patch); c.refusal == "" {
			assert.NoError(t, err, c.patch)
		} else {
			rightsRefused(t, err, c.refusal, c.patch)
		}
	}

	as := "--as=" + user.name
	h.Kubectl("apply", as, "--filename", rightsFile(t, manifest))
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.CLI("abort", "db", as)
	db.WaitVersions("v1 v1")
	h.CLI("retry", "rollout", "db", as)
	rollout.WaitPausedAt(1)
	h.CLI("promote", "db", as)
	db.WaitVersions("v2 v2")
	rollout.WaitPhase(harness.Healthy)
	h.Eventually(func() error { _, err := h.TryKubectl("replace", as, "--filename", rightsFile(t, manifest)); return err })
	h.Kubectl("delete", "rollout", "db", as)
}

func TestWritingTheClaimGivesNoRights(t *testing.T) {
	h := harness.New(t)
	user := newRightsUser(h, "rollouts-only", "")
	owner := newRightsUser(h, "owner", "{apiGroups: [apps], resources: [statefulsets], verbs: [create, update]}")
	referring := h.StatefulSet("db", 1).Rollout("canary: {}")
	templated := h.NewRollout("own", "{replicas: 0, strategy: {canary: {}}, resourcePlugin: {name: statefulset}, "+rightsTemplate+"}")
	templated.WaitPhase(harness.Healthy)
	setClaim := func(text string) string {
		return fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.ClaimAnnotation, text)
	}

	for _, rollout := range []*harness.Rollout{referring, templated} {
		backup, err := h.Resource(v1alpha1.RolloutGVR).Get(h.Ctx, rollout.Name, metav1.GetOptions{})
		require.NoError(t, err)
		backup.SetResourceVersion("")
		claim := backup.GetAnnotations()[api.ClaimAnnotation]
		require.Contains(t, claim, rollout.Name)

		assert.NoError(t, user.tryPatch("Rollout", rollout.Name, setClaim(claim)))
		others := strings.Replace(claim, `"`+rollout.Name+`"`, `"other"`, 1)
		rightsRefused(t, user.tryPatch("Rollout", rollout.Name, setClaim(others)), `update statefulsets.apps "other"`, others)
		assert.NoError(t, owner.tryPatch("Rollout", rollout.Name, setClaim(others)))
		withNext := strings.TrimSuffix(claim, "}") + `,"next":` + others + "}"
		rightsRefused(t, user.tryPatch("Rollout", rollout.Name, setClaim(withNext)), `update statefulsets.apps "other"`, withNext)
		assert.NoError(t, owner.tryPatch("Rollout", rollout.Name, setClaim(withNext)))
		// Go's decoder takes the last of two keys, whatever their case.
		twice := strings.TrimSuffix(claim, "}") + `,"NAME":"other"}`
		rightsRefused(t, owner.tryPatch("Rollout", rollout.Name, setClaim(twice)), "leave it out", twice)

		// The annotation counts with or without a plugin block.
		for _, spec := range []string{"resourcePlugin: {name: statefulset}", rightsTemplate} {
			bare := rightsObject(t, "Rollout", spec)
			bare.SetName("bare")
			bare.SetAnnotations(map[string]string{api.ClaimAnnotation: claim})
			rightsRefused(t, user.tryCreate(bare), api.ClaimAnnotation, spec)
		}

		h.Kubectl("delete", "rollout", rollout.Name, "--cascade=orphan")
		rightsRefused(t, user.tryCreate(backup), "to name this workload", "restoring "+rollout.Name)
		assert.NoError(t, owner.tryCreate(backup))
	}
}

func TestInstallingAgainKeepsTheSettings(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			settings := rightsFile(t, fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: %s}
data: {key: plugins}
---
apiVersion: v1
kind: Secret
metadata: {name: argo-rollouts-notification-secret}
data: {key: dG9rZW4=}`, cluster.ConfigMap))
			h.Kubectl(append([]string{"apply", "--filename", settings}, flags...)...)
			for _, install := range []manifests.Objects{h.Cluster.Manifests.Install, h.Cluster.Manifests.NamespaceInstall} {
				// The other tests share what is cluster-wide, so only the core kinds are applied again.
				var core manifests.Objects
				for _, object := range install {
					if object.GetAPIVersion() == "v1" {
						core = append(core, object)
					}
				}
				text, err := core.YAML()
				require.NoError(t, err)
				h.Kubectl("apply", "--server-side", "--force-conflicts", "--filename", rightsFile(t, string(text)))
				assert.Equal(t, "plugins dG9rZW4=", h.Kubectl("get", "--filename", settings, "--output=jsonpath={.items[*].data.key}"))
			}
		})
	}
}
