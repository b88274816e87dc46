package adopt

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// presetsByWord has the preset that a word in an image's name stands for. Spilo is an image of Patroni.
var presetsByWord = map[string]string{"etcd": "etcd", "patroni": "patroni", "spilo": "patroni", "redis": "redis"}

// companionWords mark the image of a program that works beside the database, or of a mode that no preset is for.
var companionWords = []string{"exporter", "operator", "backup", "proxy", "sentinel", "cluster", "commander", "insight"}

// preset returns the preset that the first image of a database shows, or "".
func (w Workload) preset() (name string, warnings []string) {
	pod := &w.facts.Template.Spec
	for _, container := range pod.Containers {
		if name = presetOf(container.Image); name == "" {
			continue
		}
		warning := fmt.Sprintf("%s runs %s, and its leader may be taken first: see the comment on preset %q", w.title(), container.Image, name)
		port := application.Resolve(&pluginapi.Application{Preset: name}).Connection.Port
		if _, err := application.DeclaredPort(pod, *port); err != nil {
			warning += fmt.Sprintf(". As %v, it also needs connection.port", err)
		}
		return name, []string{warning}
	}
	return "", nil
}

// presetOf goes by the last part of the image's name. A registry, an owner or a tag says nothing of the program.
func presetOf(image string) string {
	withoutDigest, _, _ := strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(withoutDigest), ":")
	preset := ""
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if slices.Contains(companionWords, word) {
			return ""
		}
		if preset == "" {
			preset = presetsByWord[word]
		}
	}
	return preset
}
