package workload

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestMistakesInRestoreAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{secrets: ["*"]}`:           "rotated credentials",
		`{configMaps: ["app-*"]}`:    `"app-*"`,
		`{configMaps: "*"}`:          "give a list",
		`{configmaps: ["*"]}`:        "configmaps",
		`{settle: 600}`:              "restore.settle is 600",
		`{settle: 10 minutes}`:       "restore.settle",
		`{settle: 0s}`:               "restore.settle",
		`true`:                       "give a map",
		`{configMaps: [a, "", "b"]}`: `has ""`,
	} {
		var raw map[string]any
		require.NoError(t, yaml.Unmarshal([]byte("restore: "+text), &raw))
		_, err := ParseConfig(raw, "restore")
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRestoreStaysInForceWhileTheConfigIsRefused(t *testing.T) {
	lastValid := map[string]any{"restore": map[string]any{"configMaps": []any{"*"}, "settle": "1m"}}
	config := fallbackConfig(map[string]any{"typo": true, "preflight": false}, lastValid)
	assert.True(t, config.Restore.Covers("ConfigMap/settings"))
	assert.False(t, config.Restore.Covers("Secret/settings"))
	assert.Equal(t, "1m0s", config.Restore.SettleTime().String())
	assert.False(t, config.ChecksReplacements())
}
