package pass

// This file has the values that serve spec.resourcePlugin.application.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Application is what a pass knows of the program in the pods.
type Application struct {
	// Spec is the block in force, laid over its preset. If it is nil, so is the rest.
	Spec *pluginapi.Application
	// Leaving says that the block or the workload is being given up, so that only owed actions are left to send.
	Leaving bool
	// Members are sorted by name. MembersUnknown says that they could not be read.
	Members        []Member
	MembersUnknown bool
	Readings       map[CallID]Reading
	// Answer is the plugin's latest to a goal with a permit. It may be for another goal than the present one.
	Answer *Answer
}

// Member is one of the workload's pods that is not shutting down.
type Member struct {
	*corev1.Pod
	Revision string
	// Ready is false for a pod without an address.
	Ready      bool
	ReadySince time.Time
	// Temporary is true in the preview of a side-by-side update.
	Temporary bool
	// Workload is the UID of the pod's workload if that is one of a list, and Alone says that it has no other pod.
	Workload string
	Alone    bool
}

// CallID tells one call from another. A call's state lasts for as long as each pass asks for the same ID.
type CallID struct {
	// Name is how messages name the call, such as "check caught-up".
	Name string `json:"name"`
	// Pod is the UID of the pod that is called.
	Pod string `json:"pod"`
	// Occasion tells apart the uses of an action, or of an analysis, on one pod.
	Occasion string `json:"occasion,omitempty"`
}

// Purpose is what a call is for, which decides how its reply is read and when it is repeated.
type Purpose int

// The purposes of a call.
const (
	AsksRole Purpose = iota
	AsksHealth
	HandsOver
	Acts
)

// Call is a probe or an action that should be under way.
type Call struct {
	pluginapi.Call
	ID      CallID
	Purpose Purpose
	Target  *corev1.Pod
	// Pod and Successor are for templates. Pod is the target, unless that stands in for one that has gone.
	Pod, Successor application.Member
	// Round is set while something waits for this probe. When it changes, the probe is sent again at once.
	Round string
	// Recurs asks for an analysis to be run again even after it has given its answer.
	Recurs bool
}

// Lookup is the application.Lookup for the names of pod and successor.
func (c Call) Lookup(name string) (string, error) {
	subject, field, _ := strings.Cut(name, ".")
	member := c.Pod
	if subject == "successor" {
		member = c.Successor
	}
	if value, known := member.Value(field); known {
		return value, nil
	}
	return "", fmt.Errorf("{{%.80s}} has no value", name)
}

// Verdict is what a reply means.
type Verdict int

// A role probe has Passed on a leader and Failed on a follower.
const (
	Unanswered Verdict = iota
	Passed
	Failed
	Unreadable
)

// Reading is what last came of a call.
type Reading struct {
	Verdict Verdict
	// Problem completes a sentence about the pod. It has nothing of the reply.
	Problem string
	// Round is the one in which the call was sent.
	Round string
	// PassedSince is when the unbroken run of passes began.
	PassedSince time.Time
	// Result is the reply to a role probe.
	Result []byte
}

// ApplicationPlan is what to do about the application.
type ApplicationPlan struct {
	// Permit goes into the goal.
	Permit *resourceplugin.Permit
	// Calls are all that should be under way. Any other is stopped.
	Calls []Call
	Roles *pluginapi.Roles
	// Waiting says what the application keeps the next pod, or an owed action, waiting for.
	Waiting string
	// RecheckAfter is when time alone may change this plan, or 0.
	RecheckAfter time.Duration
}

// SameMoves reports whether two goals call for the same units to be taken.
func SameMoves(a, b resourceplugin.Goal) bool {
	return SameUnits(a, b) && a.StableRevision == b.StableRevision && a.Paused == b.Paused && a.RestartAt.Equal(b.RestartAt)
}

// SameOrder reports whether two permits put the same units first and last.
func SameOrder(a, b *resourceplugin.Permit) bool {
	return a != nil && b != nil && slices.Equal(a.First, b.First) && slices.Equal(a.Last, b.Last)
}

// SameProposal reports whether an answer to a goal with a permit tells nothing new.
func SameProposal(earlier *Answer, answer Answer) bool {
	return earlier != nil && earlier.Phase == answer.Phase && slices.Equal(earlier.Proposed, answer.Proposed) &&
		SameMoves(earlier.Goal, answer.Goal) && SameOrder(earlier.Goal.Permit, answer.Goal.Permit)
}
