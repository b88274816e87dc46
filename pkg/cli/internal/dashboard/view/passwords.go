package view

// This file finds the values in a template that look like passwords. It goes by their names.

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	secretName = `(?i)(?:pass|pwd|secret|token|key|credential|auth)[\w.-]*`
	secretFlag = `(?i)--?[\w.-]*(?:password|secret|token|requirepass)`
	quoted     = `"(?:\\.|[^"\\])*"|\\".*?\\"|'[^']*'`
	shellWord  = `(?:` + quoted + `|\S)+`
)

var (
	namedLikeSecret = regexp.MustCompile(secretName)
	endsInFlag      = regexp.MustCompile(secretFlag + `$`)
	// assignments each have two groups: what leads up to a value, and the value. One that opens with a brace has
	// names of its own.
	assignments = []*regexp.Regexp{
		regexp.MustCompile(`(` + secretName + `\\?["'](?:\s*,\s*"value")?\s*:\s*)(` + quoted + `|[^\s,{}]+)`), // "name":"value"
		regexp.MustCompile(`(` + secretName + `[ \t]*=[ \t]*)(` + shellWord + `)`),                            // NAME=value
		regexp.MustCompile(`(` + secretName + `:[ \t]+)(` + quoted + `|[^\s{].*)`),                            // NAME: value
		regexp.MustCompile(`(` + secretFlag + ` +)(` + shellWord + `)`),                                       // --name value
	}
	// digest stands in for a value that looks like a password, while templates are compared.
	digest = regexp.MustCompile(`hidden-[0-9a-f]{64}`)
)

func digestOf(value string) string { return fmt.Sprintf("hidden-%x", sha256.Sum256([]byte(value))) }

// digestPasswords changes decoded JSON in place. It looks at every string, since probes and hooks have commands too.
func digestPasswords(node any) any {
	switch node := node.(type) {
	case string:
		return digestAssignments(node)
	case []any:
		followsFlag := false
		for i, item := range node {
			argument, _ := item.(string)
			if followsFlag && !strings.HasPrefix(argument, "-") {
				node[i] = digestOf(argument)
			} else {
				node[i] = digestPasswords(item)
			}
			followsFlag = endsInFlag.MatchString(argument)
		}
	case map[string]any:
		for key, field := range node {
			node[key] = digestPasswords(field)
		}
		// Variables and HTTP headers have this shape.
		if name, isNamed := node["name"].(string); isNamed {
			digestField(node, "value", name)
		}
		annotations, _ := node["annotations"].(map[string]any)
		for name := range annotations {
			digestField(annotations, name, name)
		}
	}
	return node
}

func digestField(fields map[string]any, key, name string) {
	if value, _ := fields[key].(string); value != "" && namedLikeSecret.MatchString(name) {
		fields[key] = digestOf(value)
	}
}

func digestAssignments(text string) string {
	for _, assignment := range assignments {
		text = assignment.ReplaceAllStringFunc(text, func(match string) string {
			parts := assignment.FindStringSubmatch(match)
			return parts[1] + digestOf(parts[2])
		})
	}
	return text
}
