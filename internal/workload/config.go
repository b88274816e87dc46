package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"
)

// Config is spec.resourcePlugin.config of both built-in plugins. Each accepts only its own keys.
type Config struct {
	OnAbort           string `json:"onAbort"`
	AllowOwned        bool   `json:"allowOwned"`
	BlueGreen         string `json:"blueGreen"`
	DisruptionBudgets string `json:"disruptionBudgets"`

	SteadySeconds *int32 `json:"steadySeconds"`

	Restore   Restore `json:"restore"`
	Preflight *bool   `json:"preflight"`
	PrePull   bool    `json:"prePull"`

	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`

	CanaryNodeSelector map[string]string `json:"canaryNodeSelector"`
	GateAbortedPods    bool              `json:"gateAbortedPods"`

	VolumeClaimTemplates []corev1.PersistentVolumeClaim                          `json:"volumeClaimTemplates"`
	ServiceName          string                                                  `json:"serviceName"`
	PodManagementPolicy  appsv1.PodManagementPolicyType                          `json:"podManagementPolicy"`
	ClaimRetentionPolicy *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy"`
	Ordinals             *appsv1.StatefulSetOrdinals                             `json:"ordinals"`
}

// OneWay reports whether pods must never go back to the stable revision, which is what "onAbort: hold" asks.
func (c Config) OneWay() bool { return c.OnAbort == "hold" }

// IgnoresBudgets reports whether pods are deleted and never evicted, as Kubernetes' own controllers do.
func (c Config) IgnoresBudgets() bool { return c.DisruptionBudgets == "ignore" }

// ChecksReplacements reports whether the pre-flight check is on.
func (c Config) ChecksReplacements() bool { return ptr.Deref(c.Preflight, true) }

// SideBySide reports whether blue-green runs a second workload.
func (c Config) SideBySide() bool { return c.BlueGreen == "sideBySide" }

// steadyTime is the least time for which a new pod must stay ready after a crash. Zero turns that rule off.
func (c Config) steadyTime() time.Duration {
	return time.Duration(ptr.Deref(c.SteadySeconds, defaultSteadySeconds)) * time.Second
}

// MostUnavailable is maxUnavailable for a workload of this size. A percentage rounds down, and the least is 1.
func (c Config) MostUnavailable(total int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(c.MaxUnavailable, total, false)
	return max(limit, 1)
}

// checkMaxUnavailable looks at the raw value, since IntOrString's own errors do not name the key.
func checkMaxUnavailable(raw any) error {
	text, _ := json.Marshal(raw)
	if raw == nil || countOrPercentage.Match(text) {
		return nil
	}
	return fmt.Errorf(`spec.resourcePlugin.config.maxUnavailable is %.80s: give a number from 1 up without quotes, or a percentage from "1%%" to "100%%"`, text)
}

var countOrPercentage = regexp.MustCompile(`^([1-9]\d{0,8}|"([1-9]\d?|100)%")$`)

// ParseConfig reads a config block that may have the common keys and the given ones.
func ParseConfig(raw map[string]any, ownKeys ...string) (Config, error) {
	known := append([]string{"onAbort", "allowOwned", "blueGreen", "steadySeconds", "disruptionBudgets"}, ownKeys...)
	return parseKeys(raw, known)
}

// parseKeys reads a config block that may have only the known keys.
func parseKeys(raw map[string]any, known []string) (Config, error) {
	var config Config
	if len(raw) == 0 {
		return config, nil
	}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		if !slices.Contains(known, key) {
			return config, fmt.Errorf("spec.resourcePlugin.config has the unknown key %.80q%s The keys are %s", key, suggestion(key, known), strings.Join(known, ", "))
		}
	}
	data, err := json.Marshal(raw)
	if err := cmp.Or(err, checkMaxUnavailable(raw["maxUnavailable"]), checkRestore(raw["restore"])); err != nil {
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
	if config.steadyTime() < 0 {
		return config, fmt.Errorf("spec.resourcePlugin.config.steadySeconds is %d: give a number of seconds, or 0 to turn the wait off", *config.SteadySeconds)
	}
	return config, errors.Join(config.Restore.check(), oneOf("onAbort", config.OnAbort, "rollback", "hold"), oneOf("blueGreen", config.BlueGreen, "inPlace", "sideBySide"),
		oneOf("disruptionBudgets", config.DisruptionBudgets, "respect", "ignore"))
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

// suggestion ends the sentence about an unknown key, with the candidate that is most like it if any is.
func suggestion(word string, candidates []string) string {
	nearest := slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(likeness(word, a), likeness(word, b)) })
	if likeness(word, nearest) < 0.5 {
		return "."
	}
	return fmt.Sprintf(": did you mean %q?", nearest)
}

// likeness goes from 0 for words with nothing in common to 1 for those that differ only in case.
func likeness(a, b string) float64 {
	const longestCompared = 64
	letters := func(text string) []string {
		return strings.Split(strings.ToLower(text[:min(len(text), longestCompared)]), "")
	}
	return difflib.NewMatcher(letters(a), letters(b)).Ratio()
}

// Configure sets the call's Settings from a config that may have only the given keys, or says what is wrong with it.
func (c *Call) Configure(keys ...string) (err error) {
	if c.Settings, err = parseKeys(c.Config, keys); err != nil {
		c.Settings = fallbackConfig(c.Config, c.LastValidConfig)
		return InvalidError{err}
	}
	return nil
}

// fallbackConfig is what applies while the config is refused: the last valid one, but with an onAbort that can be
// read. One that cannot, or whose key is misspelt, must not lead to a downgrade. It keeps its last valid value, and
// is "hold" if it never had one.
func fallbackConfig(refused, lastValid map[string]any) Config {
	var config Config
	// The config was read without a fault when it was accepted.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(lastValid, &config)
	// These are the ways out of a blocked abort, so they count at once.
	if value, readable := refused["preflight"].(bool); readable {
		config.Preflight = &value
	}
	if value, _ := refused["disruptionBudgets"].(string); value == "respect" || value == "ignore" {
		config.DisruptionBudgets = value
	}
	looksLikeOnAbort := func(key string) bool { return likeness(key, "onAbort") > 0.7 }
	if value, _ := refused["onAbort"].(string); value == "hold" || value == "rollback" {
		config.OnAbort = value
	} else if slices.ContainsFunc(slices.Collect(maps.Keys(refused)), looksLikeOnAbort) {
		config.OnAbort = cmp.Or(config.OnAbort, "hold")
	}
	return config
}
