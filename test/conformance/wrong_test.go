package conformance_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/testcluster"
)

// mistakeVariable makes the test program that of an author whose plugin has this mistake.
const mistakeVariable = "CONFORMANCE_MISTAKE"

// TestWrongPluginsAreCaught runs each rule alone in a process of its own, as an author would, and reads what that prints.
func TestWrongPluginsAreCaught(t *testing.T) {
	if name := os.Getenv(mistakeVariable); name != "" {
		runAsAuthor(t, mistakes[name])
		return
	}
	runWorkerController(t, testcluster.Start(t, testcluster.Options{}).Config)
	for _, name := range slices.Sorted(maps.Keys(mistakes)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			author := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^TestWrongPluginsAreCaught$/^"+ruleOf(name)+"$")
			author.Env = append(os.Environ(), mistakeVariable+"="+name)
			began := time.Now()
			output, err := author.CombinedOutput()
			t.Logf("after %s:\n%s", time.Since(began).Round(time.Second), output)
			require.Error(t, err)
			assert.Regexp(t, `the plugin broke the rule ".*`+mistakes[name].reason, string(output))
			assert.Regexp(t, `\ds waiting for .*\n.*\ds .*the pods were`, string(output), "progress")
			assert.Regexp(t, `--- FAIL: TestWrongPluginsAreCaught/\w+ \([1-5]?\d\.\d+s\)`, string(output), "within a minute")
		})
	}
}

func runAsAuthor(t *testing.T, mistake mistake) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	require.NoError(t, err)
	config.QPS = -1
	workload := statefulSet(config, "")
	if mistake.workload != nil {
		workload = mistake.workload(config)
	}
	if mistake.alter != nil {
		workload = altered(workload, mistake.alter)
	}
	conformance.Run(t, workload.Subject)
}

func TestEveryRuleHasAWrongPlugin(t *testing.T) {
	unproved := sets.New[string]()
	conformance.Run(t, func(t *testing.T) conformance.Subject {
		unproved.Insert(path.Base(t.Name()))
		t.Skip("only the rule's name is wanted")
		return conformance.Subject{}
	})
	require.NotEmpty(t, unproved)
	for name := range mistakes {
		unproved.Delete(ruleOf(name))
	}
	assert.Empty(t, unproved)
}
