package surface

// This file speaks the plugin protocol from a recording, as either side. It must use none of the product's code,
// which would change along with what it is there to check.

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/probe"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
)

// conversation is all that passed between a controller's side and a plugin that was built against a release.
type conversation struct {
	Handshake plugin.HandshakeConfig `json:"handshake"`
	Service   string                 `json:"service"`
	RPCMethod string                 `json:"rpcMethod"`
	Exchanges []exchange             `json:"exchanges"`
}

type exchange struct {
	Request json.RawMessage `json:"request"`
	Reply   json.RawMessage `json:"reply"`
	Call    probe.Call      `json:"call"`
}

// lostJSON lists the values of an earlier message that today's lacks. Added fields are allowed.
func lostJSON(earlier, today []byte) []string {
	var before, now any
	if err := errors.Join(json.Unmarshal(earlier, &before), json.Unmarshal(today, &now)); err != nil {
		return []string{err.Error()}
	}
	return release.Lost(probe.Fields(before), probe.Fields(now))
}

// replayer is go-plugin's view of a conversation.
type replayer struct{ conversation }

func (r replayer) Server(*plugin.MuxBroker) (any, error) { return r, nil }

func (replayer) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) { return client, nil }

// Call gives the recorded reply to a request that holds all that the recorded one did.
func (r replayer) Call(request []byte, reply *[]byte) error {
	var nearest []string
	for _, recorded := range r.Exchanges {
		lost := lostJSON(recorded.Request, request)
		if len(lost) == 0 {
			*reply = recorded.Reply
			return nil
		}
		if recorded.Call.Method != "Init" && (nearest == nil || len(lost) < len(nearest)) {
			nearest = lost
		}
	}
	return fmt.Errorf("the request lacks %q", nearest)
}

// replay is the main function of a stand-in for the recorded plugin.
func replay(file string) error {
	var recorded conversation
	text, err := os.ReadFile(file)
	if err := errors.Join(err, json.Unmarshal(text, &recorded)); err != nil {
		return err
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: recorded.Handshake,
		Plugins:         plugin.PluginSet{recorded.Service: replayer{recorded}},
		Logger:          hclog.NewNullLogger(),
	})
	return nil
}

// dial starts a plugin as the conversation's controller did, and returns the way to send it a request.
func (c conversation) dial(t *testing.T, command *exec.Cmd) (send func(request []byte) ([]byte, error), err error) {
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: c.Handshake, Plugins: plugin.PluginSet{c.Service: replayer{}}, Cmd: command, Logger: hclog.NewNullLogger(),
	})
	t.Cleanup(client.Kill)
	connection, err := client.Client()
	if err != nil {
		return nil, err
	}
	require.Equal(t, plugin.ProtocolNetRPC, client.Protocol())
	service, err := connection.Dispense(c.Service)
	return func(request []byte) (reply []byte, err error) {
		err = service.(*rpc.Client).Call(c.RPCMethod, request, &reply)
		return reply, err
	}, err
}
