// Command kubectl-argo-rollouts is the Argo Rollouts kubectl plugin, extended to Rollouts with a resource plugin.
package main

import (
	"os"

	logutil "github.com/argoproj/argo-rollouts/utils/log"
	log "github.com/sirupsen/logrus"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli"
)

func main() {
	// --kloglevel works through klog's global flags.
	klog.InitFlags(nil)
	logutil.SetKLogLogger(log.New())
	if cli.NewCommand(genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}).Execute() != nil {
		os.Exit(1)
	}
}
