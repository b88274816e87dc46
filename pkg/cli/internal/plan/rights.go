package plan

import (
	"context"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// uncheckedForWantOfRights warns of what the pre-flight check cannot ask as this user, since it takes that for a yes.
func uncheckedForWantOfRights(ctx context.Context, client *live.Client, namespace string) []string {
	var lacking []string
	for _, right := range []string{"get configmaps", "get secrets", "create pods"} {
		verb, resource, _ := strings.Cut(right, " ")
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Resource: resource}
		review, err := client.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			lacking = append(lacking, right)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return []string{"the pre-flight check may find more than is shown here, because you may not " + strings.Join(lacking, " or ")}
}
