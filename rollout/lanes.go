package rollout

// This file chooses each Rollout's lane, and gets an abort into its lane without delay.

import (
	log "github.com/sirupsen/logrus"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

func (c *Controller) laneOf(key cache.ObjectName) lane {
	rollout := c.cached(key)
	if rollout == nil {
		return lane{}
	}
	name := rollout.PluginName()
	if !c.config.HasPlugin(name) {
		name = ""
	}
	return lane{plugin: api.CanonicalPluginName(name), aborting: isRollingBack(rollout)}
}

// isRollingBack is true from the request to abort until the traffic and every unit are back. status.abort stays
// set after that, and a Rollout that has been left so must not be in the way of a new abort.
func isRollingBack(rollout *rawrollout.Rollout) bool {
	status := rollout.Outline().Status
	justRequested := status.AbortedAt == ""
	newSideInUse := status.UpdatedReplicas > 0 || status.Canary.Weights.Canary.Weight > 0
	return status.Abort && (justRequested || newSideInUse || status.AvailableReplicas < status.ResourcePlugin.DesiredReplicas)
}

// watchAborts takes aborts straight from the informer. Other work reaches Enqueue through upstream's queue, where
// it waits its turn among all Rollouts, ordinary ones included. The informer first repeats what it already holds.
func (c *Controller) watchAborts() {
	notice := func(item any) {
		if rollout, ok := item.(*rawrollout.Rollout); ok && isRollingBack(rollout) {
			c.enqueue(cache.MetaObjectToName(rollout))
		}
	}
	if _, err := c.config.Rollouts.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: notice, UpdateFunc: func(_, item any) { notice(item) }}); err != nil {
		log.WithError(err).Warn("Aborts will wait in the queue of all Rollouts")
	}
}
