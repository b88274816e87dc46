package watch

import (
	"cmp"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// cacheLag is how far this process's caches are taken to trail the controller's, at most.
const cacheLag = time.Second

// catchingUp makes up for caches that cannot wake the controller. A call may come before they show the change
// that caused it, so each is followed by one more, and a wait is polled.
type catchingUp struct {
	resourceplugin.ResourcePlugin
	// followUps holds when one is due, by Rollout.
	followUps *utilcache.Expiring
}

// CatchingUp is for a plugin that reads from the caches of a process of its own.
func CatchingUp(plugin resourceplugin.ResourcePlugin) resourceplugin.ResourcePlugin {
	return catchingUp{plugin, utilcache.NewExpiring()}
}

func (p catchingUp) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	// Every reconcile begins with one call that has no goal.
	followUp := input.Goal == nil && p.needsFollowUp(rollout)
	result, err := p.ResourcePlugin.Run(rollout, input)
	return comingBack(result, followUp), err
}

func (p catchingUp) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	result, err := p.ResourcePlugin.Abort(rollout, input)
	return comingBack(result, false), err
}

// needsFollowUp is false for a call that is one itself.
func (p catchingUp) needsFollowUp(rollout *v1alpha1.Rollout) bool {
	if due, found := p.followUps.Get(rollout.UID); found && time.Now().After(due.(time.Time)) {
		p.followUps.Delete(rollout.UID)
		return false
	}
	p.followUps.Set(rollout.UID, time.Now().Add(cacheLag), time.Minute)
	return true
}

func comingBack(result resourceplugin.ResourceResult, followUp bool) resourceplugin.ResourceResult {
	if followUp || result.Phase == resourceplugin.PhaseRunning {
		result.RequeueAfter = min(cmp.Or(result.RequeueAfter, cacheLag), cacheLag)
	}
	return result
}
