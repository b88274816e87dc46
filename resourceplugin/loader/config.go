package loader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/utils/config"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	log "github.com/sirupsen/logrus"
	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

const (
	configKey  = "resourcePlugins"
	retiredKey = "plugins"
)

var (
	entryKeys      = []string{"name", "location", "sha256", "args", "headersFrom", "disabled"}
	otherTypesKeys = []string{"metricProviderPlugins", "trafficRouterPlugins", "stepPlugins"}
)

// entry is one item of the ConfigMap's list.
type entry struct {
	types.PluginItem
	url *url.URL
	// err says why it cannot be used and what to do, as the rest of a sentence that starts with its name.
	err error
}

func (e *entry) isDownload() bool { return e.url.Scheme != "file" }

func readEntries(ctx context.Context, kube kubernetes.Interface) ([]entry, error) {
	var configMap *corev1.ConfigMap
	isRetriable := func(err error) bool { return !apierrors.IsNotFound(err) }
	err := retry.OnError(wait.Backoff{Duration: firstRetryDelay, Factor: 2, Steps: startUpAttempts}, isRetriable, func() (err error) {
		configMap, err = kube.CoreV1().ConfigMaps(defaults.Namespace()).Get(ctx, defaults.DefaultRolloutsConfigMapName, metav1.GetOptions{})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s could not be read: %w", configMapName(), err)
	}
	if strings.TrimSpace(configMap.Data[retiredKey]) != "" {
		log.Warnf("The key %q in %s is not read: list resource plugins under %q", retiredKey, configMapName(), configKey)
	}
	return parseEntries(configMap.Data)
}

// parseEntries fails only if the list as a whole is unreadable. A bad entry does not affect the others.
func parseEntries(data map[string]string) ([]entry, error) {
	var items []listItem
	if err := yaml.Unmarshal([]byte(data[configKey]), &items); err != nil {
		return nil, fmt.Errorf("%q in %s is not a YAML list: %s", configKey, configMapName(), withoutQuotations(err))
	}
	uses := namesOfOtherTypes(data)
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = parseEntry(item, i+1)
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

// listItem is an item of the list as it was written. It keeps its own error, so that the others are still decoded.
type listItem struct {
	plugin types.PluginItem
	// Only fields has the keys that are merged in from an anchor, and only written has a key twice.
	fields  map[string]any
	written yaml.MapSlice
	err     error
}

func (i *listItem) UnmarshalYAML(decode func(any) error) error {
	i.err = cmp.Or(decode(&i.plugin), decode(&i.fields), decode(&i.written))
	return nil
}

func parseEntry(item listItem, number int) entry {
	parsed := entry{PluginItem: item.plugin}
	err := parsed.decode(item)
	switch {
	case parsed.Disabled:
		parsed.err = fmt.Errorf(`is disabled in %s: remove "disabled: true"`, configMapName())
	case err != nil:
		parsed.err = fmt.Errorf("has a bad entry at item %d of %q in %s: %w; fix it", number, configKey, configMapName(), err)
	}
	return parsed
}

func (e *entry) decode(item listItem) (err error) {
	if item.err != nil {
		return errors.New(withoutQuotations(item.err))
	}
	e.Location, e.Sha256 = strings.TrimSpace(e.Location), strings.ToLower(strings.TrimSpace(e.Sha256))
	// A misspelt sha256 must not switch the check off.
	for key := range item.fields {
		if !slices.Contains(entryKeys, key) {
			// A missing colon makes the location part of a key.
			return fmt.Errorf("the key %q is not one of %s", publicLocation(key), strings.Join(entryKeys, ", "))
		}
	}
	// A forgotten "-" must not merge two items.
	for i, field := range item.written {
		if slices.ContainsFunc(item.written[:i], func(earlier yaml.MapItem) bool { return earlier.Key == field.Key }) {
			return fmt.Errorf("the key %q appears twice", field.Key)
		}
	}
	if _, _, err := config.GetPluginDirectoryAndFilename(e.Name); err != nil {
		return fmt.Errorf("the name %q is not of the form <org>/<name>", e.Name)
	}
	if e.url, err = url.ParseRequestURI(e.Location); err != nil || !slices.Contains([]string{"file", "http", "https"}, e.url.Scheme) {
		return fmt.Errorf("the location %q is not a file://, http:// or https:// URL", publicLocation(e.Location))
	}
	if sum, err := hex.DecodeString(e.Sha256); e.Sha256 != "" && (err != nil || len(sum) != sha256.Size) {
		return fmt.Errorf("the sha256 %q is not 64 hexadecimal digits", e.Sha256)
	}
	return nil
}

// publicLocation drops the parts of a URL that may have credentials, because logs and statuses show it.
func publicLocation(location string) string {
	if parsed, err := url.Parse(location); err == nil && parsed.User != nil {
		parsed.User = nil
		location = parsed.String()
	}
	// An @ that is left may end a password with a character that should have been escaped, such as % or /.
	if strings.Contains(location, "@") && !strings.HasPrefix(location, "file:") {
		return "<a URL that may have a password>"
	}
	location, _, _ = strings.Cut(location, "?")
	location, _, _ = strings.Cut(location, "#")
	return location
}

var quotation = regexp.MustCompile(`"(\\.|[^"])*"|` + "`[^`]*`")

// withoutQuotations is a library's error on one line, without the input that it quotes, which may be a credential.
func withoutQuotations(err error) string {
	return strings.Join(strings.Fields(quotation.ReplaceAllString(err.Error(), "...")), " ")
}
