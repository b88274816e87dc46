package application

// This file fills in templates such as {{pod.name}}. A value may come from a pod's reply, so it is escaped for the
// place where it goes, and is never searched for further templates.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/valyala/fasttemplate"
)

// Lookup returns the value of a name such as pod.address. Its errors are shown to users, so they never have a value.
type Lookup func(name string) (string, error)

// Expand fills in a template whose result is used as it is.
func Expand(template string, lookup Lookup) (string, error) {
	return expandEscaped(template, lookup, func(value string) string { return value })
}

func expandEscaped(template string, lookup Lookup, escape func(string) string) (string, error) {
	return fasttemplate.ExecuteFuncStringWithErr(template, "{{", "}}", func(out io.Writer, name string) (int, error) {
		value, err := lookup(strings.TrimSpace(name))
		if err != nil {
			return 0, err
		}
		return io.WriteString(out, escape(value))
	})
}

// ExpandPath keeps each value within one segment of the path, or one value of the query.
func ExpandPath(template string, lookup Lookup) (string, error) {
	return expandEscaped(template, lookup, func(value string) string {
		if value == "." || value == ".." {
			return strings.ReplaceAll(value, ".", "%2E")
		}
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	})
}

var plainWord = regexp.MustCompile(`^[\w.:/@%+=,-]+$`)

// ExpandSend keeps each value one word. Anything but a plain word is quoted in the way of Redis's inline commands.
func ExpandSend(template string, lookup Lookup) (string, error) {
	return expandEscaped(template, lookup, func(value string) string {
		if plainWord.MatchString(value) {
			return value
		}
		var quoted strings.Builder
		for _, character := range []byte(value) {
			if character < ' ' || character > '~' || character == '"' || character == '\\' {
				fmt.Fprintf(&quoted, `\x%02x`, character)
			} else {
				quoted.WriteByte(character)
			}
		}
		return `"` + quoted.String() + `"`
	})
}

// ExpandJSON returns a copy of a decoded JSON value, with the templates in its strings filled in.
func ExpandJSON(value any, lookup Lookup) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return Expand(value, lookup)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			if list[i], err = ExpandJSON(item, lookup); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			if object[key], err = ExpandJSON(item, lookup); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

// Member is what templates know of a pod.
type Member struct {
	Name, Address string
	// Result is its reply to the leader probe.
	Result []byte
}

// Value returns the member's name, address or result, or a field of the result such as result.header.member_id.
func (m Member) Value(field string) (string, bool) {
	switch field {
	case "name":
		return m.Name, m.Name != ""
	case "address":
		return m.Address, m.Address != ""
	case "result":
		return strings.TrimSpace(string(m.Result)), m.Result != nil
	}
	// Numbers stay as they were written, since an id may have more digits than a float.
	decoder := json.NewDecoder(bytes.NewReader(m.Result))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return "", false
	}
	for key := range strings.SplitSeq(strings.TrimPrefix(field, "result."), ".") {
		value = child(value, key)
	}
	if text, isText := value.(string); isText {
		return text, true
	}
	encoded, _ := json.Marshal(value)
	return string(encoded), value != nil
}

func child(value any, key string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[key]
	case []any:
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(value) {
			return value[index]
		}
	}
	return nil
}
