package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

func TestAnAdoptedStatefulSetPausesAtOnePod(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.WithClaims)
	manifest, warnings := ourcli.Adopt(h, "statefulset/db")
	ourcli.RequireAll(h, warnings, "has volume claims")
	assert.NotContains(t, warnings, "fights the hold", "the API server's default is no declared partition")
	assert.Empty(t, h.Kubectl("get", "rollouts", "-o", "name"))
	assert.EqualValues(t, 1, db.StatefulSet().Generation)
	again, _ := ourcli.Adopt(h, "sts", "db")
	assert.Equal(t, manifest, again)

	h.Apply(manifest)
	ourcli.Run(h, "status", "db")
	db.SetImage("v2")
	h.Rollout("db").WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v2", db.Versions())
	assert.Contains(t, ourcli.Fail(h, "adopt", "statefulset/db"), `already belongs to Rollout "db"`)
}

func TestAnAdoptedSinglePodWaitsForPromote(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	manifest, _ := ourcli.Adopt(h, "statefulsets.apps/db")
	h.Apply(manifest)
	ourcli.Run(h, "status", "db")
	db.SetImage("v2")
	h.Rollout("db").WaitPausedAt(0)
	assert.Equal(t, "v1", db.Versions())
	ourcli.Run(h, "promote", "db")
	db.WaitVersions("v2")
}

func TestAnAdoptedDaemonSetPausesAtOneNode(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 4)
	manifest, _ := ourcli.Adopt(h, "daemonset/agent")
	assert.Contains(t, manifest, "setWeight: 50 # 2 of 4 pods")
	h.Apply(manifest)
	ourcli.Run(h, "status", "agent")
	agent.SetImage("v2")
	h.Rollout("agent").WaitPausedAt(1)
	assert.Equal(t, map[string]int{"v1": 3, "v2": 1}, agent.Count())
}

func TestAdoptWarnsOfABudgetAndADeclaredStrategy(t *testing.T) {
	h := harness.New(t)
	file := ourcli.Save(h, "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec:\n  updateStrategy: {rollingUpdate: {partition: 0}}\n  "+
		strings.ReplaceAll(ourcli.TwoPods("db"), "\n", "\n  "))
	h.Kubectl("apply", "--server-side", "--filename", file)
	h.Workload("StatefulSet", "db").WaitVersions("v1 v1")
	h.Kubectl("create", "poddisruptionbudget", "all", "--selector=app=db", "--min-available=2")
	h.Kubectl("wait", "poddisruptionbudget/all", "--for=jsonpath={.status.expectedPods}=2")

	_, warnings := ourcli.Adopt(h, "statefulset/db")
	ourcli.RequireAll(h, warnings, "declares spec.updateStrategy.rollingUpdate.partition", "no readiness probe")
	assert.Equal(t, 1, strings.Count(warnings, "PodDisruptionBudget all allows no eviction"), warnings)
}

func TestAdoptNeedsOnlyTheRightToGetTheWorkload(t *testing.T) {
	h := harness.New(t)
	h.StatefulSet("db", 2)
	h.Kubectl("create", "role", "reader", "--verb=get", "--resource=statefulsets")
	h.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
	h.Eventually(func() error { _, err := h.TryKubectl("get", "statefulset/db", "--as=reader"); return err })
	manifest, warnings := ourcli.Adopt(h, "statefulset/db", "--as=reader")
	assert.Contains(t, manifest, "kind: Rollout")
	ourcli.RequireAll(h, warnings, "pods were not checked", "poddisruptionbudgets were not checked", "rollouts were not checked")
}

func TestAdoptNamesWhatIsWrongWithItsArgument(t *testing.T) {
	h := harness.New(t)
	for argument, want := range map[string]string{
		"db":             "give each workload as statefulset/NAME",
		"sts/a b":        "give each workload",
		"sts a sts/b":    "give each workload",
		"deployment/db":  `not a "deployment"`,
		"statefullset/a": `not a "statefullset"`,
		"statefulset/db": `"db" not found`,
	} {
		assert.Contains(t, ourcli.Fail(h, append([]string{"adopt"}, strings.Fields(argument)...)...), want)
	}
}
