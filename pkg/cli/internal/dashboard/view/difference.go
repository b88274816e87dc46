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
	secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth`)
	// concealed matches the digest that stands in for such a value while templates are compared.
	concealed  = regexp.MustCompile(`\(hidden\)[0-9a-f]+`)
	secretFlag = regexp.MustCompile(`(?i)(--?[\w.-]*(?:password|secret|token|requirepass)[= ])\S+`)
)

// linesOf returns templates as YAML twice, line for line: to compare, and to show. So a value that looks like a
// password is seen to change, but is not seen.
func linesOf(templates []corev1.PodTemplateSpec) (compared, shown []string) {
	for _, original := range templates {
		template := original.DeepCopy()
		for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
			for i, variable := range container.Env {
				if variable.Value != "" && secretName.MatchString(variable.Name) {
					container.Env[i].Value = fmt.Sprintf("%s%x", hidden, sha256.Sum256([]byte(variable.Value)))
				}
			}
		}
		text, _ := yaml.Marshal(template) // It was decoded from JSON.
		compared = append(compared, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	for _, line := range compared {
		line = secretFlag.ReplaceAllString(concealed.ReplaceAllString(line, hidden), "${1}"+hidden)
		shown = append(shown, withoutCredentials(line))
	}
	return compared, shown
}
