// Package manifests renders the patches and additions in manifests/ over the files that Argo Rollouts releases.
package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// UpstreamModule is the module that the product builds on.
const UpstreamModule = "github.com/argoproj/argo-rollouts"

// neverPrune is for CRDs that a chart or an application has so far installed. Helm, Argo CD and Flux read these from
// the live object, and would otherwise delete the CRD, and every Rollout with it, once it leaves their manifests.
var neverPrune = labels.Set{
	"helm.sh/resource-policy":            "keep",
	"argocd.argoproj.io/sync-options":    "Prune=false,Delete=false,ServerSideApply=true",
	"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
	"kustomize.toolkit.fluxcd.io/prune":  "disabled",
}

// Rendered is what there is to install.
type Rendered struct {
	// Install is everything, for a controller that serves the whole cluster.
	Install Objects
	// NamespaceInstall is for a controller that serves its own namespace. Like upstream's, it has no CRDs.
	NamespaceInstall Objects
	// CRDs, and RBAC or NamespaceRBAC, are for an Argo Rollouts that was installed another way. The last two hold
	// only what we add.
	CRDs, RBAC, NamespaceRBAC Objects
	// Rights is the admission policy that checks who may name a workload. Both installs and RBAC include it.
	// NamespaceRBAC does not, because it holds nothing that is cluster-wide.
	Rights Objects
	// RestoreSecrets is the optional right to keep copies of Secrets.
	RestoreSecrets Objects
	// Guard is the optional admission policy.
	Guard Objects
	// HoldPolicy keeps the hold on whatever a manifest declares. HoldPolicyBeta is the same for Kubernetes before 1.36.
	HoldPolicy, HoldPolicyBeta Objects
}

// UpstreamDir returns the folder of Argo Rollouts in the module cache, at the version that root's go.mod requires.
func UpstreamDir(root string) (string, error) {
	var stderr bytes.Buffer
	download := exec.Command("go", "mod", "download", "-json", UpstreamModule)
	download.Dir, download.Stderr = root, &stderr
	output, err := download.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w\n%s%s", UpstreamModule, err, output, &stderr)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(output, &module)
	return module.Dir, err
}

