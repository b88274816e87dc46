package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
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
