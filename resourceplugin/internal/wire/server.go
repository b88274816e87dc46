package wire

import (
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
)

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
