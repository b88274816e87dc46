// Package rolloutplugin reconciles the RolloutPlugin kind: each owns one Rollout and mirrors its status.
package rolloutplugin

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	controllerutil "github.com/argoproj/argo-rollouts/utils/controller"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

const workers = 4

// Options is what Run needs from the controller.
type Options struct {
	Dynamic dynamic.Interface
	// Namespace is empty for all of them.
	Namespace, InstanceID string
	// Rollouts is already started. It holds plugin Rollouts raw, and ordinary ones typed.
	Rollouts cache.SharedIndexInformer
}

// Run reconciles RolloutPlugins until ctx ends. While their CRD or the right to list them is missing, it waits.
func Run(ctx context.Context, opts Options) {
	delay := wait.Backoff{Duration: time.Second, Factor: 2, Steps: math.MaxInt32, Cap: time.Minute}.DelayFunc()
	announced := false
	_ = delay.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		_, err := opts.Dynamic.Resource(pluginapi.RolloutPluginGVR).Namespace(opts.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil {
			announced = false
			err = serve(ctx, opts)
		}
		if !announced && ctx.Err() == nil {
			announced = true
			log.WithError(err).Info("RolloutPlugins are not reconciled until their CRD and RBAC are installed")
		}
		return false, nil
	})
}

// serve reconciles until ctx ends or the kind can no longer be read, and returns which.
func serve(ctx context.Context, opts Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](20*time.Millisecond, time.Minute))
	defer func() {
		stop(nil)
		queue.ShutDown()
		running.Wait()
	}()

	instance := controllerutil.InstanceIDRequirement(opts.InstanceID)
	owners := dynamicinformer.NewFilteredDynamicInformer(opts.Dynamic, pluginapi.RolloutPluginGVR, opts.Namespace, 0, nil,
		func(list *metav1.ListOptions) { list.LabelSelector = instance.String() }).Informer()
	if err := owners.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			stop(err)
			return
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}); err != nil {
		return err
	}

	// A RolloutPlugin and its Rollout have the same key.
	enqueue := func(object any) {
		if key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	for _, informer := range []cache.SharedIndexInformer{owners, opts.Rollouts} {
		handle, err := informer.AddEventHandlerWithResyncPeriod(cache.ResourceEventHandlerFuncs{
			AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }, DeleteFunc: enqueue,
		}, 0)
		if err != nil {
			return err
		}
		defer func() { _ = informer.RemoveEventHandler(handle) }()
	}
	running.Go(func() { owners.RunWithContext(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), owners.HasSynced, opts.Rollouts.HasSynced) {
		return context.Cause(ctx)
	}

	log.Info("Reconciling RolloutPlugins")
	r := &reconciler{client: opts.Dynamic, owners: owners.GetStore(), rollouts: opts.Rollouts.GetStore()}
	for range workers {
		running.Go(func() { r.work(ctx, queue) })
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (r *reconciler) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) {
	for {
		key, closed := queue.Get()
		if closed {
			return
		}
		if err := r.reconcile(ctx, key); err == nil {
			queue.Forget(key)
		} else {
			queue.AddRateLimited(key)
			if ctx.Err() == nil && !isRace(err) {
				log.WithField("rolloutplugin", key).WithError(err).Warn("Reconciling failed and will be retried")
			}
		}
		queue.Done(key)
	}
}

func isRace(err error) bool {
	return errors.Is(err, errStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
