package loader

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/utils/config"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	log "github.com/sirupsen/logrus"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	configKey      = "resourcePlugins"
	retiredKey     = "plugins"
	stepPluginsKey = "stepPlugins"
)

var (
	entryKeys      = []string{"name", "location", "sha256", "args", "headersFrom", "disabled"}
	otherTypesKeys = []string{"metricProviderPlugins", "trafficRouterPlugins", stepPluginsKey}
)

// entry is one item of the ConfigMap's list.
type entry struct {
	types.PluginItem
	// err says why it cannot be used and what to do, as the rest of a sentence that starts with its name.
	err error
}

func readEntries(ctx context.Context, kube kubernetes.Interface) ([]entry, error) {
	var configMap *corev1.ConfigMap
	err := retry(ctx, func() (err error) {
		configMap, err = kube.CoreV1().ConfigMaps(defaults.Namespace()).Get(ctx, defaults.DefaultRolloutsConfigMapName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			configMap, err = &corev1.ConfigMap{}, nil
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s could not be read: %w", configMapName(), err)
	}
	if strings.TrimSpace(configMap.Data[retiredKey]) != "" {
		log.Warnf("The key %q in %s is not read: list resource plugins under %q", retiredKey, configMapName(), configKey)
	}
	return parseEntries(configMap.Data)
}

// parseEntries fails only if the list as a whole is unreadable. A bad entry spoils no other.
func parseEntries(data map[string]string) ([]entry, error) {
	var nodes []yaml.Node
	if err := yaml.Unmarshal([]byte(data[configKey]), &nodes); err != nil {
		return nil, fmt.Errorf("%q in %s is not a YAML list: %s", configKey, configMapName(), oneLine(err))
	}
	uses := namesOfOtherTypes(data)
	entries := make([]entry, len(nodes))
	for i, node := range nodes {
		entries[i] = parseEntry(&node)
		uses[entries[i].Name] = append(uses[entries[i].Name], configKey)
	}
	// Plugins of all types share one folder, where the last of a name would overwrite the others.
	for i, entry := range entries {
		if keys := uses[entry.Name]; len(keys) > 1 && entry.err == nil {
			entries[i].err = fmt.Errorf("is listed more than once in %s (under %s): give each its own name",
				configMapName(), strings.Join(keys, " and "))
		}
	}
	return entries, nil
}

func namesOfOtherTypes(data map[string]string) map[string][]string {
	uses := map[string][]string{}
	for _, key := range otherTypesKeys {
		var items []struct{ Name string }
		_ = yaml.Unmarshal([]byte(data[key]), &items) // upstream reports faults in its own keys
		for _, item := range items {
			uses[item.Name] = append(uses[item.Name], key)
		}
	}
	return uses
}

func parseEntry(node *yaml.Node) entry {
	var parsed entry
	err := node.Decode(&parsed.PluginItem)
	parsed.Location = strings.TrimSpace(parsed.Location)
	parsed.Sha256 = strings.ToLower(strings.TrimSpace(parsed.Sha256))
	if err == nil {
		err = checkEntry(node, parsed.PluginItem)
	}
	switch {
	case parsed.Disabled:
		parsed.err = fmt.Errorf(`is disabled in %s: remove "disabled: true"`, configMapName())
	case err != nil:
		parsed.err = fmt.Errorf("has a bad entry at line %d of %q in %s: %s; fix it", node.Line, configKey, configMapName(), oneLine(err))
	}
	return parsed
}

func checkEntry(node *yaml.Node, item types.PluginItem) error {
	// A misspelt sha256 must not switch the check off.
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return err
	}
	for key := range fields {
		if !slices.Contains(entryKeys, key) {
			return fmt.Errorf("the key %q is not one of %s", key, strings.Join(entryKeys, ", "))
		}
	}
	if _, _, err := config.GetPluginDirectoryAndFilename(item.Name); err != nil {
		return fmt.Errorf("the name %q is not of the form <org>/<name>", item.Name)
	}
	if location, err := url.ParseRequestURI(item.Location); err != nil || !slices.Contains([]string{"file", "http", "https"}, location.Scheme) {
		return fmt.Errorf("the location %q is not a file://, http:// or https:// URL", publicLocation(item.Location))
	}
	if sum, err := hex.DecodeString(item.Sha256); item.Sha256 != "" && (err != nil || len(sum) != 32) {
		return fmt.Errorf("the sha256 %q is not 64 hexadecimal digits", item.Sha256)
	}
	return nil
}

// publicLocation drops the parts of a URL that may hold credentials: Rollouts' owners see it.
func publicLocation(location string) string {
	location, _, _ = strings.Cut(location, "?")
	if parsed, err := url.Parse(location); err == nil && parsed.User != nil {
		parsed.User = nil
		return parsed.String()
	}
	return location
}

func oneLine(err error) string {
	return strings.Join(strings.Fields(err.Error()), " ")
}
