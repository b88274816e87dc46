package adopt

// assumedSize stands in for the size of a workload that has no pod.
const assumedSize = 3

// stage is a move and the pause after it.
type stage struct {
	// Weight moves Pods of Total. It is 0 for a stage that only pauses.
	Weight, Pods, Total int
	// Pause is a duration, or empty to wait for a promote.
	Pause string
}

// stagesFor starts with the fewest pods that a weight can move, and lets a person judge those. Each later stage moves more.
func stagesFor(total int) []stage {
	if total == 1 {
		// Any weight would move the only pod, so the approval has to come first.
		return []stage{{}}
	}
	at := func(weight int, pause string) stage {
		return stage{Weight: weight, Pods: total * weight / 100, Total: total, Pause: pause}
	}
	weightOfOnePod := (100 + total - 1) / total
	stages := []stage{at(weightOfOnePod, "")}
	if total >= 50 {
		stages = append(stages, at(10, "10m"))
	}
	if total >= 4 {
		stages = append(stages, at(50, "10m"))
	}
	return stages
}

// stagesForMembers lets a person judge the first pods, as for one workload, and then waits once the first member is whole.
func stagesForMembers(sizes []int) []stage {
	total := 0
	for _, size := range sizes {
		total += size
	}
	stages, weight := stagesFor(total)[:1], (100*sizes[0]+total-1)/total
	if pods := total * weight / 100; stages[0].Pods < pods && pods < total {
		stages = append(stages, stage{Weight: weight, Pods: pods, Total: total, Pause: "10m"})
	}
	return stages
}