// Render builds the manifests of the repository at root, with the controller on the given image.
func Render(root, image string) (*Rendered, error) {
	if _, err := ParseImage(image); err != nil {
		return nil, err
	}
	upstream, err := UpstreamDir(root)
	if err != nil {
		return nil, err
	}
	ours := filepath.Join(root, "manifests")
	addedCRDs, crdErr := Read(filepath.Join(ours, "crds", "rolloutplugin.yaml"))
	clusterWide, clusterErr := Read(filepath.Join(upstream, "manifests", "install.yaml"))
	namespaced, namespacedErr := Read(filepath.Join(upstream, "manifests", "namespace-install.yaml"))
	rbac, rbacErr := Read(filepath.Join(ours, "rbac", "controller.yaml"))
	userRoles, usersErr := Read(filepath.Join(ours, "rbac", "users.yaml"))
	restoreSecrets, secretsErr := Read(filepath.Join(ours, "rbac", "restore-secrets.yaml"))
	rights, rightsErr := Read(filepath.Join(ours, "rights.yaml"))
	guard, guardErr := Read(filepath.Join(ours, "guard.yaml"))
	holdPolicy, holdErr := Read(filepath.Join(ours, "hold-policy.yaml"))
	addedFields, fieldsErr := Read(filepath.Join(ours, "patches", "rollout-fields.yaml"))
	crdPatch, patchErr := os.ReadFile(filepath.Join(ours, "patches", "rollout-crd.yaml"))
	rolePatch, roleErr := os.ReadFile(filepath.Join(ours, "patches", "namespace-role.yaml"))
	bindingPatch, bindingErr := os.ReadFile(filepath.Join(ours, "patches", "namespace-binding.yaml"))
	if err := errors.Join(crdErr, clusterErr, namespacedErr, rbacErr, usersErr, secretsErr, rightsErr, guardErr, holdErr, fieldsErr, patchErr, roleErr, bindingErr); err != nil {
		return nil, err
	}

	// The patch of the CRD copies its schemas from /generated, and then removes that.
	lendSchemas, err := json.Marshal([]map[string]any{{"op": "add", "path": "/generated", "value": addedFields[0]}})
	namespacedRBAC := rbac.deepCopy()
	if err := errors.Join(err,
		clusterWide.patch("CustomResourceDefinition", "rollouts.argoproj.io", lendSchemas),
		clusterWide.patch("CustomResourceDefinition", "rollouts.argoproj.io", crdPatch),
		clusterWide.patch("Deployment", "argo-rollouts", imagePatch(image)),
		namespaced.patch("Deployment", "argo-rollouts", imagePatch(image)),
		namespacedRBAC.patch("ClusterRole", "argo-rollouts-resource-plugin", rolePatch),
		namespacedRBAC.patch("ClusterRoleBinding", "argo-rollouts-resource-plugin", bindingPatch),
	); err != nil {
		return nil, err
	}

	clusterWide, namespaced = slices.DeleteFunc(clusterWide, isEmptySettings), slices.DeleteFunc(namespaced, isEmptySettings)
	rest := slices.DeleteFunc(slices.Clone(clusterWide), isCRD)
	crds := slices.DeleteFunc(slices.Concat(clusterWide, addedCRDs), func(object *unstructured.Unstructured) bool { return !isCRD(object) })
	keptCRDs := crds.deepCopy()
	for _, crd := range keptCRDs {
		crd.SetAnnotations(labels.Merge(crd.GetAnnotations(), neverPrune))
	}
	holdPolicyBeta := holdPolicy.deepCopy()
	for _, object := range holdPolicyBeta {
		object.SetAPIVersion("admissionregistration.k8s.io/v1beta1")
	}
	return &Rendered{
		Install:          slices.Concat(crds, rbac, userRoles, rights, rest),
		NamespaceInstall: slices.Concat(namespacedRBAC, userRoles, rights, namespaced),
		CRDs:             keptCRDs,
		RBAC:             slices.Concat(rbac, userRoles, rights),
		NamespaceRBAC:    namespacedRBAC,
		Rights:           rights,
		RestoreSecrets:   restoreSecrets,
		Guard:            guard,
		HoldPolicy:       holdPolicy,
		HoldPolicyBeta:   holdPolicyBeta,
	}, nil
}

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

// isEmptySettings is true for the ConfigMap and the Secret that upstream ships for the user to fill. The controller
// needs neither, and applying an empty one erases whatever the user has applied to it.
func isEmptySettings(object *unstructured.Unstructured) bool {
	holdsSettings := object.GetKind() == "ConfigMap" || object.GetKind() == "Secret"
	return holdsSettings && object.Object["data"] == nil
}

func (o Objects) deepCopy() Objects {
	copies := make(Objects, len(o))
	for i, object := range o {
		copies[i] = object.DeepCopy()
	}
	return copies
}

// patch applies a JSON patch, written as YAML or JSON, to one of the objects.
func (o Objects) patch(kind, name string, text []byte) error {
	for _, object := range o {
		if object.GetKind() == kind && object.GetName() == name {
			if err := applyPatch(object, text); err != nil {
				return fmt.Errorf("patching %s %q: %w", kind, name, err)
			}
			return nil
		}
	}
	return fmt.Errorf("the manifests of Argo Rollouts have no %s %q to patch", kind, name)
}

func applyPatch(object *unstructured.Unstructured, text []byte) error {
	var patch jsonpatch.Patch
	if err := yaml.Unmarshal(text, &patch); err != nil {
		return err
	}
	document, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	if document, err = patch.Apply(document); err != nil {
		return err
	}
	return object.UnmarshalJSON(document)
}
