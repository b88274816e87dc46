// Package manifest reads Kubernetes objects from files as people save them.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// MaxSize is the largest file that Read accepts.
const MaxSize = 10 << 20

// Read returns the content of a file, or of stdin for "-". It stops reading once past MaxSize.
func Read(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, MaxSize+1))
	if len(content) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB: split it", path, MaxSize>>20)
	}
	return content, err
}

// Parse returns the objects in YAML or JSON documents, with lists opened and empty documents left out.
func Parse(content []byte) ([]*unstructured.Unstructured, error) {
	text, err := toUTF8(content)
	if err != nil {
		return nil, err
	}
	// JSON first: YAML refuses some of it, such as several values in a row.
	documents, err := splitJSON(text)
	if err != nil {
		if documents, err = splitYAML(text); err != nil {
			return nil, withLikelyCause(err, text)
		}
	}
	var objects []*unstructured.Unstructured
	for i, document := range documents {
		var value any
		if err = kubejson.Unmarshal(document, &value); err == nil {
			objects, err = appendObjects(objects, value)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	return objects, nil
}

func toUTF8(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	// Joining files leaves their byte-order marks at the start of a line.
	return bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")), nil
}

// withLikelyCause points at what pasting leaves in a file, which is hard to see and which the parser does not name.
func withLikelyCause(err error, text []byte) error {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		switch {
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("%w (line %d is a Markdown fence)", err, number)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Errorf("%w (line %d is indented with a tab)", err, number)
		case strings.Contains(line, "\u00a0"):
			return fmt.Errorf("%w (line %d has a no-break space)", err, number)
		}
	}
	return err
}

func splitJSON(text []byte) ([][]byte, error) {
	var documents [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// yamlDocument refuses two objects joined with no separator, of which the first would otherwise be lost.
type yamlDocument struct{ value any }

func (d *yamlDocument) UnmarshalYAML(decode func(any) error) error {
	if err := decode(&d.value); err != nil {
		return err
	}
	var fields goyaml.MapSlice
	if _, isObject := d.value.(map[any]any); !isObject || decode(&fields) != nil {
		return nil
	}
	seen := map[string]bool{}
	for _, field := range fields {
		key := fmt.Sprint(field.Key)
		if seen[key] {
			return fmt.Errorf(`%q appears twice in one document: put a "---" line between objects`, key)
		}
		seen[key] = true
	}
	return nil
}

// splitYAML decodes one stream rather than cutting the text, so that errors count lines from the top of the file.
func splitYAML(text []byte) ([][]byte, error) {
	var documents [][]byte
	for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
		var decoded yamlDocument
		if err := decoder.Decode(&decoded); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		document, err := goyaml.Marshal(decoded.value)
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(documents)+1, err)
		}
		documents = append(documents, document)
	}
}

func appendObjects(objects []*unstructured.Unstructured, value any) (_ []*unstructured.Unstructured, err error) {
	switch value := value.(type) {
	case nil:
		return objects, nil
	case []any:
		for i, item := range value {
			if objects, err = appendObjects(objects, item); err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		return objects, nil
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		if items, hasItems := value["items"]; hasItems && strings.HasSuffix(object.GetKind(), "List") {
			return appendObjects(objects, items)
		}
		if len(value) == 0 {
			return objects, nil
		}
		if object.GetKind() == "" || object.GetAPIVersion() == "" {
			return nil, errors.New("a Kubernetes object needs both apiVersion and kind")
		}
		return append(objects, object), nil
	}
	return nil, errors.New("expected a Kubernetes object, but found a single value")
}
