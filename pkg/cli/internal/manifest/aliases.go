package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	// Only this version of the parser can read a document without expanding its aliases.
	"go.yaml.in/yaml/v3"
)

const (
	// maxAliased is how much all the aliases of a file may stand for.
	maxAliased = 4 << 20
	// valueOverhead is added for each value, since even an empty one takes memory.
	valueOverhead = 16
)

// CheckAliases refuses YAML whose aliases stand for more than the limit. The parser's own limit counts only values,
// and only within a document, so it lets a small file with one long string expand to gigabytes.
func CheckAliases(text []byte) error {
	if mayHaveAliases := bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*'); !mayHaveAliases || json.Valid(text) {
		return nil
	}
	decoder, count := yaml.NewDecoder(bytes.NewReader(text)), aliasCount{sizeOf: map[*yaml.Node]int{}}
	for number := 1; ; number++ {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = count.measure(&document)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

type aliasCount struct {
	// sizeOf holds the expanded size of each value that has an anchor.
	sizeOf  map[*yaml.Node]int
	aliased int
}

// measure returns the node's size with its aliases expanded, and adds theirs to the count.
func (c *aliasCount) measure(node *yaml.Node) (int, error) {
	if node.Kind == yaml.AliasNode {
		if c.aliased += c.sizeOf[node.Alias]; c.aliased > maxAliased {
			return 0, fmt.Errorf("line %d: the file's YAML aliases expand to more than the limit of %d MiB: use fewer, or split the file", node.Line, maxAliased>>20)
		}
		return c.sizeOf[node.Alias], nil
	}
	size := valueOverhead + len(node.Value)
	for _, child := range node.Content {
		childSize, err := c.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		c.sizeOf[node] = size
	}
	return size, nil
}
