package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/controller"
	"github.com/argoproj/argo-rollouts/rollout"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	log "github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/cmd/rollouts-controller/internal/manager"
)

// settings holds the flags: the manager's options, and what the rest of them are worked out from.
type settings struct {
	manager.Options

	kubeconfig    *clientcmd.ClientConfigLoadingRules
	overrides     clientcmd.ConfigOverrides
	qps           float32
	burst         int
	namespaced    bool
	resyncSeconds int64
	controllers   []string

	printVersion        bool
	logLevel, logFormat string
	klogLevel           int
	// globals store flags in upstream's package variables.
	globals []func()
}

// resolve sets up logging and upstream's globals, and returns the options.
func (s *settings) resolve() (manager.Options, error) {
	options := s.Options
	if err := s.setUpLogging(); err != nil {
		return options, err
	}
	for _, store := range s.globals {
		store()
	}
	for _, name := range s.controllers {
		if options.AnalysisOnly = name == "analysis"; !options.AnalysisOnly {
			return options, fmt.Errorf(`--controllers has %q, but only "analysis" can run alone`, name)
		}
	}
	options.Resync = time.Duration(s.resyncSeconds) * time.Second

	loader := clientcmd.NewInteractiveDeferredLoadingClientConfig(s.kubeconfig, &s.overrides, os.Stdin)
	var err error
	if options.Cluster, err = loader.ClientConfig(); err != nil {
		return options, fmt.Errorf("finding the cluster: %w", err)
	}
	options.Cluster.QPS, options.Cluster.Burst = s.qps, s.burst
	if s.namespaced {
		options.Namespace, _, err = loader.Namespace()
	}
	return options, err
}

func (s *settings) setUpLogging() error {
	level, err := log.ParseLevel(s.logLevel)
	if err != nil {
		return fmt.Errorf("--loglevel: %w", err)
	}
	log.SetLevel(level)
	if format := strings.ToLower(s.logFormat); format == "json" {
		log.SetFormatter(&log.JSONFormatter{})
	} else if format != "" {
		log.SetFormatter(&log.TextFormatter{FullTimestamp: true})
		if format != "text" {
			log.Warnf("--logformat is %q, which is neither text nor json: using text", s.logFormat)
		}
	}
	// The client's log has a verbosity of its own.
	client := log.New()
	client.SetFormatter(log.StandardLogger().Formatter)
	logutil.SetKLogLogger(client)
	logutil.SetKLogLevel(s.klogLevel)
	return nil
}

// bind declares the released controller's flags, with its defaults, and ours.
func (s *settings) bind(flags *pflag.FlagSet) {
	s.bindCluster(flags)
	s.bindProcess(flags)
	s.bindWorkers(flags)
	s.bindRouters(flags)

	flags.StringVar(&s.BindAddress, "bind-address", "", "Address on which metrics and the health check listen (default: all)")
	flags.DurationVar(&s.SettleDelay, "traffic-settle-delay", 10*time.Second, "How long a plugin Rollout keeps a revision's last pod after its traffic has moved away")
	flags.DurationVar(&s.PluginTimeout, "resource-plugin-timeout", 30*time.Second, "Deadline of one call to a resource plugin's process")
}

