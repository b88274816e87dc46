package manager

import (
	"context"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// leaderFactory is how we learn that this process has become the leader. Upstream's manager runs the election and has
// no callback. But the first thing that it does as leader is to start the informer factory that it was given, with a
// channel that closes when the lease is lost. A second election of our own could choose another replica.
type leaderFactory struct {
	dynamicinformer.DynamicSharedInformerFactory
	// rollouts is started with it.
	rollouts cache.SharedIndexInformer
	lead     func(context.Context)
}

func (f leaderFactory) Start(leaseLost <-chan struct{}) {
	f.DynamicSharedInformerFactory.Start(leaseLost)
	go f.rollouts.Run(leaseLost)
	// Each context derived directly from a channel's would need a goroutine of its own.
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(wait.ContextForChannel(leaseLost), cancel)
	go f.lead(ctx)
}
