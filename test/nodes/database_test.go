//go:build linux

package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	// writeTimeout is how long the client waits for a member before it tries the next.
	writeTimeout = 500 * time.Millisecond
	// adminTimeout is for reading everything back, and for a planned change of leader.
	adminTimeout   = 30 * time.Second
	leaderInterval = 100 * time.Millisecond
)

// driver speaks one database's protocol to the member at an address.
type driver interface {
	// write stores a number. Only one goroutine calls it.
	write(ctx context.Context, member string, number int) error
	// stored returns every number that the member has, without asking any other.
	stored(ctx context.Context, member string) ([]int, error)
	leads(ctx context.Context, member string) bool
	// isSettled reports whether the others follow the leader, so that the database would let one of them take over.
	isSettled(ctx context.Context, leader string, members []string) bool
	// handOver asks the leader to step down, for the successor if it can be chosen.
	handOver(ctx context.Context, leader, successor string) error
}

// database is a client that knows every member, and what it has been promised.
type database struct {
	h       *harness.H
	driver  driver
	members []string

	preferred    int
	lastNumber   int
	acknowledged sets.Set[int]
	// newest is the last number that was acknowledged. It may be read while the client runs.
	newest atomic.Int64
}

// deployDatabase deploys examples/<name>.yaml with one member on each node, and a client that must lose no write.
func deployDatabase(h *harness.H, title, name string, driver driver, edits ...func(*corev1.Container)) *workload {
	h.T.Helper()
	example := readExample(h, name)
	members := example.createMembers(h)
	w := deployText(h, title, "StatefulSet", name, len(members), example.forRealNodes(h, members, edits))
	w.application = example.application(h)
	w.database = &database{h: h, driver: driver, members: members, acknowledged: sets.New[int]()}
	w.clients = []request{w.database.writeNext}
	w.check = func(seen figures) {
		assert.Empty(h.T, seen.database.lost, "acknowledged writes lost in %q", seen.change)
	}
	return w
}

// writeNext stays with a member for as long as it takes writes.
func (d *database) writeNext(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	d.lastNumber++
	if err := d.driver.write(ctx, d.members[d.preferred], d.lastNumber); err != nil {
		d.preferred = (d.preferred + 1) % len(d.members)
		return err
	}
	d.acknowledged.Insert(d.lastNumber)
	d.newest.Store(int64(d.lastNumber))
	return nil
}

// lostWrites returns the numbers that were acknowledged and that the leader lacks. Each is reported once.
func (d *database) lostWrites() []int {
	d.h.T.Helper()
	var stored []int
	d.withLeader(func(ctx context.Context, leader string) (err error) {
		stored, err = d.driver.stored(ctx, leader)
		return err
	})
	lost := sets.List(d.acknowledged.Difference(sets.New(stored...)))
	d.acknowledged.Delete(lost...)
	return lost
}

// lag counts the numbers by which a member is behind. One that does not answer has none, and the error says why.
func (d *database) lag(ordinal int) (int, error) {
	newest := int(d.newest.Load())
	ctx, cancel := context.WithTimeout(d.h.Ctx, adminTimeout)
	defer cancel()
	stored, err := d.driver.stored(ctx, d.members[ordinal])
	return newest - slices.Max(append(stored, 0)), err
}

// leadFromHighest puts the leader on the pod that a rolling update takes first, so that every change starts alike.
func (d *database) leadFromHighest() {
	d.h.T.Helper()
	highest := d.members[len(d.members)-1]
	d.withLeader(func(ctx context.Context, leader string) error {
		if !d.driver.isSettled(ctx, leader, d.members) {
			return fmt.Errorf("the others do not follow %s yet", leader)
		}
		if leader == highest {
			return nil
		}
		return errors.Join(fmt.Errorf("%s leads", leader), d.driver.handOver(ctx, leader, highest))
	})
}

// withLeader repeats the work until there is a leader and it succeeds.
func (d *database) withLeader(work func(ctx context.Context, leader string) error) {
	d.h.T.Helper()
	d.h.Eventually(func() error {
		at := slices.IndexFunc(d.members, func(member string) bool { return d.leads(d.h.Ctx, member) })
		if at < 0 {
			return errors.New("no member leads")
		}
		ctx, cancel := context.WithTimeout(d.h.Ctx, adminTimeout)
		defer cancel()
		return work(ctx, d.members[at])
	})
}

func (d *database) leads(ctx context.Context, member string) bool {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return d.driver.leads(ctx, member)
}

// countLeaderChanges follows the leader from the highest pod on, until stop is closed and one is found.
func (d *database) countLeaderChanges(ctx context.Context, stop <-chan struct{}) (changes int) {
	leader := d.members[len(d.members)-1]
	for ticks := time.Tick(leaderInterval); ctx.Err() == nil; <-ticks {
		if !d.leads(ctx, leader) {
			at := slices.IndexFunc(d.members, func(member string) bool { return member != leader && d.leads(ctx, member) })
			if at < 0 {
				continue
			}
			leader, changes = d.members[at], changes+1
		}
		select {
		case <-stop:
			return changes
		default:
		}
	}
	return changes
}
