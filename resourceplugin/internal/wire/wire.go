// Package wire is the protocol between the controller and a plugin process: go-plugin's net/rpc, carrying
// one JSON document each way. Gob alone would drop resource quantities and pointers to zero.
package wire

import (
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
)

// Handshake tells resource plugins from other programs. Adding a field does not change the version.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "ARGO_ROLLOUTS_RPC_PLUGIN",
	MagicCookieValue: "resource",
}

// Method names a method of the contract.
type Method string

// The methods of the contract.
const (
	Init      Method = "Init"
	Run       Method = "Run"
	Abort     Method = "Abort"
	Terminate Method = "Terminate"
)

// Request is a call. Context is a parameter only because the contract's package imports this one.
type Request[Context any] struct {
	Method  Method            `json:"method"`
	Rollout *v1alpha1.Rollout `json:"rollout,omitempty"`
	Context Context           `json:"context"`
}

// Reply is the answer to a Request.
type Reply[Result any] struct {
	Result Result `json:"result"`
	// Error is a pointer so that an error with no text is still an error.
	Error *string `json:"error,omitempty"`
	// Panicked says that Error is a panic's value, after which the process cannot be trusted.
	Panicked bool `json:"panicked,omitempty"`
}

// Exchange turns an encoded Request into an encoded Reply.
type Exchange func(request []byte) (reply []byte, err error)

// Call is the one net/rpc method.
func (e Exchange) Call(request []byte, reply *[]byte) (err error) {
	*reply, err = e(request)
	return err
}

const serviceName = "ResourcePlugin"

// service is go-plugin's view of an Exchange.
type service struct{ exchange Exchange }

func (s service) Server(*plugin.MuxBroker) (any, error) { return s.exchange, nil }

func (service) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) {
	return Exchange(func(request []byte) (reply []byte, err error) {
		err = client.Call("Plugin.Call", request, &reply)
		return reply, err
	}), nil
}

// NewClient prepares to run cmd as a plugin, with exactly cmd.Env. Each of the process's output streams
// goes to its own writer from newOutput.
func NewClient(cmd *exec.Cmd, newOutput func() io.Writer) *plugin.Client {
	return plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: Handshake,
		Plugins:         plugin.PluginSet{serviceName: service{}},
		Cmd:             cmd,
		SkipHostEnv:     true,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr:          newOutput(),
		SyncStdout:      newOutput(),
		SyncStderr:      newOutput(),
	})
}

// Connect starts the client's process and shakes hands with it.
func Connect(client *plugin.Client) (Exchange, error) {
	connection, err := client.Client()
	if err != nil {
		return nil, err
	}
	exchange, err := connection.Dispense(serviceName)
	if err != nil {
		return nil, err
	}
	return exchange.(Exchange), nil //nolint:forcetypeassert // service.Client made it
}

// Serve answers the controller's requests until it goes away.
func Serve(exchange Exchange) {
	go exitWithParent(os.Getppid())
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake,
		Plugins:         plugin.PluginSet{serviceName: service{exchange}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Warn}),
	})
}

// exitWithParent covers a killed controller where the kernel does not: outside Linux, and behind a wrapper script.
func exitWithParent(parent int) {
	for range time.Tick(time.Second) {
		if os.Getppid() != parent {
			os.Exit(1)
		}
	}
}
