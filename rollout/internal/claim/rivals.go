package claim

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/keymutex"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

const workloadIndex = "resourcePluginWorkload"

// Rivals finds the Rollouts that want the same workload. It serves every plugin Rollout.
type Rivals struct {
	rollouts cache.Indexer
	newest   func(cached *rawrollout.Rollout) *rawrollout.Rollout
	locks    keymutex.KeyMutex
	// all is held for writing by a list, which would otherwise need several of the locks at once.
	all sync.RWMutex
}

// NewRivals indexes an informer that has not been started. newest makes up for a cache that lacks our latest write.
func NewRivals(rollouts cache.SharedIndexInformer, newest func(*rawrollout.Rollout) *rawrollout.Rollout) (*Rivals, error) {
	return &Rivals{rollouts: rollouts.GetIndexer(), newest: newest, locks: keymutex.NewHashed(64)}, rollouts.AddIndexers(cache.Indexers{workloadIndex: indexByWorkload})
}

// indexByWorkload files a Rollout under every name that may be its workload's.
func indexByWorkload(item any) ([]string, error) {
	object, ok := item.(*rawrollout.Rollout)
	if !ok {
		return nil, nil
	}
	spec := object.Outline().Spec
	names := []string{cmp.Or(spec.WorkloadRef.Name, object.Name)}
	if block := spec.ResourcePlugin; block != nil {
		names[0] = cmp.Or(block.WorkloadRef.Name, names[0])
		for _, ref := range block.WorkloadRefs {
			names = append(names, ref.Name)
		}
	}
	for _, claim := range claimed(api.ParseClaim(object.Annotations[api.ClaimAnnotation])) {
		names = append(names, claim.Name)
	}
	for i, name := range names {
		names[i] = object.Namespace + "/" + name
	}
	return names, nil
}

// lock keeps two Rollouts from each finding no rival and then both storing a claim.
func (r *Rivals) lock(own *api.Rollout, workload *api.Claim) (unlock func()) {
	key := own.Namespace + "/" + workload.Name
	r.all.RLock()
	r.locks.LockKey(key)
	return func() {
		_ = r.locks.UnlockKey(key)
		r.all.RUnlock()
	}
}

// lockAll is lock for any number of workloads.
func (r *Rivals) lockAll() (unlock func()) {
	r.all.Lock()
	return r.all.Unlock
}

// find names a Rollout that has a better right to the workload, if there is one.
func (r *Rivals) find(own *api.Rollout, workload *api.Claim) string {
	items, _ := r.rollouts.ByIndex(workloadIndex, own.Namespace+"/"+workload.Name)
	for _, item := range items {
		cached := item.(*rawrollout.Rollout)
		if cached.GetName() == own.Name {
			continue
		}
		if other, err := r.newest(cached).Decode(); err == nil && outranks(other, own, workload) {
			return other.Name
		}
	}
	return ""
}

// hasBetterRight is true if the Rollout has never adopted the workload that it claims, and another outranks it.
func (r *Rivals) hasBetterRight(own *api.Rollout, claim *api.Claim) bool {
	return !hasAdopted(own, claim) && r.find(own, claim) != ""
}

// hasAdopted asks the status, which is not copied along with the annotations. The first release stored no name there.
func hasAdopted(rollout *api.Rollout, workload *api.Claim) bool {
	if len(rollout.Members()) > 0 {
		return rollout.Status.StableRS != "" && rollout.Member(workload.Name).NewRevision != ""
	}
	return rollout.Status.StableRS != "" && sameWorkload(rollout.Claim(), workload)
}

// outranks prefers the Rollout that has claimed the workload, and between two that have not, the older.
func outranks(other, own *api.Rollout, workload *api.Claim) bool {
	otherClaims, ownClaims := covers(other.Claim(), workload), covers(own.Claim(), workload)
	switch {
	case otherClaims && ownClaims:
		// This happens when a Rollout is copied along with its annotations.
		return hasAdopted(other, workload) || isOlder(other, own)
	case otherClaims || ownClaims:
		return otherClaims
	}
	return other.DeletionTimestamp == nil && covers(other.WantedClaim(), workload) && isOlder(other, own)
}

func covers(claim, workload *api.Claim) bool {
	return slices.ContainsFunc(claimed(claim), func(each api.Claim) bool { return sameWorkload(&each, workload) })
}

// claimed returns a claim for each workload that this one, which may be nil, keeps from other Rollouts.
func claimed(claim *api.Claim) []api.Claim {
	if claim == nil {
		return nil
	}
	return append(claim.Each(), claimed(claim.Next)...)
}

func isOlder(a, b *api.Rollout) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
