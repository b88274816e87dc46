package loader

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-plugin"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/pluginreply"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/wire"
)

const (
	exitPollInterval = 250 * time.Millisecond
	// reapTimeout bounds the wait for a killed process's output, which its children may hold open.
	reapTimeout = 2 * time.Second
)

var errExited = errors.New("exited unexpectedly")

// program is a plugin that has been fetched.
type program struct {
	name, location, path string
	args                 []string
	cluster              *rest.Config
	callTimeout          time.Duration
}

// process is one run of a program. Its faults are worded as the rest of a sentence that starts with its name.
type process struct {
	// ctx ends, with the fault as its cause, when the process is given up. That kills it.
	ctx  context.Context
	kill context.CancelCauseFunc

	cmd         *exec.Cmd
	client      *plugin.Client
	exchange    wire.Exchange
	output      *output
	callTimeout time.Duration
	// dir has its socket and kubeconfig.
	dir string
	// hasAnswered says that a call after Init got its reply.
	hasAnswered atomic.Bool
}

// start returns a process that has been initialised.
func (p program) start(ctx context.Context) (*process, error) {
	dir, err := os.MkdirTemp("", "rollouts-plugin")
	if err != nil {
		return nil, fmt.Errorf("could not be started: %w", err)
	}
	started := &process{dir: dir, callTimeout: p.callTimeout, output: newOutput(p.name)}
	started.ctx, started.kill = context.WithCancelCause(ctx)
	started.cmd = exec.CommandContext(started.ctx, p.path, p.args...)
	started.cmd.Env = append(os.Environ(), plugin.EnvUnixSocketDir+"="+dir)
	started.cmd.SysProcAttr = dieWithParent()
	started.client = wire.NewClient(started.cmd, started.output.newStream)

	if err := started.connect(p.cluster); err != nil {
		started.stop()
		return nil, started.explain(err)
	}
	if _, err := started.call(request{Method: wire.Init}); err != nil {
		started.stop()
		return nil, fmt.Errorf("failed in Init: %w", err)
	}
	return started, nil
}

func (p *process) connect(cluster *rest.Config) (err error) {
	if cluster != nil {
		path := filepath.Join(p.dir, "kubeconfig")
		if err := writeKubeconfig(cluster, path); err != nil {
			return err
		}
		p.cmd.Env = append(p.cmd.Env, clientcmd.RecommendedConfigPathEnvVar+"="+path)
	}
	defer time.AfterFunc(p.callTimeout, func() { p.kill(fmt.Errorf("no handshake within %s", p.callTimeout)) }).Stop()
	if p.exchange, err = wire.Connect(p.client); err != nil && p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	return err
}

// explain rewords go-plugin's account of a failed handshake, which runs to many lines.
func (p *process) explain(err error) error {
	text, _, _ := strings.Cut(err.Error(), "\n")
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "incompatible"):
		return fmt.Errorf("speaks another protocol version than the controller, which speaks %d (%s)", wire.Handshake.ProtocolVersion, text)
	case text == "Unrecognized remote plugin message:" || text == "plugin exited before we could connect":
		return fmt.Errorf("exited before the handshake: check its args, and that its main calls resourceplugin.Serve%s", p.output.quoteFirstLine())
	default:
		return fmt.Errorf("could not be started: %s", pluginreply.Shorten(text))
	}
}

// call gives the process up if it hangs, dies or panics.
func (p *process) call(request request) (result, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return result{}, err
	}
	if encoded, err = p.send(request.Method, encoded); err != nil {
		return result{}, err
	}
	var reply wire.Reply[resourceplugin.ResourceResult]
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return result{}, fmt.Errorf("the plugin's reply cannot be read: %w", err)
	}
	if reply.Error != nil {
		err = errors.New(pluginreply.Shorten(*reply.Error))
	}
	if reply.Panicked && err != nil {
		err = fmt.Errorf("panicked in %s: %w", request.Method, err)
		p.kill(err)
	} else if request.Method != wire.Init {
		p.hasAnswered.Store(true)
	}
	return reply.Result, err
}

func (p *process) send(method wire.Method, request []byte) ([]byte, error) {
	var reply []byte
	done := make(chan error, 1)
	// Even writing the request can block, if the process is frozen.
	go func() {
		var err error
		reply, err = p.exchange(request)
		done <- err
	}()
	select {
	case err := <-done:
		if _, answered := errors.AsType[rpc.ServerError](err); err == nil || answered {
			return reply, err
		}
		p.kill(errExited)
	case <-time.After(p.callTimeout):
		p.kill(fmt.Errorf("did not answer %s within %s", method, p.callTimeout))
	case <-p.ctx.Done():
	}
	return nil, context.Cause(p.ctx)
}

// wait returns the fault that ended the process.
func (p *process) wait() error {
	// go-plugin reaps the process, and tells of its end only when asked.
	_ = wait.PollUntilContextCancel(p.ctx, exitPollInterval, true, func(context.Context) (bool, error) { return p.client.Exited(), nil })
	p.kill(errExited)
	return context.Cause(p.ctx)
}

// stop kills the process and cleans up. A plugin keeps nothing in memory, so it needs no notice.
func (p *process) stop() {
	p.kill(errClosed)
	reaped := make(chan struct{})
	go func() {
		p.client.Kill()
		close(reaped)
	}()
	select {
	case <-reaped:
	case <-time.After(reapTimeout):
	}
	_ = os.RemoveAll(p.dir)
}
