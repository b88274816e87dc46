package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// FileOf returns a file that holds the text until the test ends.
func FileOf(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Manifest is the workload as a user would keep it, on app:<version> and the test's own nodes. A StatefulSet has two
// replicas. The strategy is the YAML of spec.updateStrategy, or empty to declare none.
func (w *Workload) Manifest(version, strategy string) string {
	pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:" + version}}}
	w.h.OnOwnNodes(&pod)
	podJSON, err := json.Marshal(pod)
	require.NoError(w.h.T, err)
	text := fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template: {metadata: {labels: {app: %[2]s}}, spec: %[3]s}
`, w.Kind, w.Name, podJSON)
	if w.Kind == "StatefulSet" {
		text += "  replicas: 2\n"
	}
	if strategy != "" {
		text += "  updateStrategy: " + strategy
	}
	return text
}
