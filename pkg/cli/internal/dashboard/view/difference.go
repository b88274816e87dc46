package view

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"
)

const linesOfContext = 3

// difference compares the templates of a workload, of which most kinds have one. It is nil if they are the same.
func difference(from, to []corev1.PodTemplateSpec) (lines []string) {
	if sameTemplates(from, to) {
		return nil
	}
	before, beforeShown := linesOf(from)
	after, afterShown := linesOf(to)
	for i, hunk := range difflib.NewMatcher(before, after).GetGroupedOpCodes(linesOfContext) {
		if i > 0 {
			lines = append(lines, "")
		}
		for _, edit := range hunk {
			if edit.Tag == 'e' {
				lines = append(lines, prefixed("  ", beforeShown[edit.I1:edit.I2])...)
			} else {
				lines = slices.Concat(lines, prefixed("- ", beforeShown[edit.I1:edit.I2]), prefixed("+ ", afterShown[edit.J1:edit.J2]))
			}
		}
	}
	return lines
}

func sameTemplates(a, b []corev1.PodTemplateSpec) bool { return equality.Semantic.DeepEqual(a, b) }

func prefixed(prefix string, lines []string) (result []string) {
	for _, line := range lines {
		result = append(result, prefix+line)
	}
	return result
}

var (
	secretVariable = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth`)
	secretFlag     = regexp.MustCompile(`(?i)(--?[\w.-]*(?:password|secret|token|requirepass))([= ]\S+|$)`)
	// digest stands in for a value that looks like a password, while templates are compared.
	digest = regexp.MustCompile(`hidden-[0-9a-f]{64}`)
)

// linesOf returns templates as YAML twice, line for line: to compare, and to show. So a value that looks like a
// password is seen to change, but is not seen.
func linesOf(templates []corev1.PodTemplateSpec) (compared, shown []string) {
	for _, original := range templates {
		template := original.DeepCopy()
		for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
			for i, variable := range container.Env {
				if variable.Value != "" && secretVariable.MatchString(variable.Name) {
					container.Env[i].Value = digestOf(variable.Value)
				}
			}
			digestFlags(container.Command)
			digestFlags(container.Args)
		}
		text, _ := yaml.Marshal(template) // It was decoded from JSON.
		compared = append(compared, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	for _, line := range compared {
		shown = append(shown, withoutURLCredentials(digest.ReplaceAllString(line, hidden)))
	}
	return compared, shown
}

func digestOf(value string) string { return fmt.Sprintf("hidden-%x", sha256.Sum256([]byte(value))) }

// digestFlags replaces the value of each flag that looks like a password, whether in its own argument or in the next.
func digestFlags(args []string) {
	valueFollows := false
	for i, arg := range args {
		if valueFollows && !strings.HasPrefix(arg, "-") {
			args[i], valueFollows = digestOf(arg), false
			continue
		}
		valueFollows = false
		args[i] = secretFlag.ReplaceAllStringFunc(arg, func(match string) string {
			parts := secretFlag.FindStringSubmatch(match)
			flag, value := parts[1], parts[2]
			if valueFollows = value == ""; valueFollows {
				return match
			}
			return flag + value[:1] + digestOf(value)
		})
	}
}
