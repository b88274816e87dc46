package manifests

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WriteChart writes the Helm chart of the repository at root into dir, in place of what is there. The templates in
// manifests/chart hold no object of the install manifests: they read those from the chart's folder "files".
func (r *Rendered) WriteChart(root, dir string) error {
	ours, files := filepath.Join(root, "manifests"), filepath.Join(dir, "files")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(ours, "chart"))); err != nil {
		return err
	}
	if err := os.CopyFS(files, os.DirFS(filepath.Join(ours, "monitoring"))); err != nil {
		return err
	}
	isOwn := func(object *unstructured.Unstructured) bool { return !isShared(object) }
	errs := []error{r.CRDs.Write(filepath.Join(dir, "charts", "crds", "crds.yaml"))}
	for name, objects := range map[string]Objects{
		"shared.yaml":              slices.DeleteFunc(slices.Clone(r.NamespaceInstall), isOwn),
		"cluster-wide.yaml":        slices.DeleteFunc(slices.Clone(r.Install), isShared),
		"namespaced.yaml":          slices.DeleteFunc(slices.Clone(r.NamespaceInstall), isShared),
		"restore-secrets.yaml":     r.RestoreSecrets[:1],
		"guard.yaml":               r.Guard,
		"hold-policy.yaml":         r.HoldPolicy,
		"hold-policy-v1beta1.yaml": r.HoldPolicyBeta,
	} {
		errs = append(errs, objects.Write(filepath.Join(files, name)))
	}
	return errors.Join(errs...)
}

// isShared is true for an object of which a cluster has one, however many controllers it runs.
func isShared(object *unstructured.Unstructured) bool {
	isUsersRole := strings.Contains(object.GetName(), "-aggregate-to-")
	return isUsersRole || isCRD(object) || object.GroupVersionKind().Group == "admissionregistration.k8s.io"
}
