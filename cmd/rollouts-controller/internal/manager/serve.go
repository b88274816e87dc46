package manager

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/argoproj/argo-rollouts/controller"
	"github.com/argoproj/argo-rollouts/controller/metrics"
	log "github.com/sirupsen/logrus"
)

// noPort cannot be listened on. It is the only way to turn off upstream's servers, which take every address.
const noPort = -1

func upstreamPorts(options Options) (metricsPort, healthPort int) {
	if options.BindAddress != "" {
		return noPort, noPort
	}
	return options.MetricsPort, options.HealthPort
}

// serve starts the servers that upstream does not.
func serve(options Options, collected *metrics.MetricsServer) (stop func(), err error) {
	var servers []*http.Server
	if host := options.BindAddress; host != "" {
		log.Infof("Metrics and the health check listen on %s only, so the two errors about port %d that follow are harmless", host, noPort)
		collected.Addr = net.JoinHostPort(host, strconv.Itoa(options.MetricsPort))
		servers = append(servers, collected.Server, controller.NewHealthzServer(net.JoinHostPort(host, strconv.Itoa(options.HealthPort))))
	}
	if options.ProfileAddress != "" {
		servers = append(servers, &http.Server{Addr: options.ProfileAddress, Handler: controller.NewPProfServer()})
	}
	stop = func() {
		for _, server := range servers {
			_ = server.Close()
		}
	}
	for _, server := range servers {
		listener, err := net.Listen("tcp", server.Addr)
		if err != nil {
			stop()
			return nil, fmt.Errorf("listening on %s: %w", server.Addr, err)
		}
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Errorf("The server on %s has stopped: %v", server.Addr, err)
			}
		}()
	}
	return stop, nil
}
