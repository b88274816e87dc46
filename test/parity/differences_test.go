package parity

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// difference is the first cell of a row in docs/differences.md. The twins may differ only by naming one.
type difference string

var differences []difference

func documented(topic difference) difference {
	differences = append(differences, topic)
	return topic
}

var (
	replicaSetEvents   = documented("ReplicaSet events")
	extraPods          = documented("Extra pods")
	ignoredFields      = documented("Fields with no effect")
	experimentLabels   = documented("Experiment labels")
	editedMidUpdate    = documented("Steps edited during an update")
	editedSteps        = documented("Steps edited at rest")
	healthWhileInvalid = documented("Healthy while invalid")
	blueGreenEnd       = documented("End of a blue-green update")
	progressResumes    = documented("Progressing after a pause or retry")
	previewAfterAbort  = documented("Preview after an abort")

	pauseEndsWithAbort = documented("Paused after an abort").makes("condition Paused", "True RolloutPaused", "False RolloutPaused")
	resumedReason      = progressResumes.makes("condition Progressing", "Unknown RolloutResumed", "True ReplicaSetUpdated")
	retriedReason      = progressResumes.makes("condition Progressing", "Unknown RolloutRetry", "True ReplicaSetUpdated")
)

// uncompared are the aspects that are compared only where a scenario states them.
var uncompared = map[string]difference{
	"Normal NewReplicaSetCreated": replicaSetEvents,
	"Normal ScalingReplicaSet":    replicaSetEvents,
	"experiment label step-index": experimentLabels,
	"Warning FieldIgnored":        ignoredFields,
}

// makes expects the twins to differ in exactly this way.
func (difference) makes(aspect, ordinary, plugin string) expectation {
	return expectation{aspect, ordinary, plugin}
}

func TestEveryDifferenceIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/differences.md")
	require.NoError(t, err)
	for _, topic := range differences {
		assert.Contains(t, string(page), "\n| "+topic+" |")
	}
}
