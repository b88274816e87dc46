package toolkit

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/toolkit/internal/plan"
)

// session is one call of the plugin.
type session struct {
	*workload.Call
	kind    Kind
	dynamic dynamic.Interface
	client  dynamic.ResourceInterface
	// object is the workload as it was last read or written. It never comes from a cache.
	object *unstructured.Unstructured
}

func (s *session) run() error {
	if err := s.kind.checkReference(s.Workload); err != nil {
		return err
	}
	s.Watch(resourceplugin.Watch{APIVersion: s.kind.APIVersion, Kind: s.kind.Kind, Name: s.Workload.Name})
	if err := s.findAndHold(); err != nil {
		return err
	}
	seen, err := s.observe(s.Source)
	if err != nil {
		return err
	}
	if err := s.report(seen); err != nil {
		return err
	}
	return s.PursueGoal(s.kind.Kind, s.outdated(), seen.keepStable, func() error { return s.advance(seen) })
}

func (s *session) waitForController() error {
	s.WaitForController(s.kind.Kind)
	return nil
}

// outdated is the message for a goal that was made from an older report.
func (s *session) outdated() string {
	return fmt.Sprintf("waiting for a goal for %s %s, which has just changed", s.kind.Kind, s.Workload.Name)
}

// move is a plan with the budgets that it has kept.
type move struct {
	plan.Move
	budgets workload.Budgets
}

func (s *session) plan(seen *observation, source watch.Source) (move, error) {
	budgets, err := s.LoadBudgets(source)
	snapshot := plan.Snapshot{
		Snapshot: planning.Snapshot{
			Units: seen.units, Current: seen.Current, MaxUnavailable: s.Settings.MostUnavailable(int(seen.Total)), Budgets: budgets, Now: s.Now,
		},
		Total: int(seen.Total), Partitioned: s.kind.Order == Partitioned,
	}
	if snapshot.Partitioned {
		snapshot.Partition = min(s.partition(), snapshot.Total)
	}
	if s.Aborting && s.Result.Workload.CannotRevert {
		return move{plan.Stop(snapshot, *s.Goal), budgets}, err
	}
	return move{plan.Next(snapshot, *s.Goal), budgets}, err
}

// writes reports whether carrying out the move would change anything.
func (s *session) writes(seen *observation, next move) bool {
	hasRelabelled := slices.ContainsFunc(seen.leads, func(lead *workload.Pod) bool { return !lead.Terminating && labelToRestore(lead) != "" })
	return next.Remove != nil || next.BringBackOn != seen.Current || s.movesPartition(seen, next) || hasRelabelled
}

func (s *session) movesPartition(seen *observation, next move) bool {
	// A partition that the workload has been scaled down to is closed too, or it would be open after a scale-up.
	isLeftOpen := next.Partition >= int(seen.Total) && s.partition() != closedPartition
	return s.kind.Order == Partitioned && (next.Partition != min(s.partition(), int(seen.Total)) || isLeftOpen)
}

func (s *session) advance(seen *observation) error {
	next, err := s.plan(seen, s.Source)
	// The report is from the cache, so the goal counts as met only once the cache shows that too.
	reportedWait := next.Waiting
	if err == nil && s.writes(seen, next) {
		// Taking a unit because a stale cache shows the others as ready could take a second one down.
		if seen, err = s.observe(s.Source.Live()); err != nil {
			return err
		}
		if seen.Revision != s.Goal.NewRevision || seen.Total != s.Result.Workload.Total {
			s.Wait(s.outdated())
			return nil
		}
		next, err = s.plan(seen, s.Source.Live())
	}
	if err != nil {
		return err
	}
	s.Result.Proposed = next.Proposed
	s.LookAgainIn(next.Recheck)
	if waiting := cmp.Or(next.Waiting, reportedWait); waiting != "" {
		s.Wait(waiting)
	}
	if s.writes(seen, next) {
		return s.act(seen, next)
	}
	if atRest := s.Goal.StableRevision == s.Goal.NewRevision; atRest && next.Waiting == "" {
		return seen.pruneRevisions()
	}
	return nil
}

func (s *session) act(seen *observation, next move) error {
	total := int(seen.Total)
	// Lowering the partition to a unit would have the kind's controller delete it without asking any budget. So that comes last.
	if s.movesPartition(seen, next) && (next.Remove == nil || next.Partition > s.partition()) {
		if err := s.setPartition(next.Partition, total); err != nil {
			return err
		}
		return s.waitForController()
	}
	if err := seen.restoreLabels(next.Remove); err != nil {
		return err
	}
	if next.Remove == nil {
		return s.bringLostBackOn(seen, next.BringBackOn)
	}
	if err := s.kind.BringBack(s.workload(seen), next.BringBackOn, next.Remove.Name); err != nil {
		return err
	}
	if err := s.Remove(next.Remove, next.budgets, nil); err != nil || !s.movesPartition(seen, next) {
		return err
	}
	return s.setPartition(next.Partition, total)
}

func (s *session) bringLostBackOn(seen *observation, revision string) error {
	if revision == seen.Current {
		return nil
	}
	return s.kind.BringBack(s.workload(seen), revision, "")
}
