package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

const crdKind = "CustomResourceDefinition"

func (c *Cluster) install(ctx context.Context, extra []string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	if c.Manifests, err = manifests.Render(root, manifests.DefaultImage); err != nil {
		return err
	}
	if err := c.CreateNamespace(ctx, Namespace); err != nil {
		return err
	}
	if !c.options.NotInstalled {
		if err := c.Apply(ctx, Namespace, slices.Clone(c.Manifests.Install)); err != nil {
			return err
		}
	}
	for _, path := range extra {
		files := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if files, err = filepath.Glob(filepath.Join(path, "*.yaml")); err != nil {
				return err
			}
		}
		objects, err := manifests.Read(files...)
		if err != nil {
			return err
		}
		if err := c.Apply(ctx, Namespace, objects); err != nil {
			return err
		}
	}
	return nil
}

// Apply applies the objects server-side, in the namespace unless they name one, and replaces each with what was
// stored. Unknown fields are an error. The kinds of any CRDs can be used when it returns.
func (c *Cluster) Apply(ctx context.Context, namespace string, objects manifests.Objects) error {
	force := true
	options := metav1.PatchOptions{FieldManager: "test", Force: &force, FieldValidation: metav1.FieldValidationStrict}
	for i, object := range objects {
		resource, err := c.Resource(object.GroupVersionKind(), cmp.Or(object.GetNamespace(), namespace))
		if err != nil {
			return err
		}
		body, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		stored, err := resource.Patch(ctx, object.GetName(), types.ApplyPatchType, body, options)
		if err != nil {
			return fmt.Errorf("applying %s %q: %w", object.GetKind(), object.GetName(), err)
		}
		objects[i] = stored
	}
	for _, object := range objects {
		if object.GetKind() == crdKind {
			if err := c.awaitKind(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) awaitKind(ctx context.Context, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return c.await(ctx, "the CRD "+crd.GetName(), func(context.Context) error {
		_, err := c.Resource(schema.GroupVersionKind{Group: group, Kind: kind}, "")
		return err
	})
}

// AwaitCRDs waits until the kinds of Argo's CRDs can be used, for a test that has installed them with another tool.
func (c *Cluster) AwaitCRDs(ctx context.Context) error {
	names, err := c.Command(ctx, "kubectl", "get", "crds", "--output=name").Output()
	if err != nil {
		return err
	}
	for _, name := range strings.Fields(string(names)) {
		resource := schema.ParseGroupResource(path.Base(name)).WithVersion("v1alpha1")
		if err := c.await(ctx, name, func(ctx context.Context) error {
			_, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// Resource returns the client for a kind, in the namespace if the kind has one.
func (c *Cluster) Resource(kind schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}
