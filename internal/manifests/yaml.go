package manifests

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Objects are the documents of one YAML file.
type Objects []*unstructured.Unstructured

// Parse decodes YAML documents, skipping empty ones.
func Parse(text []byte) (Objects, error) {
	var objects Objects
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		if err := utilyaml.Unmarshal(document, &object.Object); err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// Read decodes the documents of the files, in order.
func Read(paths ...string) (Objects, error) {
	var objects Objects
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

// YAML encodes the objects as one file.
func (o Objects) YAML() ([]byte, error) {
	documents := make([][]byte, len(o))
	for i, object := range o {
		var err error
		if documents[i], err = yaml.Marshal(object.Object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// Write saves the objects as one file.
func (o Objects) Write(path string) error {
	text, err := o.YAML()
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
