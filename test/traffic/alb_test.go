package traffic

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// loadBalancerAPI stands in for Elastic Load Balancing. It has one balancer, with a target group for the Service
// "canary", and knows only what the test tells it.
type loadBalancerAPI struct {
	namespace    string
	canaryWeight atomic.Int32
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
	}[action]
	if !known {
		http.Error(w, "unknown action", http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
}

func TestALBWeightsAreVerified(t *testing.T) {
	h := harness.New(t)
	api := &loadBalancerAPI{namespace: h.Namespace}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	h.OwnController(cluster.ControllerOptions{Args: []string{"--aws-verify-target-group"}, Env: []string{
		noAWSMetadata, retryVerification, "AWS_REGION=test", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		// The proxy keeps a request on loopback even if the endpoint were ignored.
		"AWS_ENDPOINT_URL=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=", "no_proxy=",
	}})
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
