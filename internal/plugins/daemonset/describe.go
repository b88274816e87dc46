package daemonset

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Describe reads a set that need not come from a cluster.
func Describe(set *appsv1.DaemonSet) workload.Facts { return driver{}.Describe(set) }
