package traffic

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func readyPod(name, revision string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"app": "db", "name": name, "rev": revision}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func TestAGroupIsComparedWithThePods(t *testing.T) {
	first, second, canary := readyPod("db-0", "old"), readyPod("db-1", "old"), readyPod("db-2", "new")
	unready, leaving, replaced := first, first, readyPod("db-1", "new")
	unready.Status, leaving.DeletionTimestamp = corev1.PodStatus{}, new(metav1.Now())
	right, all := labels.Set{"rev": "old"}, []corev1.Pod{first, second, canary}

	for name, c := range map[string]struct {
		labels, newLabels labels.Set
		unnamed           bool
		pods              []corev1.Pod
		want              mismatch
	}{
		"right":                        {labels: right, pods: all},
		"a claimed pod has gone":       {labels: right, pods: []corev1.Pod{second, canary}},
		"a claimed pod is not ready":   {labels: right, pods: []corev1.Pod{unready, second}},
		"a pod has come back since":    {labels: right, pods: []corev1.Pod{first, second, readyPod("db-2", "old")}},
		"the other group is too wide":  {labels: right, newLabels: labels.Set{"app": "db"}, pods: all},
		"units that are not pods":      {labels: right, unnamed: true, pods: all},
		"units of two pods":            {labels: right, unnamed: true, pods: []corev1.Pod{first, second, readyPod("db-0-1", "old"), readyPod("db-1-1", "old")}},
		"no pod has the labels":        {labels: labels.Set{"rev": "typo"}, pods: all, want: mismatch{text: "do not select its ready pod db-0"}},
		"one pod has the labels":       {labels: labels.Set{"name": "db-0"}, pods: all, want: mismatch{text: "do not select its ready pod db-1", partial: true}},
		"every pod has the labels":     {labels: labels.Set{"app": "db"}, pods: all, want: mismatch{text: "select pod db-2, and so do those of revision new"}},
		"no labels":                    {pods: all, want: mismatch{text: "select pod db-2"}},
		"a claimed pod was replaced":   {labels: right, pods: []corev1.Pod{first, replaced}, want: mismatch{text: "pod db-1", mayBeStale: true, partial: true}},
		"no claimed pod takes traffic": {labels: right, pods: []corev1.Pod{leaving, canary}, want: mismatch{text: "select 0 ready pods", mayBeStale: true}},
		"unnamed, and none selected":   {labels: labels.Set{"rev": "typo"}, unnamed: true, want: mismatch{text: "select 0 ready pods, where it has 2"}},
		"unnamed, and one not ready":   {labels: right, unnamed: true, pods: []corev1.Pod{unready, second}, want: mismatch{text: "select 1 ready", mayBeStale: true, partial: true}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.newLabels == nil {
				c.newLabels = labels.Set{"rev": "new"}
			}
			workload := resourceplugin.WorkloadState{UnitsArePods: !c.unnamed, Groups: []resourceplugin.Group{
				{Revision: "old", Labels: c.labels, Units: []string{"db-0", "db-1"}, Ready: 2},
				{Revision: "new", Labels: c.newLabels, Units: []string{"db-2"}, Ready: 1},
			}}
			got := compare(workload, workload.Groups[0], c.pods)
			if c.want.text != "" {
				assert.Contains(t, got.text, c.want.text)
				got.text = c.want.text
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestOnlyALastingMismatchThatNoCacheExplainsIsBlamed(t *testing.T) {
	began := time.Now()
	router := &Router{labelChecks: map[string]labelCheck{
		"wrong": {mismatch: mismatch{text: "a"}, since: began},
		"stale": {mismatch: mismatch{text: "b", mayBeStale: true}, since: began},
	}}
	expect := func(service string, after time.Duration, words string, eventCount int) {
		t.Helper()
		events, refusal := router.blame(pass.Snapshot{Now: began.Add(after), Claim: &api.Claim{Plugin: "acme/db"}}, service)
		assert.ErrorContains(t, refusal, words)
		assert.Len(t, events, eventCount)
	}
	expect("stale", time.Hour, "waiting for the plugin's report", 0)
	expect("wrong", blameAfter-time.Second, "waiting for the plugin's report", 0)
	expect("wrong", blameAfter, "plugin acme/db reports wrong Group.Labels", 1)
	expect("wrong", time.Hour, "plugin acme/db reports wrong Group.Labels", 0)
}
