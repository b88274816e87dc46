package traffic

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// loadBalancerAPI stands in for Elastic Load Balancing. It has one balancer, with a target group for the Service
// "canary", and knows only what the test tells it.
type loadBalancerAPI struct {
	namespace    string
	canaryWeight atomic.Int32
	// targets is the XML of the addresses that every target group has, and isDown makes asking for them fail.
	targets atomic.Value
	isDown  atomic.Bool
}

const balancerHost = "balancer.invalid"

func (api *loadBalancerAPI) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	const group = "<TargetGroupArn>arn:targetgroup/canary/1</TargetGroupArn>"
	list := func(name, member string) string { return fmt.Sprintf("<%s><member>%s</member></%[1]s>", name, member) }
	action := request.FormValue("Action")
	result, known := map[string]string{
		"DescribeLoadBalancers": list("LoadBalancers", "<DNSName>"+balancerHost+"</DNSName><LoadBalancerName>web</LoadBalancerName><LoadBalancerArn>arn:loadbalancer/app/web/1</LoadBalancerArn>"),
		"DescribeTargetGroups":  list("TargetGroups", group+"<TargetGroupName>canary</TargetGroupName>"),
		"DescribeTags": list("TagDescriptions", "<ResourceArn>arn:targetgroup/canary/1</ResourceArn>"+
			list("Tags", "<Key>ingress.k8s.aws/resource</Key><Value>"+api.namespace+"/balancer-canary:80</Value>")),
		"DescribeListeners": list("Listeners", "<ListenerArn>arn:listener</ListenerArn>"),
		"DescribeRules": list("Rules", list("Actions", "<ForwardConfig>"+
			list("TargetGroups", fmt.Sprintf("%s<Weight>%d</Weight>", group, api.canaryWeight.Load()))+"</ForwardConfig>")),
		"DescribeTargetHealth": fmt.Sprintf("<TargetHealthDescriptions>%s</TargetHealthDescriptions>", api.targets.Load()),
	}[action]
	if !known || api.isDown.Load() {
		http.Error(w, "unknown action", http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
}

// register makes these pods' port 8080 the only targets.
func (api *loadBalancerAPI) register(pods ...corev1.Pod) {
	var members strings.Builder
	for _, pod := range pods {
		fmt.Fprintf(&members, "<member><Target><Id>%s</Id><Port>8080</Port></Target></member>", pod.Status.PodIP)
	}
	api.targets.Store(members.String())
}

// verifyingController gives the test a controller that verifies target groups against the API that it returns.
func verifyingController(h *harness.H) *loadBalancerAPI {
	api := &loadBalancerAPI{namespace: h.Namespace}
	api.register()
	server := httptest.NewServer(api)
	h.T.Cleanup(server.Close)
	h.OwnController(cluster.ControllerOptions{Args: []string{"--aws-verify-target-group"}, Env: []string{
		noAWSMetadata, retryVerification, "AWS_REGION=test", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		// The proxy keeps a request on loopback even if the endpoint were ignored.
		"AWS_ENDPOINT_URL=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=", "no_proxy=",
	}})
	return api
}

func TestALBWeightsAreVerified(t *testing.T) {
	h := harness.New(t)
	api := verifyingController(h)
	r := route(h, 2, thirtyThenPause, alb)
	h.Patch(ingresses, "balancer", "status: {loadBalancer: {ingress: [{hostname: "+balancerHost+"}]}}", "status")

	r.db.SetImage("v2")
	r.rollout.WaitMessage("waiting for the router to confirm weight 30")
	api.canaryWeight.Store(30)
	status := r.rollout.WaitPausedAt(1).Status
	assert.Equal(t, "web", status.ALB.LoadBalancer.Name)
	assert.Equal(t, "canary", status.ALB.CanaryTargetGroup.Name)

	r.rollout.Promote()
	r.waitSplit("v2=100")
	r.db.StaysVersions("v1 v2", 2*time.Second)
	api.canaryWeight.Store(100)
	r.rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", r.db.Versions())
}

// bindTargetGroup puts a Service behind a target group of pod addresses. Its port has another name than the pods' has.
func bindTargetGroup(h *harness.H, service string) {
	h.Patch(resource("", "v1", "services"), service, "spec: {ports: [{name: http, port: 80, targetPort: web}]}")
	h.Apply(`{apiVersion: elbv2.k8s.aws/v1beta1, kind: TargetGroupBinding, metadata: {name: bound},
		spec: {targetGroupARN: "arn:targetgroup/bound/1", targetType: ip, serviceRef: {name: ` + service + `, port: 80}}}`)
}

const v2WithPort = `spec: {template: {spec: {containers: [{name: app, image: "app:v2", ports: [{name: web, containerPort: 8080}]}]}}}`

func TestALBKeepsTheLastStablePodUntilTheNewOnesAreTargets(t *testing.T) {
	h := harness.New(t)
	api := verifyingController(h)
	r := route(h, 2, "steps: [{setWeight: 100}]", alb)
	h.Patch(ingresses, "balancer", "status: {loadBalancer: {ingress: [{hostname: "+balancerHost+"}]}}", "status")
	r.db.Patch(v2WithPort)
	r.waitSplit("v2=100")
	bindTargetGroup(h, "canary")
	api.canaryWeight.Store(100)

	r.rollout.WaitMessage(`TargetGroupBinding "bound", which has 0 of the 1 pods`)
	r.db.StaysVersions("v1 v2", 2*time.Second)
	api.register(*h.Pod("db-1"))
	r.rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", r.db.Versions())
}

func TestBlueGreenKeepsTheOldSideUntilTheNewPodsAreTargets(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"registered", "aborted"} {
		t.Run(ending, func(t *testing.T) {
			h := harness.New(t)
			api := verifyingController(h)
			db := database(h, 2, "active")
			bindTargetGroup(h, "active")
			api.register(db.Pods()...)
			rollout := db.Rollout("blueGreen: {activeService: active, scaleDownDelaySeconds: 0}")

			db.Patch(v2WithPort)
			rollout.WaitMessage(`TargetGroupBinding "bound", which has 0 of the 1 pods of Service "active"`)
			api.isDown.Store(true)
			rollout.WaitEvent("TargetGroupVerifyError", `Service "active"`)
			db.StaysVersions("v1 v2", time.Second)

			if ending == "aborted" {
				rollout.Abort()
				db.WaitVersions("v1 v1")
				return
			}
			api.register(*h.Pod("db-1"))
			api.isDown.Store(false)
			db.WaitVersions("v2 v2")
			rollout.WaitEvent("TargetGroupVerified")
		})
	}
}
