package manager

import (
	"fmt"

	log "github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
)

// testedKubernetes is the minor version that the tests run on. The plugins depend on details of its controllers.
var testedKubernetes = version.MajorMinor(1, 34)

func warnOfUntestedVersion(cluster discovery.ServerVersionInterface) {
	server, err := cluster.ServerVersion()
	if err != nil {
		log.Warnf("Could not read the Kubernetes version: %v", err)
	} else if warning := versionWarning(server.GitVersion); warning != "" {
		log.Warn(warning)
	}
}

func versionWarning(gitVersion string) string {
	if running, err := version.ParseMajorMinor(gitVersion); err == nil && running.EqualTo(testedKubernetes) {
		return ""
	}
	return fmt.Sprintf("This cluster runs Kubernetes %s, and resource plugins are tested on %s only: try an update and an abort on a workload that you can spare", gitVersion, testedKubernetes)
}
