package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	serviceAccount = "argo-rollouts"
	tokenSeconds   = 30 * 24 * 60 * 60
)

// ControllerOptions say how to run a controller.
type ControllerOptions struct {
	// Released runs the controller of Argo Rollouts instead of ours. It cannot bind loopback alone, so it gets
	// no ports.
	Released bool
	// Program is the path of an earlier build of our controller, to run instead of building today's.
	Program string
	// Args follow the defaults and so override them. By default there is no leader election, and traffic
	// settles in half a second.
	Args []string
	Env  []string
	// Namespace is where the controller is installed, if not in the usual one.
	Namespace string
	// Server replaces the API server's URL, for a proxy that serves Cluster.Certificate.
	Server string
	// Dir is the working directory, against which plugins' locations resolve. The default is a new one.
	Dir string
	// LogFile defaults to a file in the cluster's folder.
	LogFile string
	// MetricsPort defaults to a free one.
	MetricsPort int
}

func (o ControllerOptions) program(ctx context.Context) (string, error) {
	switch {
	case o.Program != "":
		return o.Program, nil
	case o.Released:
		return Build(ctx, ReleasedController)
	}
	return Build(ctx, OurController)
}

// Controller is a controller process that has the rights of the shipped ServiceAccount and no others.
type Controller struct {
	*Process
	LogFile    string
	Kubeconfig string
	// MetricsURL and HealthURL are empty for the released controller.
	MetricsURL string
	HealthURL  string

	program string
	args    []string
	env     []string
	dir     string
}

// StartController builds and starts a controller. It does not wait for it to begin reconciling.
func (c *Cluster) StartController(ctx context.Context, options ControllerOptions) (*Controller, error) {
	program, err := options.program(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.Dir, "controller-")
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(options.Namespace, Namespace)
	controller := &Controller{
		LogFile:    cmp.Or(options.LogFile, filepath.Join(dir, "controller.log")),
		Kubeconfig: filepath.Join(dir, "kubeconfig"),
		program:    program,
		dir:        cmp.Or(options.Dir, dir),
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](tokenSeconds)}}
	token, err := c.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("getting the controller's token: %w", err)
	}
	if err := c.writeKubeconfig(controller.Kubeconfig, cmp.Or(options.Server, c.Config.Host), token.Status.Token, namespace); err != nil {
		return nil, err
	}

	// The last keeps the ALB router's SDK from asking a cloud host for its credentials.
	controller.env = append([]string{"POD_NAMESPACE=" + namespace, "KUBECONFIG=" + controller.Kubeconfig, "AWS_EC2_METADATA_DISABLED=true"}, options.Env...)
	controller.env = append(controller.env, c.raceSettings())
	controller.args = []string{"--kubeconfig=" + controller.Kubeconfig, "--leader-elect=false"}
	if options.Released {
		controller.args = append(controller.args, "--metricsPort=-1", "--healthzPort=-1")
	} else {
		metricsPort, metricsErr := FreePort()
		healthPort, healthErr := FreePort()
		if err := errors.Join(metricsErr, healthErr); err != nil {
			return nil, err
		}
		metricsPort = cmp.Or(options.MetricsPort, metricsPort)
		controller.MetricsURL = "http://" + loopback(metricsPort) + "/metrics"
		controller.HealthURL = "http://" + loopback(healthPort) + "/healthz"
		controller.args = append(controller.args, "--bind-address=127.0.0.1", "--traffic-settle-delay=500ms",
			"--metricsPort="+strconv.Itoa(metricsPort), "--healthzPort="+strconv.Itoa(healthPort))
	}
	controller.args = append(controller.args, options.Args...)
	if err := controller.Restart(); err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.controllers = append(c.controllers, controller)
	return controller, nil
}

// Kill ends the process that is running at the time, which matters where it is put off past a Restart.
func (c *Controller) Kill() { c.Process.Kill() }

// Restart kills the controller if it is running, and starts it again with the same arguments and log file.
func (c *Controller) Restart() error {
	if c.Process != nil {
		c.Kill()
	}
	command := exec.Command(c.program, c.args...)
	command.Dir, command.Env = c.dir, append(os.Environ(), c.env...)
	process, err := StartProcess(command, c.LogFile)
	if err == nil {
		c.Process = process
	}
	return err
}
