package commands

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/manifest"
)

func (c cli) lint(call call) error {
	path, err := call.Flags().GetString("filename")
	if err != nil || path == "" {
		return call.stock()
	}
	content, objects, err := c.load(path)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		c.warn(path + " holds no objects")
	}
	if !slices.ContainsFunc(objects, manifest.UsesPlugin) {
		return call.stockOn(content)
	}
	// The flag alone, so that the result does not depend on a kubeconfig.
	report := lint.Check(objects, *c.ConfigFlags.Namespace)
	for _, warning := range report.Warnings {
		c.warn(warning)
	}
	var problems []error
	for _, message := range report.Errors {
		problems = append(problems, errors.New(message))
	}
	return errors.Join(append(problems, lintOrdinary(call, objects))...)
}

// lintOrdinary gives upstream the rest of the file.
func lintOrdinary(call call, objects []*unstructured.Unstructured) error {
	var documents [][]byte
	for _, object := range slices.DeleteFunc(objects, manifest.UsesPlugin) {
		document, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		documents = append(documents, document)
	}
	return call.stockOn(bytes.Join(documents, []byte("\n---\n")))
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