func (s *settings) bindCluster(flags *pflag.FlagSet) {
	s.kubeconfig = clientcmd.NewDefaultClientConfigLoadingRules()
	s.kubeconfig.DefaultClientConfig = &clientcmd.DefaultClientConfig
	flags.StringVar(&s.kubeconfig.ExplicitPath, "kubeconfig", "", "Kubeconfig file, for running outside the cluster")
	clientcmd.BindOverrideFlags(&s.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
	flags.Float32Var(&s.qps, "qps", defaults.DefaultQPS, "Requests per second that each API client may make")
	flags.IntVar(&s.burst, "burst", defaults.DefaultBurst, "Requests that each API client may make at once")
	flags.BoolVar(&s.namespaced, "namespaced", false, "Work in one namespace only, which needs no cluster-wide permissions")
	flags.StringVar(&s.InstanceID, "instance-id", "", "Work only on objects whose controller-instance-id label has this value")
	flags.Int64Var(&s.resyncSeconds, "rollout-resync", controller.DefaultRolloutResyncPeriod, "Seconds after which an unchanged Rollout is reconciled again")

	s.Election = controller.NewLeaderElectionOptions()
	flags.BoolVar(&s.Election.LeaderElect, "leader-elect", s.Election.LeaderElect, "Hold a lease, so that only one replica works at a time")
	flags.DurationVar(&s.Election.LeaderElectionLeaseDuration, "leader-election-lease-duration", s.Election.LeaderElectionLeaseDuration, "How long a lease that is not renewed keeps other replicas out")
	flags.DurationVar(&s.Election.LeaderElectionRenewDeadline, "leader-election-renew-deadline", s.Election.LeaderElectionRenewDeadline, "How long the leader tries to renew its lease before it stops; less than the lease duration")
	flags.DurationVar(&s.Election.LeaderElectionRetryPeriod, "leader-election-retry-period", s.Election.LeaderElectionRetryPeriod, "Pause between attempts to take or renew the lease")
}

func (s *settings) bindProcess(flags *pflag.FlagSet) {
	flags.BoolVar(&s.printVersion, "version", false, "Print the version and exit")
	flags.StringVar(&s.logLevel, "loglevel", "info", "Least severe level to log: debug, info, warn or error")
	flags.StringVar(&s.logFormat, "logformat", "", "Log format: text or json")
	flags.IntVar(&s.klogLevel, "kloglevel", 0, "Verbosity of the Kubernetes client's log")
	flags.IntVar(&s.MetricsPort, "metricsPort", controller.DefaultMetricsPort, "Port of /metrics")
	flags.IntVar(&s.HealthPort, "healthzPort", controller.DefaultHealthzPort, "Port of /healthz")
	flags.StringVar(&s.ProfileAddress, "enable-pprof-address", "", "Address on which to serve pprof profiles")
	flags.StringSliceVar(&s.controllers, "controllers", nil, "Set to \"analysis\" to run AnalysisRuns and nothing else")
	flags.BoolVar(&s.SelfServiceNotifications, "self-service-notification-enabled", false, "Also read notification settings from each Rollout's namespace")
	formerName(flags, "metricsport", "metricsPort")
}

func (s *settings) bindWorkers(flags *pflag.FlagSet) {
	flags.IntVar(&s.Workers.Rollouts, "rollout-threads", controller.DefaultRolloutThreads, "Workers for ordinary Rollouts, and as many again for each resource plugin in use")
	flags.IntVar(&s.Workers.Experiments, "experiment-threads", controller.DefaultExperimentThreads, "Workers for Experiments")
	flags.IntVar(&s.Workers.Analyses, "analysis-threads", controller.DefaultAnalysisThreads, "Workers for AnalysisRuns")
	flags.IntVar(&s.Workers.Services, "service-threads", controller.DefaultServiceThreads, "Workers for Services")
	flags.IntVar(&s.Workers.Ingresses, "ingress-threads", controller.DefaultIngressThreads, "Workers for Ingresses")
	flags.IntVar(&s.Workers.PodMetadata, "ephemeral-metadata-threads", rollout.DefaultEphemeralMetadataThreads, "Pods of an ordinary Rollout whose metadata is updated at once")
	flags.IntVar(&s.PodMetadataRetries, "ephemeral-metadata-update-pod-retries", rollout.DefaultEphemeralMetadataPodRetries, "Attempts at updating the metadata of an ordinary Rollout's pod")
}

func (s *settings) bindRouters(flags *pflag.FlagSet) {
	for _, setting := range []struct {
		name, initial, usage string
		set                  func(string)
	}{
		{"alb-tag-key-resource-id", defaults.DefaultAlbTagKeyResourceID, "AWS tag that identifies a target group when its weight is verified", defaults.SetalbTagKeyResourceID},
		{"ambassador-api-version", defaults.DefaultAmbassadorVersion, "API version of Ambassador's Mappings", defaults.SetAmbassadorAPIVersion},
		{"appmesh-crd-version", defaults.DefaultAppMeshCRDVersion, "API version of App Mesh's kinds", defaults.SetAppMeshCRDVersion},
		{"aws-target-group-binding-api-version", defaults.DefaultTargetGroupBindingAPIVersion, "API version of TargetGroupBindings", defaults.SetTargetGroupBindingAPIVersion},
		{"istio-api-version", defaults.DefaultIstioVersion, "API version of Istio's kinds", defaults.SetIstioAPIVersion},
		{"traefik-api-group", defaults.DefaultTraefikAPIGroup, "API group of TraefikServices", defaults.SetTraefikAPIGroup},
		{"traefik-api-version", defaults.DefaultTraefikVersion, "API version of TraefikServices", defaults.SetTraefikVersion},
		{"traffic-split-api-version", defaults.DefaultSMITrafficSplitVersion, "API version of SMI's TrafficSplits", defaults.SetSMIAPIVersion},
	} {
		value := flags.String(setting.name, setting.initial, setting.usage)
		s.globals = append(s.globals, func() { setting.set(*value) })
	}
	verify := flags.Bool("aws-verify-target-group", false, "Ask AWS whether a weight is in force before a step completes")
	s.globals = append(s.globals, func() { defaults.SetVerifyTargetGroup(*verify) })
	formerName(flags, "alb-verify-weight", "aws-verify-target-group")

	flags.StringVar(&s.IngressVersion, "ingress-api-version", "", "API version of Ingresses (default: ask the cluster)")
	flags.StringArrayVar(&s.ALBClasses, "alb-ingress-classes", []string{"alb"}, "An ingress class that is served by ALB; may be repeated")
	flags.StringArrayVar(&s.NGINXClasses, "nginx-ingress-classes", []string{"nginx"}, "An ingress class that is served by NGINX; may be repeated")
}

func formerName(flags *pflag.FlagSet, former, current string) {
	alias := *flags.Lookup(current)
	alias.Name, alias.Deprecated, alias.Hidden = former, "use --"+current, true
	flags.AddFlag(&alias)
}
