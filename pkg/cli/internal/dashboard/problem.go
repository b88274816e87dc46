package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
)

// missingRight matches the API server's wording, which is also all that is left of an error that upstream has wrapped.
var missingRight = regexp.MustCompile(`User "(.*?)" cannot (\w+) resource "(.*?)" in API group ".*?"(?: in the namespace "(.*?)")?`)

// explain puts an error in plain words.
func explain(err error) *view.Problem {
	if problem, ok := errors.AsType[*view.Problem](err); ok {
		return problem
	}
	if right := missingRight.FindStringSubmatch(err.Error()); right != nil {
		user, verb, resource, scope := right[1], right[2], right[3], "across the cluster"
		if right[4] != "" {
			scope = "in namespace " + right[4]
		}
		return &view.Problem{Kind: view.Forbidden,
			Message: fmt.Sprintf("You are signed in as %s, who may not %s %s %s. Ask an administrator of the cluster for that right.", user, verb, resource, scope)}
	}
	_, isNetworkError := errors.AsType[net.Error](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return &view.Problem{Kind: view.Forbidden, Message: "The cluster does not accept the credentials of your kubeconfig. Sign in again, and restart the dashboard."}
	case apierrors.IsNotFound(err):
		return &view.Problem{Kind: view.Missing, Message: view.Sentence(err.Error())}
	case isNetworkError, errors.Is(err, context.DeadlineExceeded), apierrors.IsServiceUnavailable(err), apierrors.IsTimeout(err):
		return &view.Problem{Kind: view.Unreachable, Message: view.Sentence("the cluster does not answer: " + rootCause(err).Error())}
	}
	return &view.Problem{Kind: view.Refused, Message: view.Sentence(err.Error())}
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
