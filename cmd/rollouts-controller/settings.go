package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	logutil "github.com/argoproj/argo-rollouts/utils/log"
	log "github.com/sirupsen/logrus"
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
