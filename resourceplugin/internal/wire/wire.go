// Package wire is the protocol between the controller and a plugin process: go-plugin's net/rpc, carrying
// one JSON document each way. Gob alone would drop resource quantities and pointers to zero.
package wire

import (
	"net/rpc"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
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
