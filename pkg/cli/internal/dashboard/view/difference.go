package view

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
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

// linesOf returns templates as YAML twice, line for line: to compare, and to show. So a value that looks like a
// password is seen to change, but is not seen.
func linesOf(templates []corev1.PodTemplateSpec) (compared, shown []string) {
	for _, template := range templates {
		// Neither can fail, since the template was decoded from JSON.
		fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&template)
		text, _ := yaml.Marshal(digestPasswords(fields))
		compared = append(compared, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	for _, line := range compared {
		shown = append(shown, withVisibleControls(withoutURLCredentials(digest.ReplaceAllString(line, hidden))))
	}
	return compared, shown
}
