package commands

// This file has the commands that take a file, create and lint, and hands ordinary objects on to upstream's.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/manifest"
)

func (c cli) create(call call) error {
	paths, watch := cmdutil.GetFlagStringArray(call.Command, "filename"), cmdutil.GetFlagBool(call.Command, "watch")
	if len(paths) == 0 || (watch && len(paths) > 1) {
		return call.upstream()
	}
	if err := c.connect(); err != nil {
		return err
	}
	for _, path := range paths {
		content, objects, err := c.load(path)
		switch {
		case err != nil:
		case len(objects) == 0:
			err = errors.New(path + " holds no objects")
		case slices.ContainsFunc(objects, manifest.UsesPlugin):
			err = c.createAll(call, objects, watch)
		default:
			err = call.upstreamOn(content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c cli) createAll(call call, objects []*unstructured.Unstructured, watch bool) error {
	for _, object := range objects {
		if object.GroupVersionKind().Group != rollouts.Group {
			return fmt.Errorf("nothing in the file was created: %s is not an Argo Rollouts kind, so use kubectl apply", object.GetKind())
		}
	}
	if watch && (len(objects) > 1 || !manifest.IsArgo(objects[0], rollouts.RolloutKind)) {
		return errors.New("--watch needs a file with one Rollout and nothing else")
	}
	for _, object := range objects {
		if err := c.createOne(call, object, watch); err != nil {
			return err
		}
	}
	return nil
}

func (c cli) createOne(call call, object *unstructured.Unstructured, watch bool) error {
	if !manifest.UsesPlugin(object) {
		return call.upstreamOnObjects(object)
	}
	resource := v1alpha1.RolloutGVR
	if manifest.IsArgo(object, pluginapi.RolloutPluginKind) {
		resource = pluginapi.RolloutPluginGVR
	}
	namespace := object.GetNamespace()
	if namespace == "" {
		namespace = c.Namespace()
	}
	// Strict, so that a CRD without the plugin block refuses it rather than making an ordinary Rollout.
	created, err := c.DynamicClient.Resource(resource).Namespace(namespace).
		Create(call.Context(), object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return err
	}
	c.say("%s.%s/%s created", strings.ToLower(created.GetKind()), resource.Group, created.GetName())
	if !watch {
		return nil
	}
	return c.watchTree(call.Context(), namespace, created.GetName(), cmdutil.GetFlagBool(call.Command, "no-color"), 0)
}

func (c cli) lint(call call) error {
	path := cmdutil.GetFlagString(call.Command, "filename")
	if path == "" {
		return call.upstream()
	}
	content, objects, err := c.load(path)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		c.warn(path + " holds no objects")
	}
	if !slices.ContainsFunc(objects, manifest.UsesPlugin) {
		return call.upstreamOn(content)
	}
	// The namespace comes from the flag alone, so that the result does not depend on a kubeconfig.
	report := lint.Check(objects, *c.ConfigFlags.Namespace)
	for _, warning := range report.Warnings {
		c.warn(warning)
	}
	var problems []error
	for _, message := range report.Errors {
		problems = append(problems, errors.New(message))
	}
	ordinary := slices.DeleteFunc(objects, manifest.UsesPlugin)
	return errors.Join(append(problems, call.upstreamOnObjects(ordinary...))...)
}

// load returns a file's content and the objects in it.
func (c cli) load(path string) ([]byte, []*unstructured.Unstructured, error) {
	content, err := manifest.Read(path, c.In)
	if err != nil {
		return nil, nil, err
	}
	objects, err := manifest.Parse(content)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, objects, nil
}

// upstreamOnObjects runs upstream's command on a file of these objects.
func (call call) upstreamOnObjects(objects ...*unstructured.Unstructured) error {
	var documents [][]byte
	for _, object := range objects {
		document, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		documents = append(documents, document)
	}
	return call.upstreamOn(bytes.Join(documents, []byte("\n---\n")))
}

// upstreamOn runs upstream's command with content as its only --filename. The user's file may be a pipe, and is
// read only once.
func (call call) upstreamOn(content []byte) error {
	file, err := os.CreateTemp("", "kubectl-argo-rollouts-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	flag := call.Flag("filename").Value
	if files, repeatable := flag.(pflag.SliceValue); repeatable {
		err = files.Replace([]string{file.Name()})
	} else {
		err = flag.Set(file.Name())
	}
	if err != nil {
		return err
	}
	return call.upstream()
}
