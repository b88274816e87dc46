package preflight

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/quota"
)

// dryRunTimeout keeps a webhook that hangs from using up the call's time.
const dryRunTimeout = 5 * time.Second

// refusalOf says why admission would refuse the replacement, or returns "".
func (c checks) refusalOf(old *workload.Pod, revision string, replacement candidate) string {
	refusal := c.dryRun(replacement)
	switch {
	case !isDenial(refusal):
		return ""
	case quota.IsExceeded(refusal):
		if quota.StaysExceededWithout(c.call, old, refusal) {
			return describe(refusal)
		}
		return ""
	}
	// We ask under another identity than the workload's controller. What refuses the running template too may be about that.
	running, known := c.candidateFor(old, old.Revision)
	if !known {
		return ""
	}
	var doubt string
	switch other := c.dryRun(running); {
	case other != nil && !isDenial(other):
		doubt = fmt.Sprintf("the dry run of the running template, to compare with, has failed (%s)", describe(other))
	case other != nil && refuser(other) == refuser(refusal):
		doubt = "a dry run does not admit the running template either"
	default:
		return describe(refusal)
	}
	c.call.Warn("PreflightInconclusive", fmt.Sprintf("%s, so pods are replaced although one on revision %s is refused: %s", doubt, revision, describe(refusal)))
	return ""
}

// dryRun takes a name that exists for a yes, since the name is looked at only after admission.
func (c checks) dryRun(pod candidate) error {
	ctx, cancel := context.WithTimeout(ratelimit.ForDryRun(c.call.Ctx), dryRunTimeout)
	defer cancel()
	return workload.PostPod(ctx, c.call.Kube.CoreV1().RESTClient().Post().Param("dryRun", metav1.DryRunAll).MaxRetries(0), pod.Pod, pod.newerFields)
}

// isDenial also goes by the API server's wording, since a webhook chooses its own status code.
func isDenial(err error) bool {
	return err != nil && (workload.IsRefusal(err) || strings.Contains(err.Error(), "denied the request"))
}

// aboutThePod is how most refusals begin.
var aboutThePod = regexp.MustCompile(`^(pods|Pod) ("[^"]*" )?is (forbidden|invalid): `)

func describe(refusal error) string {
	return fmt.Sprintf("%.500s", strings.TrimRight(aboutThePod.ReplaceAllString(refusal.Error(), ""), ". \n"))
}

// refuser is the part of a refusal that names the webhook, policy or field, without what it has to say.
func refuser(refusal error) string {
	name, _, _ := strings.Cut(describe(refusal), ": ")
	return name
}
