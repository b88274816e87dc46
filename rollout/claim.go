package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

const workloadIndex = "resourcePluginWorkload"

// indexByWorkload files a Rollout under every name that may be its workload's.
func indexByWorkload(item any) ([]string, error) {
	object, ok := item.(*unstructured.Unstructured)
	if !ok || !api.IsPluginRollout(object) {
		return nil, nil
	}
	inBlock, _, _ := unstructured.NestedString(object.Object, "spec", "resourcePlugin", "workloadRef", "name")
	inSpec, _, _ := unstructured.NestedString(object.Object, "spec", "workloadRef", "name")
	keys := []string{object.GetNamespace() + "/" + cmp.Or(inBlock, inSpec, object.GetName())}
	text, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", api.ClaimAnnotation)
	if claim := api.ParseClaim(text); claim != nil {
		keys = append(keys, object.GetNamespace()+"/"+claim.Name)
	}
	return keys, nil
}

// wantedClaim returns nil if the spec names no workload.
func wantedClaim(rollout *api.Rollout) *api.Claim {
	ref, err := rollout.Workload()
	if err != nil || rollout.Plugin == nil {
		return nil
	}
	return &api.Claim{Plugin: api.CanonicalPluginName(rollout.Plugin.Name), WorkloadRef: ref}
}

// sameWorkload takes the plugin's word for the kind of a workload that is made from a template.
func sameWorkload(a, b *api.Claim) bool {
	if a == nil || b == nil || a.Name != b.Name {
		return false
	}
	if a.FromTemplate || b.FromTemplate {
		return a.Plugin == b.Plugin
	}
	return a.Kind == b.Kind
}

// claim stores the finalizer and the claim before the plugin is first run, and lets go of an earlier workload.
func (p *pass) claim() (api.Claim, error) {
	wanted, held := wantedClaim(p.rollout), p.rollout.Claim()
	finalizers := p.rollout.Finalizers
	claimed := held != nil && *held == *wanted && slices.Contains(finalizers, api.Finalizer)
	if claimed && p.rollout.Status.StableRS != "" {
		return *wanted, nil
	}
	if held != nil && (held.Plugin != wanted.Plugin || !sameWorkload(held, wanted)) {
		if err := p.release(*held); err != nil {
			return *wanted, err
		}
	}

	key := p.key.Namespace + "/" + wanted.Name
	p.claiming.LockKey(key)
	defer func() { _ = p.claiming.UnlockKey(key) }()
	if rival := p.rival(key, wanted); rival != "" {
		return *wanted, p.refuse(fmt.Errorf("workload %q is already managed by Rollout %q: delete one of the two Rollouts", wanted.Name, rival))
	}
	if claimed {
		return *wanted, nil
	}
	text, err := json.Marshal(wanted)
	if err != nil {
		return *wanted, err
	}
	if !slices.Contains(finalizers, api.Finalizer) {
		finalizers = append(finalizers, api.Finalizer)
	}
	return *wanted, p.patch(rolloutPatch{Metadata: metadataPatch{Finalizers: &finalizers, Annotations: mergepatch.Strings{api.ClaimAnnotation: new(string(text))}}})
}

// rival names a Rollout that has a better right to the workload.
func (p *pass) rival(key string, wanted *api.Claim) string {
	items, _ := p.Rollouts.GetIndexer().ByIndex(workloadIndex, key)
	for _, item := range items {
		other, err := api.FromUnstructured(p.newest(item.(*unstructured.Unstructured)))
		if err == nil && other.Name != p.key.Name && outranks(other, p.rollout, wanted) {
			return other.Name
		}
	}
	return ""
}

// outranks prefers the Rollout that has claimed the workload, and between two that have not, the older.
func outranks(other, own *api.Rollout, workload *api.Claim) bool {
	otherHolds, ownHolds := sameWorkload(other.Claim(), workload), sameWorkload(own.Claim(), workload)
	switch {
	case otherHolds && ownHolds:
		// Such as a copy of a Rollout, annotations and all.
		return other.Status.StableRS != "" || isOlder(other, own)
	case otherHolds || ownHolds:
		return otherHolds
	}
	return other.DeletionTimestamp == nil && sameWorkload(wantedClaim(other), workload) && isOlder(other, own)
}

func isOlder(a, b *api.Rollout) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
