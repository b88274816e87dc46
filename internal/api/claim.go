package api

import (
	"encoding/json"
	"slices"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Claim is the plugin and workload that a Rollout has taken on, kept so that they can be released after the
// spec has changed. The claim of a list has Members or Leaving, and no workload of its own.
type Claim struct {
	Plugin string `json:"plugin"`
	resourceplugin.WorkloadRef
	// Rollout names the Rollout that made the claim, so that a copy of the annotation claims nothing. The first
	// release did not write it.
	Rollout string `json:"rollout,omitempty"`
	// Next is the workload that the spec names now. The plugin has been asked to take it on, and this one is
	// released only once it has.
	Next *Claim `json:"next,omitempty"`
	// Members are the list that is in force. An edit of the spec's list may have to wait for an update to end.
	Members []resourceplugin.WorkloadRef `json:"members,omitempty"`
	// Leaving are former members that are being released.
	Leaving []FormerMember `json:"leaving,omitempty"`
}

// FormerMember keeps what releasing a workload takes, since the status no longer has it.
type FormerMember struct {
	resourceplugin.WorkloadRef
	Status pluginapi.MemberStatus `json:"status"`
}

// IsList reports whether this is the claim of a list. It may be nil.
func (c *Claim) IsList() bool { return c != nil && c.Name == "" }

// Is reports whether two claims name the same plugin and workloads in the same way. Either may be nil.
func (c *Claim) Is(other *Claim) bool {
	return c != nil && other != nil && c.Plugin == other.Plugin && c.WorkloadRef == other.WorkloadRef && slices.Equal(c.Members, other.Members)
}

// Workloads returns the members, or the one workload. The claim may be nil.
func (c *Claim) Workloads() []resourceplugin.WorkloadRef {
	switch {
	case c == nil:
		return nil
	case c.IsList():
		return c.Members
	}
	return []resourceplugin.WorkloadRef{c.WorkloadRef}
}

// Of returns the claim that this plugin and Rollout would have on one workload alone.
func (c *Claim) Of(workload resourceplugin.WorkloadRef) *Claim {
	return &Claim{Plugin: c.Plugin, WorkloadRef: workload, Rollout: c.Rollout}
}

// Includes reports whether the claim, which may be nil, names the plugin and the one workload of the other.
func (c *Claim) Includes(single *Claim) bool {
	return c != nil && c.Plugin == single.Plugin && slices.Contains(c.Workloads(), single.WorkloadRef)
}

// WantedClaim is what the spec asks for, or nil if it names no workload.
func (r *Rollout) WantedClaim() *Claim {
	refs, err := r.Workloads()
	if err != nil || r.Plugin == nil {
		return nil
	}
	claim := &Claim{Plugin: CanonicalPluginName(r.Plugin.Name), Rollout: r.Name, Members: refs}
	if !r.ListsWorkloads() {
		return claim.Of(refs[0])
	}
	return claim
}

// Claim returns the Rollout's claim, or nil if it has made none.
func (r *Rollout) Claim() *Claim {
	if claim := ParseClaim(r.Annotations[ClaimAnnotation]); claim != nil && (claim.Rollout == "" || claim.Rollout == r.Name) {
		return claim
	}
	return nil
}

// ParseClaim returns nil unless the text is a ClaimAnnotation.
func ParseClaim(text string) *Claim {
	var claim Claim
	if err := json.Unmarshal([]byte(text), &claim); err != nil {
		return nil
	}
	return &claim
}

// Each returns a claim for each of the workloads, and then for each former member.
func (c *Claim) Each() (each []Claim) {
	for _, ref := range c.Workloads() {
		each = append(each, *c.Of(ref))
	}
	for _, former := range c.Leaving {
		each = append(each, *c.Of(former.WorkloadRef))
	}
	return each
}
