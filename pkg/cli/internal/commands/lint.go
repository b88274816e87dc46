package commands

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/manifest"
)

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
