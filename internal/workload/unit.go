package workload

import (
	"fmt"
	"slices"
)

// Unit is the rest of a unit of several pods. Its lead pod stands for all of it, so that whatever counts, chooses or
// removes pods works on such units too.
type Unit struct {
	Followers []*Pod
	// waitingFor names the follower that keeps the unit from being available.
	waitingFor string
}

// withFollowers lists the pods and those that they lead.
func withFollowers(leads []*Pod) []*Pod {
	pods := slices.Clip(leads)
	for _, lead := range leads {
		if lead.Unit != nil {
			pods = append(pods, lead.Unit.Followers...)
		}
	}
	return pods
}

// SumUp makes a lead pod describe its whole unit, which is complete with size pods. It comes after MarkUnsteady.
func (p *Pod) SumUp(size int) {
	if p.Terminating {
		return
	}
	present := 1
	for _, follower := range p.Unit.Followers {
		if follower.Revision != p.Revision {
			// This one is left from the unit's last life.
			continue
		}
		present++
		if p.Available && !follower.Available {
			p.Available, p.Unit.waitingFor = false, follower.WaitingFor()
		}
		if p.Ready && !follower.Ready {
			p.Ready, p.Since, p.Unit.waitingFor = false, later(p.Since, follower.Since), follower.WaitingFor()
		}
		if p.Unsteady == nil && follower.Unsteady != nil {
			p.Unsteady = new(*follower.Unsteady)
			p.Unsteady.Name = p.Name
		}
	}
	if p.Ready && present < size {
		p.Ready, p.Available = false, false
		p.Unit.waitingFor = fmt.Sprintf("the unit of pod %s to have %d pods, not %d", p.Name, size, present)
	}
}
