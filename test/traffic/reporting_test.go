package traffic

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const notificationConfig = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argo-rollouts-notification-configmap}
data:
  service.webhook.inbox: "url: %[3]s"
  template.paused: &template |
    webhook:
      inbox:
        method: POST
        body: "{{.rollout.metadata.name}} {{.rollout.status.phase}} {{(index .rollout.spec.template.spec.containers 0).image}} x{{.rollout.spec.replicas}}"
  template.aborted: *template
  template.custom: |
    webhook: {inbox: {method: POST, body: "custom {{.rollout.metadata.name}}"}}
  trigger.on-rollout-paused: "[{send: [paused]}]"
  trigger.on-rollout-aborted: "[{send: [aborted]}]"
  trigger.on-custom: "[{when: rollout.status.abort == true, send: [custom]}]"
`

// inbox keeps the bodies that are posted to it.
type inbox struct {
	mutex  sync.Mutex
	bodies []string
}

var webhook inbox

func (i *inbox) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // A body cut short fails the comparison.
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.bodies = append(i.bodies, string(body))
}

func (i *inbox) holds(body string) error {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if !slices.Contains(i.bodies, body) {
		return fmt.Errorf("the webhook got %q, but not %q", i.bodies, body)
	}
	return nil
}

func TestNotificationsReachAWebhook(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet(h.Namespace, 2, harness.Parallel)
	rollout := db.Rollout(`canary: {` + halfThenPause + `}`)
	for _, trigger := range []string{"on-rollout-paused", "on-rollout-aborted", "on-custom"} {
		rollout.Patch(fmt.Sprintf(`metadata: {annotations: {notifications.argoproj.io/subscribe.%s.inbox: ""}}`, trigger))
	}
	db.SetImage("v2")
	h.Eventually(func() error { return webhook.holds(db.Name + " Paused app:v2 x2") })
	rollout.Abort()
	h.Eventually(func() error {
		return errors.Join(webhook.holds(db.Name+" Degraded app:v2 x2"), webhook.holds("custom "+db.Name))
	})
	db.WaitVersions("v1 v1")
}

func TestMetricsCountTheWorkloadsPods(t *testing.T) {
	h := harness.New(t)
	db := database(h, 3)
	rollout := db.Rollout(`canary: {steps: [{setWeight: 34}, {pause: {}}]}`)
	waitGauges := func(phase string, want map[string]int) {
		t.Helper()
		h.Eventually(func() error {
			got := map[string]int{}
			var gotPhase string
			for _, sample := range h.Metrics() {
				name, isGauge := strings.CutPrefix(string(sample.Metric[model.MetricNameLabel]), "rollout_info")
				switch {
				case !isGauge || string(sample.Metric["namespace"]) != h.Namespace:
				case name == "":
					gotPhase = string(sample.Metric["phase"])
				default:
					got[strings.TrimPrefix(name, "_replicas_")] = int(sample.Value)
				}
			}
			return harness.Equal("gauges", fmt.Sprint(gotPhase, got), fmt.Sprint(phase, want))
		})
	}
	waitGauges("Completed", map[string]int{"desired": 3, "available": 3, "unavailable": 0, "updated": 3})
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.SetPodState("db-0", "unready")
	waitGauges("Paused", map[string]int{"desired": 3, "available": 2, "unavailable": 1, "updated": 1})

	samples := h.Metrics()
	for _, want := range []model.LabelSet{
		{model.MetricNameLabel: "rollout_reconcile_count", "namespace": model.LabelValue(h.Namespace)},
		{model.MetricNameLabel: "rollout_events_total", "namespace": model.LabelValue(h.Namespace), "reason": "RolloutPaused"},
		{model.MetricNameLabel: "rollout_resource_plugin_call_duration_seconds_count", "plugin": "statefulset", "method": "Run"},
	} {
		assert.True(t, slices.ContainsFunc(samples, func(sample *model.Sample) bool {
			labels := model.LabelSet(sample.Metric)
			return sample.Value > 0 && labels.Merge(want).Equal(labels)
		}), "no sample of %s", want)
	}
}
