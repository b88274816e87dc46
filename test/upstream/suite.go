package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"github.com/argoproj/argo-rollouts/controller"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

const instanceID = "argo-rollouts-e2e"

type outcome string

const (
	passed  outcome = "PASS"
	failed  outcome = "FAIL"
	skipped outcome = "SKIP"
)

// suite is the compiled tests, and the cluster that they run against.
type suite struct {
	sourceDir, logDir string
	program           string
	cluster           *cluster.Cluster
	controller        *cluster.Controller
	started           atomic.Int32
}

func (s *suite) compile(ctx context.Context, root string) error {
	s.program = filepath.Join(s.logDir, "e2e.test")
	compile := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-tags=e2e", "-ldflags=-s -w", "-o", s.program, manifests.UpstreamModule+"/test/e2e")
	compile.Dir, compile.Stderr = root, os.Stderr
	return compile.Run()
}

// serveOldTrafficSplits adds the version that the SMI tests read. The suite's own CRD lacks it, so they would skip.
func (s *suite) serveOldTrafficSplits(ctx context.Context) error {
	const patch = `[{"op": "add", "path": "/spec/versions/-", "value": {"name": "v1alpha1", "served": true, "storage": false,
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}]`
	command := s.cluster.Command(ctx, "kubectl", "patch", "crd/trafficsplits.split.smi-spec.io", "--type=json", "--patch", patch)
	command.Stderr = os.Stderr
	return command.Run()
}

func (s *suite) startController(ctx context.Context, released, serveMetrics bool) error {
	plugin, err := cluster.Build(ctx, manifests.UpstreamModule+"/test/cmd/step-plugin-e2e")
	if err != nil {
		return err
	}
	options := cluster.ControllerOptions{
		Released: released,
		Args:     []string{"--instance-id=" + instanceID},
		Dir:      s.cluster.Dir,
		LogFile:  filepath.Join(s.logDir, "controller.log"),
	}
	if serveMetrics {
		options.MetricsPort = controller.DefaultMetricsPort
	}
	plugins := filepath.Join(options.Dir, "plugin-bin")
	if err := errors.Join(
		os.Mkdir(plugins, 0o755),
		os.Symlink(plugin, filepath.Join(plugins, "e2e-step-plugin")),
		s.configurePlugins(ctx, cluster.Namespace),
	); err != nil {
		return err
	}
	s.controller, err = s.cluster.StartController(ctx, options)
	return err
}

// configurePlugins serves the controller, and also each test, which skips unless its own namespace has the ConfigMap.
func (s *suite) configurePlugins(ctx context.Context, namespace string) error {
	objects, err := manifests.Read(filepath.Join(s.sourceDir, "step-plugin", "argo-rollouts-config.yaml"))
	if err != nil {
		return err
	}
	for _, object := range objects {
		object.SetNamespace(namespace)
	}
	return s.cluster.Apply(ctx, namespace, objects)
}

// attempt runs one test in a new namespace, which the test empties when it ends. It returns the log file too.
func (s *suite) attempt(ctx context.Context, test testCase) (outcome, string, error) {
	id := fmt.Sprint("e2e-", s.started.Add(1))
	namespace := id
	if test.name == needsDefaultNamespace {
		namespace = metav1.NamespaceDefault
	} else if err := s.cluster.CreateNamespace(ctx, namespace); err != nil {
		return "", "", err
	}
	kubeconfig, err := s.cluster.KubeconfigFor(namespace)
	if err := errors.Join(err, s.configurePlugins(ctx, namespace)); err != nil {
		return "", "", err
	}
	command := s.cluster.Command(ctx, s.program, "-test.v", "-test.short", "-test.timeout=10m",
		"-test.run=^"+test.suite+"$", "-testify.m=^"+test.name+"$")
	command.Dir, command.Env = s.sourceDir, append(command.Env, "KUBECONFIG="+kubeconfig, "E2E_INSTANCE_ID="+instanceID)
	logFile := filepath.Join(s.logDir, test.name+"."+id+".log")
	process, err := cluster.StartProcess(command, logFile)
	if err != nil {
		return "", "", err
	}
	<-process.Exited()
	log, err := os.ReadFile(logFile)
	err = errors.Join(err, s.controller.Err(), ctx.Err())
	switch {
	case !command.ProcessState.Success():
	case bytes.Contains(log, []byte("--- SKIP: "+test.suite)):
		return skipped, logFile, err
	case bytes.Contains(log, []byte("--- PASS: "+test.String()+" ")):
		return passed, logFile, err
	}
	return failed, logFile, err
}
