package application_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
)

// webTemplate makes an AnalysisTemplate that calls the pod which it is run for.
func (f *fixture) webTemplate(name, args, target, condition string) {
	f.T.Helper()
	f.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: %s}
spec:
  args: [{name: pod-name}, {name: pod-address}, %s]
  metrics: [{name: web, successCondition: %q, provider: {web: {url: "http://{{args.pod-address}}:%d%s"}}}]`,
		name, args, condition, database.HTTPPort, target))
}

func TestACheckByAnalysisIsRunUntilItSucceeds(t *testing.T) {
	f := newSet(t, 2)
	f.webTemplate("lag", "{name: most}", "/status?pod={{args.pod-name}}", "result.lag < {{args.most}}")
	catchUp := f.db.Lag("db-1:v2")
	f.update(noSteps, `checks: [{name: analysed, analysis: {templateName: lag, args: [{name: most, value: "1000"}]}}]`)
	f.waitFor("db-1:v2", "GET /status?pod=db-1")
	f.rollout.WaitMessage("analysed", "db-1")
	f.staysStopped("db-1:v1")
	catchUp()
	f.waitUpdated()
	assert.NotEmpty(t, f.db.Events("db-0:v2", "GET /status?pod=db-0"), "the last pod was checked")
}

func TestAnActionCanBeAJob(t *testing.T) {
	f := newSet(t, 1)
	f.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: backup}
spec:
  args: [{name: pod-name}]
  metrics:
  - name: backup
    provider:
      job:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: backup, image: backup, command: [sh, -c, "sleep 2", "{{args.pod-name}}"]}]`)
	f.update(noSteps, `before: [{name: backup, analysis: {templateName: backup}}]`)
	stop := f.waitFor("db-0", database.Stopped)
	f.waitUpdated()

	var finished []string
	for _, change := range f.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Status.Phase == corev1.PodSucceeded && change.Seen.Before(stop.At) {
			finished = append(finished, pod.Spec.Containers[0].Command...)
		}
	}
	assert.Contains(t, finished, "db-0", "the commands that had finished when the pod was taken")
}

func TestRolesAndHandoverByAnalysis(t *testing.T) {
	f := newSet(t, 2)
	f.webTemplate("role", "", "/status", `result.role == "primary"`)
	f.webTemplate("handover", "{name: successor-name}, {name: successor-address}", "/status?to={{args.successor-name}},{{args.successor-address}}", "true")
	f.update(noSteps, `leader: {analysis: {templateName: role}}`, `handover: {analysis: {templateName: handover}}`)
	handover := f.waitFor("db-1:v1", "GET /status?to=")
	assert.Equal(t, "GET /status?to=db-0,"+f.Pod("db-0").Status.PodIP, handover.What)
	f.staysStopped("db-0:v1")
	f.db.SetLeaders("db-0")
	f.waitUpdated()
}
