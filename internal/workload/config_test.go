package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parseConfig(t *testing.T, text string) (Config, error) {
	t.Helper()
	var raw map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &raw))
	return ParseConfig(raw, "volumeClaimTemplates", "ordinals")
}

func TestParseConfig(t *testing.T) {
	config, err := parseConfig(t, `{onAbort: hold, allowOwned: true, blueGreen: sideBySide, ordinals: {start: 3},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]}`)
	require.NoError(t, err)
	assert.True(t, config.OneWay() && config.AllowOwned && config.SideBySide())
	assert.EqualValues(t, 3, config.Ordinals.Start)
	assert.Equal(t, "1Gi", config.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())

	for _, text := range []string{"", "{onAbort: null}", "{onAbort: rollback, blueGreen: inPlace}"} {
		config, err := parseConfig(t, text)
		require.NoError(t, err)
		assert.False(t, config.OneWay() || config.AllowOwned || config.SideBySide(), text)
	}
}

func TestParseConfigSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"{onAbrot: hold}":                         `unknown key "onAbrot": did you mean "onAbort"?`,
		"{bogus: 1}":                              `unknown key "bogus". The keys are`,
		"{ALLOWOWNED: true}":                      `did you mean "allowOwned"?`,
		"{volumeClaimTemplate: []}":               `did you mean "volumeClaimTemplates"?`,
		"{serviceName: db}":                       "The keys are onAbort, allowOwned, blueGreen, steadySeconds, disruptionBudgets, volumeClaimTemplates, ordinals",
		"{onAbort: Hold}":                         `onAbort is "Hold": use "rollback" or "hold"`,
		"{blueGreen: both}":                       `blueGreen is "both": use "inPlace" or "sideBySide"`,
		`{allowOwned: "true"}`:                    `"allowOwned" cannot be of type string: give true or false`,
		"{onAbort: false}":                        `"onAbort" cannot be of type bool: give a string`,
		"{steadySeconds: -1}":                     "steadySeconds is -1: give a number of seconds, or 0",
		"{steadySeconds: 1m}":                     `"steadySeconds" cannot be of type string: give a whole number`,
		"{ordinals: 3}":                           `"ordinals" cannot be of type number: give a map`,
		"{ordinals: {start: one}}":                `"ordinals.start" cannot be of type string: give a whole number`,
		"{volumeClaimTemplates: {}}":              "give a list",
		"{volumeClaimTemplates: [{metdata: {}}]}": `unknown field "volumeClaimTemplates[0].metdata"`,
	} {
		_, err := parseConfig(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseConfigKeepsItsMessageShort(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, raw := range []map[string]any{{long: true}, {"onAbort": long}} {
		_, err := ParseConfig(raw)
		require.Error(t, err)
		assert.Less(t, len(err.Error()), 300)
	}
}

func TestARefusedConfigCanStillUnblockAnAbort(t *testing.T) {
	assert.Equal(t, "ignore", fallbackConfig(map[string]any{"bogus": 1, "disruptionBudgets": "ignore"}, nil).DisruptionBudgets)
}

func TestARefusedConfigNeverMakesAnUpdateTwoWayByMistake(t *testing.T) {
	for _, c := range []struct {
		refused, lastValid string
		oneWay             bool
	}{
		{"{bogus: 1}", "", false},
		{"{bogus: 1}", "{onAbort: hold}", true},
		{"{bogus: 1, onAbort: hold}", "", true},
		{"{bogus: 1, onAbort: rollback}", "{onAbort: hold}", false},
		{"{onAbort: hlod}", "", true},
		{"{onAbort: [hold]}", "{allowOwned: true}", true},
		{"{onAbort: hlod}", "{onAbort: rollback}", false},
		{"{onAbrot: hold}", "", true},
		{"{on_abort: hold}", "", true},
	} {
		var refused, lastValid map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(c.refused), &refused))
		require.NoError(t, yaml.Unmarshal([]byte(c.lastValid), &lastValid))
		assert.Equal(t, c.oneWay, fallbackConfig(refused, lastValid).OneWay(), "%+v", c)
	}
}
