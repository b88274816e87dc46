package wire

import (
	"io"
	"os/exec"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
)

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
