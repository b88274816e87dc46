package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"
)

// Config is spec.resourcePlugin.config of both built-in plugins. Each accepts only its own keys.
type Config struct {
	OnAbort    string `json:"onAbort"`
	AllowOwned bool   `json:"allowOwned"`
	BlueGreen  string `json:"blueGreen"`

	CanaryNodeSelector map[string]string `json:"canaryNodeSelector"`

	VolumeClaimTemplates []corev1.PersistentVolumeClaim                          `json:"volumeClaimTemplates"`
	ServiceName          string                                                  `json:"serviceName"`
	PodManagementPolicy  appsv1.PodManagementPolicyType                          `json:"podManagementPolicy"`
	ClaimRetentionPolicy *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy"`
	Ordinals             *appsv1.StatefulSetOrdinals                             `json:"ordinals"`
}

// OneWay reports whether pods must never go back to the stable revision, which is what "onAbort: hold" asks.
func (c Config) OneWay() bool { return c.OnAbort == "hold" }

// SideBySide reports whether blue-green runs a second workload.
func (c Config) SideBySide() bool { return c.BlueGreen == "sideBySide" }

// ParseConfig reads a config block that may have the common keys and the given ones.
func ParseConfig(raw map[string]any, ownKeys ...string) (Config, error) {
	var config Config
	if len(raw) == 0 {
		return config, nil
	}
	known := append([]string{"onAbort", "allowOwned", "blueGreen"}, ownKeys...)
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		if !slices.Contains(known, key) {
			return config, fmt.Errorf("spec.resourcePlugin.config has the unknown key %.80q: did you mean %q? The keys are %s",
				key, nearest(key, known), strings.Join(known, ", "))
		}
	}
	data, err := json.Marshal(raw)
	if err != nil {
		return config, err
	}
	unknown, err := strictjson.UnmarshalStrict(data, &config)
	var mistyped *json.UnmarshalTypeError
	if errors.As(err, &mistyped) {
		return config, fmt.Errorf("spec.resourcePlugin.config key %q cannot be of type %s: give %s", mistyped.Field, mistyped.Value, describeType(mistyped.Type))
	}
	if err := errors.Join(append(unknown, err)...); err != nil {
		return config, fmt.Errorf("spec.resourcePlugin.config cannot be read: %w", err)
	}
	return config, errors.Join(oneOf("onAbort", config.OnAbort, "rollback", "hold"), oneOf("blueGreen", config.BlueGreen, "inPlace", "sideBySide"))
}

func describeType(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	}
	return "a whole number"
}

func oneOf(key, value, first, second string) error {
	if value == "" || value == first || value == second {
		return nil
	}
	return fmt.Errorf("spec.resourcePlugin.config.%s is %.80q: use %q or %q", key, value, first, second)
}

// nearest returns the candidate that is most like the word, ignoring case.
func nearest(word string, candidates []string) string {
	const longestCompared = 64
	letters := func(text string) []string {
		return strings.Split(strings.ToLower(text[:min(len(text), longestCompared)]), "")
	}
	likeness := func(candidate string) float64 { return difflib.NewMatcher(letters(word), letters(candidate)).Ratio() }
	return slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
}
