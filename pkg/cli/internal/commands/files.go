package commands

// This file has the commands that take a file, create and lint, and hands ordinary objects on to upstream's.

import (
	"bytes"
	"cmp"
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

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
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
		if err := c.checkNamespace(object); err != nil {
			return fmt.Errorf("nothing in the file was created: %w", err)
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
	namespace := cmp.Or(object.GetNamespace(), c.Namespace())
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
	ordinary := slices.DeleteFunc(objects, manifest.UsesPlugin)
	return errors.Join(append(report.Errors, call.upstreamOnObjects(ordinary...))...)
}

// checkNamespace refuses, as kubectl does, an object in a file that is not in the namespace that a flag names.
func (c cli) checkNamespace(object *unstructured.Unstructured) error {
	namespace, isFromFlag, err := c.RESTClientGetter.ToRawKubeConfigLoader().Namespace()
	if own := object.GetNamespace(); err == nil && isFromFlag && own != "" && own != namespace {
		return fmt.Errorf("%s %q is in namespace %q, which does not match --namespace=%s: leave the flag out, or pass --namespace=%[3]s",
			object.GetKind(), object.GetName(), own, namespace)
	}
	return err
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
		documents = append(documents, api.MustMarshal(object.Object))
	}
	return call.upstreamOn(bytes.Join(documents, []byte("\n---\n")))
}

// upstreamOn runs upstream's command with content as its only --filename. The user's file may be a pipe, and is
// read only once.
func (call call) upstreamOn(content []byte) error {
	path, err := saveTemporary(content)
	defer func() { _ = os.Remove(path) }()
	if err != nil {
		return err
	}
	flag := call.Flag("filename").Value
	if files, repeatable := flag.(pflag.SliceValue); repeatable {
		err = files.Replace([]string{path})
	} else {
		err = flag.Set(path)
	}
	if err != nil {
		return err
	}
	return call.upstream()
}

func saveTemporary(content []byte) (path string, err error) {
	file, err := os.CreateTemp("", "kubectl-argo-rollouts-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}

// checkingFiles runs one of upstream's commands that read files themselves, once those are known to be within our limits.
func (c cli) checkingFiles(call call) error {
	type input struct {
		path    string
		replace func(string) error
	}
	var inputs []input
	for _, name := range []string{"from-file", "config-map", "secret"} {
		if flag := call.Flag(name); flag != nil {
			inputs = append(inputs, input{flag.Value.String(), flag.Value.Set})
		}
	}
	// The second argument of a notifications command names a Rollout or a file.
	if len(call.args) == 2 && call.args[1] != "-" {
		inputs = append(inputs, input{call.args[1], func(path string) error { call.args[1] = path; return nil }})
	}
	for _, in := range inputs {
		info, err := os.Stat(in.path)
		if namesNoFile := err != nil || info.IsDir(); namesNoFile && in.path != "-" {
			continue
		}
		content, err := manifest.Read(in.path, c.In)
		if err != nil {
			return err
		}
		if err := manifest.CheckAliases(content); err != nil {
			return fmt.Errorf("%s: %w", in.path, err)
		}
		if canBeReadAgain := in.path != "-" && info.Mode().IsRegular(); canBeReadAgain {
			continue
		}
		saved, err := saveTemporary(content)
		defer func() { _ = os.Remove(saved) }()
		if err := errors.Join(err, in.replace(saved)); err != nil {
			return err
		}
	}
	return call.upstream()
}
