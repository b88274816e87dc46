package traffic

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Unselected finds the groups that a stable or active Service cannot select, because one release has changed both a
// label of the template and the Service's selector. It returns a warning for each of them that has units.
func (r *Router) Unselected(rollout *api.Rollout, workload resourceplugin.WorkloadState) (groups []string, warnings []resourceplugin.Warning) {
	main, _ := rollout.Services()
	newest := workload.Group(workload.Revision).Template
	for _, name := range main {
		item, found, _ := r.Services.GetIndexer().GetByKey(cache.NewObjectName(rollout.Namespace, name).String())
		if !found || newest == nil {
			continue
		}
		selector := services.Original(item.(*corev1.Service)).Spec.Selector
		for _, group := range workload.Groups {
			if group.Template != nil && len(group.Units) > 0 && selectsOnlyNewest(selector, newest.Labels, group.Template.Labels) {
				groups = append(groups, group.Name)
				warnings = append(warnings, resourceplugin.Warning{Reason: "ServiceSelectorChanged", Lasting: true, Message: fmt.Sprintf(
					"Service %q selects on a label that the pods of revision %s lack, so it is empty unless the new revision has a ready pod: to go back, revert its selector too", name, group.Revision)})
			}
		}
	}
	return groups, warnings
}

// selectsOnlyNewest leaves out the labels that neither template has, which something sets on running pods.
func selectsOnlyNewest(selector, newest, other map[string]string) bool {
	for key, value := range selector {
		if newest[key] == value && other[key] != value {
			return true
		}
	}
	return false
}
