package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
)

const (
	// everyConfigMap, in restore.configMaps, stands for all that the template refers to.
	everyConfigMap = "*"
	defaultSettle  = 10 * time.Minute
)

// Restore is config.restore.
type Restore struct {
	ConfigMaps []string         `json:"configMaps"`
	Secrets    []string         `json:"secrets"`
	Settle     *metav1.Duration `json:"settle"`
}

// Covers reports whether the object goes back with an abort.
func (r Restore) Covers(object podconfig.Object) bool {
	if object.Kind() == podconfig.Secret {
		return slices.Contains(r.Secrets, object.Name())
	}
	return slices.Contains(r.ConfigMaps, everyConfigMap) || slices.Contains(r.ConfigMaps, object.Name())
}

// SettleTime is how long an edit at rest must stand before it counts as stable.
func (r Restore) SettleTime() time.Duration {
	return ptr.Deref(r.Settle, metav1.Duration{Duration: defaultSettle}).Duration
}

func (r Restore) check() error {
	if slices.Contains(r.Secrets, everyConfigMap) {
		return errors.New(`spec.resourcePlugin.config.restore.secrets has "*", but rotated credentials must not go back: name each Secret that holds configuration`)
	}
	for _, name := range slices.Concat(r.ConfigMaps, r.Secrets) {
		if name != everyConfigMap && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf(`spec.resourcePlugin.config.restore has %.80q, which no ConfigMap or Secret can be called: give whole names, or "*" alone for all ConfigMaps`, name)
		}
	}
	return nil
}

// checkRestore looks at the raw value of restore.settle, since Duration's own errors do not name the key.
func checkRestore(raw any) error {
	block, _ := raw.(map[string]any)
	if block["settle"] == nil {
		return nil
	}
	text, _ := block["settle"].(string)
	if settle, err := time.ParseDuration(text); err == nil && settle > 0 {
		return nil
	}
	written, _ := json.Marshal(block["settle"])
	return fmt.Errorf("spec.resourcePlugin.config.restore.settle is %.80s: give a time above zero with its unit, such as 90s or 10m", written)
}
