// Package manifest reads Kubernetes objects from files as people save them.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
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
	documents, err := decodeAll(json.NewDecoder(bytes.NewReader(text)).Decode)
	if err != nil {
		if err := CheckAliases(text); err != nil {
			return nil, withLikelyCause(err, text)
		}
		// The parser below Kubernetes' YAML helpers is used directly because they cut the text into documents first.
		// Their errors therefore do not count lines from the top of the file, and they miss a forgotten "---".
		if documents, err = decodeAll(yaml.NewDecoder(bytes.NewReader(text)).Decode); err != nil {
			return nil, withLikelyCause(err, text)
		}
	}
	var objects []*unstructured.Unstructured
	for i, document := range documents {
		if objects, err = appendObjects(objects, document.value); err != nil {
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

var unquotedTemplate = regexp.MustCompile(`[:-] +\{\{`)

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
		case strings.Contains(err.Error(), "invalid map key") && unquotedTemplate.MatchString(line):
			return fmt.Errorf(`%w (line %d has a value that starts with "{{": put it in quotes)`, err, number)
		}
	}
	return err
}

func decodeAll(decode func(any) error) ([]document, error) {
	var documents []document
	for {
		var next document
		if err := decode(&next); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(documents)+1, err)
		}
		documents = append(documents, next)
	}
}

// document is one JSON or YAML document, with the types that an unstructured object holds.
type document struct{ value any }

func (d *document) UnmarshalJSON(text []byte) error { return kubejson.Unmarshal(text, &d.value) }

func (d *document) UnmarshalYAML(decode func(any) error) error {
	var value any
	if err := decode(&value); err != nil {
		return err
	}
	// Of two objects joined with no separator, the first would otherwise be lost.
	var fields yaml.MapSlice
	if _, isObject := value.(map[any]any); isObject && decode(&fields) == nil {
		seen := map[string]bool{}
		for _, field := range fields {
			key := fmt.Sprint(field.Key)
			if seen[key] {
				return fmt.Errorf(`%q appears twice in one document: put a "---" line between objects`, key)
			}
			seen[key] = true
		}
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	return utilyaml.Unmarshal(text, &d.value)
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
