package api

const (
	// SmallestBatch is how many pods a pass writes at most, unless the workload is large.
	SmallestBatch = 20
	// batchesPerWorkload is how many passes it takes to write every pod of a large workload.
	batchesPerWorkload = 100
)

// BatchSize is how many of a workload's pods one pass writes at most. A limit keeps the pass short. It grows with the
// workload because each pass reads every pod, so with a fixed one the cost would grow with the square of the size.
func BatchSize(pods int) int { return max(SmallestBatch, pods/batchesPerWorkload) }
