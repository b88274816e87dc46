// Package manager runs upstream's controllers and our reconciler in one process, on one lease.
package manager

import (
	"context"
	"errors"
	"time"

	"github.com/argoproj/argo-rollouts/controller"
	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/utils/version"
	log "github.com/sirupsen/logrus"
	"k8s.io/client-go/rest"
)

// Options is the controller's configuration.
type Options struct {
	Cluster *rest.Config
	// Namespace is empty for all of them.
	Namespace    string
	InstanceID   string
	Resync       time.Duration
	Election     *controller.LeaderElectionOptions
	AnalysisOnly bool

	BindAddress             string
	MetricsPort, HealthPort int
	ProfileAddress          string

	Workers                  struct{ Rollouts, Experiments, Analyses, Services, Ingresses, PodMetadata int }
	PodMetadataRetries       int
	SelfServiceNotifications bool

	IngressVersion           string
	ALBClasses, NGINXClasses []string

	SettleDelay, PluginTimeout time.Duration
}

// errLeaseLost makes the process exit with a failure, as its supervisor expects of one that must be restarted.
var errLeaseLost = errors.New("the leader's lease was lost")

// Run works until the context ends or the lease is lost.
func Run(ctx context.Context, options Options) error {
	log.WithFields(log.Fields{"version": version.GetVersion(), "namespace": options.Namespace, "instanceID": options.InstanceID}).
		Info("Starting Argo Rollouts with resource plugins")
	clients, err := newClients(options)
	if err != nil {
		return err
	}
	warnOfUntestedVersion(clients.kube.Discovery())
	caches, err := newCaches(options, clients)
	if err != nil {
		return err
	}

	var upstream *controller.Manager
	var ownMetrics *metrics.MetricsServer
	metricsPort, healthPort := upstreamPorts(options)
	namespaced := options.Namespace != ""
	if options.AnalysisOnly {
		ownMetrics = metrics.NewMetricsServer(caches.analysisMetrics(clients))
		upstream = controller.NewAnalysisManager(options.Namespace, clients.kube, clients.argo,
			caches.jobs.Batch().V1().Jobs(), caches.jobs.Core().V1().Pods(), caches.runs, caches.templates, caches.clusterTemplates,
			options.Resync, metricsPort, healthPort, clients.requests,
			caches.argo, caches.clusterArgo, namespaced, caches.kube, caches.jobs)
	} else {
		ours, err := newPluginController(ctx, options, clients, caches)
		if err != nil {
			return err
		}
		defer ours.plugins.Close()
		ownMetrics = ours.Metrics
		upstream = controller.NewManager(options.Namespace, clients.kube, clients.argo, clients.dynamic, clients.smi, clients.kube.Discovery(),
			caches.replicaSets.Apps().V1().ReplicaSets(), caches.kube.Core().V1().Services(), ours.Ingresses,
			caches.jobs.Batch().V1().Jobs(), caches.jobs.Core().V1().Pods(),
			ours.handover, ours.Experiments, caches.runs, caches.templates, caches.clusterTemplates,
			clients.istio, ours.Istio.VirtualServiceInformer, ours.Istio.DestinationRuleInformer,
			caches.notificationConfig, caches.notificationSecret,
			options.Resync, options.InstanceID, metricsPort, healthPort, clients.requests, options.NGINXClasses, options.ALBClasses,
			leaderFactory{caches.argo, caches.rollouts, ours.lead}, caches.clusterArgo, caches.istio, namespaced, caches.kube, caches.replicaSets, caches.jobs,
			options.Workers.PodMetadata, options.PodMetadataRetries, options.SelfServiceNotifications)
	}

	stopServing, err := serve(options, ownMetrics)
	if err != nil {
		return err
	}
	defer stopServing()
	workers := options.Workers
	if err := upstream.Run(ctx, workers.Rollouts, workers.Services, workers.Ingresses, workers.Experiments, workers.Analyses, options.Election); err != nil || ctx.Err() != nil {
		return err
	}
	return errLeaseLost
}
