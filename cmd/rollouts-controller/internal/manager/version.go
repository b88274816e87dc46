package manager

import (
	"fmt"

	log "github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
)

// The tests run on these minor versions of Kubernetes and those between. The plugins depend on details of their controllers.
var (
	oldestTested = version.MajorMinor(1, 34)
	newestTested = version.MajorMinor(1, 37)
)

func warnOfUntestedVersion(cluster discovery.ServerVersionInterface) {
	server, err := cluster.ServerVersion()
	if err != nil {
		log.Warnf("Could not read the Kubernetes version: %v", err)
	} else if warning := versionWarning(server.GitVersion); warning != "" {
		log.Warn(warning)
	}
}

func versionWarning(gitVersion string) string {
	running, err := version.ParseMajorMinor(gitVersion)
	if tested := err == nil && running.AtLeast(oldestTested) && newestTested.AtLeast(running); tested {
		return ""
	}
	return fmt.Sprintf("This cluster runs Kubernetes %s, and resource plugins are tested on %s to %s only: try an update and an abort on a workload that you can spare", gitVersion, oldestTested, newestTested)
}
