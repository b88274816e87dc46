package restore

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

const settings podconfig.Object = "ConfigMap/settings"

// story has one pod and one ConfigMap, and follows the record after each thing that happens.
type story struct {
	facts
	use     usage
	record  record
	recheck time.Duration
}

func newStory(use usage) *story {
	s := &story{use: use, facts: facts{
		stable: "v1", template: "v1", allAvailable: true, now: time.Unix(1e9, 0),
		settings: workload.Restore{ConfigMaps: []string{"*"}}, contents: map[podconfig.Object]podconfig.Content{},
	}}
	s.contents[settings] = podconfig.Content{Version: "good", Written: s.now}
	return s.startPod("v1").after(time.Hour)
}

// after passes the record through its stored form, as a restart would.
func (s *story) after(passed time.Duration) *story {
	s.now = s.now.Add(passed)
	s.usages = map[string]map[podconfig.Object]usage{s.stable: {settings: s.use}, s.template: {settings: s.use}}
	next, recheck := s.follow(s.record)
	s.record, s.recheck = record{}, recheck
	if err := json.Unmarshal(next.encode(), &s.record); err != nil {
		panic(err)
	}
	return s
}

func (s *story) edit(version string) *story {
	s.contents[settings] = podconfig.Content{Version: version, Written: s.now}
	return s.after(0)
}

func (s *story) setTemplate(revision string) *story {
	s.template = revision
	return s.after(0)
}

func (s *story) startPod(revision string) *story {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(s.now)}}
	s.pods = append(s.pods, &workload.Pod{Pod: pod, Revision: revision, Ready: true, Available: true, Since: s.now})
	return s.after(0)
}

func (s *story) stableContent() string { return s.record.Revisions[s.stable][settings].Version }

func TestEditAtRestSettlesAfterTenMinutes(t *testing.T) {
	s := newStory(usage{}).edit("next")
	assert.Equal(t, 10*time.Minute+time.Second, s.recheck)
	assert.Equal(t, "good", s.after(10*time.Minute).stableContent())
	assert.Nil(t, s.record.DivertedAt)
	assert.Equal(t, "next", s.after(time.Second).stableContent())
}

func TestTheWaitStartsAgain(t *testing.T) {
	for name, happen := range map[string]func(*story){
		"another edit": func(s *story) { s.edit("another") },
		"a pod is unavailable": func(s *story) {
			s.allAvailable = false
			s.after(0).allAvailable = true
		},
		"a pod recovers unseen": func(s *story) { s.pods[0].Since = s.now },
	} {
		s := newStory(usage{}).edit("next").after(9 * time.Minute)
		happen(s)
		assert.Equal(t, "good", s.after(0).after(9*time.Minute).stableContent(), name)
		assert.NotEqual(t, "good", s.after(2*time.Minute).stableContent(), name)
	}
}

func TestWhatIsReadAtStartSettlesFromTheStartOfAPod(t *testing.T) {
	s := newStory(usage{readAtStart: true}).edit("next").after(time.Hour)
	assert.Equal(t, "good", s.startPod("v1").after(9*time.Minute).stableContent())
	assert.Equal(t, "next", s.after(2*time.Minute).stableContent())
}

func TestOnlyAnOptionalObjectsDeletionSettles(t *testing.T) {
	assert.Equal(t, "good", newStory(usage{required: true}).edit(podconfig.Absent).after(time.Hour).stableContent())
	assert.Equal(t, podconfig.Absent, newStory(usage{}).edit(podconfig.Absent).after(time.Hour).stableContent())
}

func TestEditOfAReleaseNeverSettlesAndDivertsUntilItIsReverted(t *testing.T) {
	s := newStory(usage{}).edit("bad").after(time.Second).setTemplate("v2")
	require.NotNil(t, s.record.DivertedAt)
	assert.Equal(t, "good", s.after(time.Hour).setTemplate("v1").after(time.Hour).after(time.Hour).stableContent())
	assert.NotNil(t, s.record.DivertedAt)
	assert.Nil(t, s.edit("good").record.DivertedAt)
}

func TestPromotionKeepsWhatTheNewPodsRanWith(t *testing.T) {
	s := newStory(usage{}).edit("second").setTemplate("v2").startPod("v2").after(time.Minute).edit("third")
	s.stable = "v2"
	assert.Equal(t, "second", s.after(0).stableContent())
	assert.Len(t, s.record.Revisions, 1)
}

func TestFirstCopyIsNotOfAnEditThatNoPodHasRunWith(t *testing.T) {
	s := newStory(usage{})
	s.record = record{}
	assert.Empty(t, s.edit("untried").stableContent())
	assert.Equal(t, "untried", s.after(10*time.Minute).stableContent())
}

func TestFirstCopyIsNeverOfAnAbortedEdit(t *testing.T) {
	s := newStory(usage{})
	s.record = record{}
	s.edit("bad").setTemplate("v2").after(time.Hour).pods = nil
	assert.Empty(t, s.startPod("v1").after(time.Hour).stableContent(), "the abort has replaced every stable pod")
	assert.Empty(t, s.setTemplate("v1").after(time.Hour).stableContent(), "the template has been reverted")
	assert.Empty(t, s.edit("good").startPod("v1").stableContent())
	assert.Equal(t, "good", s.after(10*time.Minute).stableContent())
}

func TestStoredRecordIsRead(t *testing.T) {
	const stored = `{"revisions":{"v1":{"ConfigMap/settings":{"version":"a","copy":"c","ofRelease":"d","edit":{"version":"b","seenAt":"2026-01-01T00:00:00Z",` +
		`"calmSince":"2026-01-01T00:00:01Z"}}}},"divertedAt":"2026-01-01T00:00:02Z","hasCopied":true}`
	var known record
	require.NoError(t, json.Unmarshal([]byte(stored), &known))
	assert.JSONEq(t, stored, string(known.encode()))
}
