package members

// This file names the revisions of the whole list. A name begins as a digest of the members' revisions, but it is
// only a name: it stays when a member joins or leaves, so that such an edit is no update.

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func revisionNames(rollout *api.Rollout, members []pluginapi.MemberStatus) (stable, next string) {
	status, history := rollout.Status, rollout.PluginStatus.Revisions
	stableOfEach, newOfEach := Revisions(members)
	if stable = status.StableRS; stable == "" {
		stable = nameOf(stableOfEach, history, "")
	}
	hasAnotherUpdate := func(member pluginapi.MemberStatus) bool {
		return updateOf(member) != updateOf(storedStatus(rollout, member.Name))
	}
	switch {
	case !slices.ContainsFunc(members, pluginapi.MemberStatus.Changed):
		return stable, stable
	case !slices.ContainsFunc(members, hasAnotherUpdate):
		return stable, status.CurrentPodHash
	}
	return stable, nameOf(newOfEach, history, stable)
}

// updateOf is the revision that a member is to be updated to, or is empty.
func updateOf(member pluginapi.MemberStatus) string {
	if member.Changed() {
		return member.NewRevision
	}
	return ""
}

// Revisions returns each member's stable and new revision, by its name.
func Revisions(members []pluginapi.MemberStatus) (stable, next map[string]string) {
	stable, next = map[string]string{}, map[string]string{}
	for _, member := range members {
		stable[member.Name], next[member.Name] = member.StableRevision, member.NewRevision
	}
	return stable, next
}

// nameOf returns the name that the history has for these revisions, or else a free one. It is never the taken one.
func nameOf(revisions map[string]string, history []pluginapi.Revision, taken string) string {
	for _, known := range history {
		if known.Hash != taken && maps.Equal(known.Members, revisions) {
			return known.Hash
		}
	}
	// Maps are printed in the order of their keys.
	name := digest(fmt.Sprint(revisions))
	for name == taken || slices.ContainsFunc(history, func(known pluginapi.Revision) bool { return known.Hash == name }) {
		name = digest(name)
	}
	return name
}

// jointRevision is what the joint report calls one of a member's revisions.
func jointRevision(list pass.List, member pluginapi.MemberStatus, revision string) string {
	switch revision {
	case "":
		return ""
	case member.StableRevision:
		return list.Stable
	case member.NewRevision:
		return list.New
	}
	return digest(member.Name + "/" + revision)
}

// digest looks like the hash of a pod template.
func digest(text string) string {
	hash := fnv.New32a()
	hash.Write([]byte(text))
	return rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
}
