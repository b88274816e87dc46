package permit

// This file turns the readings into roles, and into the obstacles that keep a pod from being taken or a step from ending.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const (
	roleProbeName = "the leader probe"
	noAnswerYet   = "it has not answered yet"
	// orderPatience is how long an abort waits to learn which of the pods that have to go back fail a check.
	orderPatience = 5 * time.Second
)

func checkName(check pluginapi.Check) string { return "check " + check.Name }

type role int

const (
	follower role = iota
	leader
	unknownRole
)

// probeID ties an analysis to the lineup, since it is too slow to be run in every round.
func (v view) probeID(name string, call pluginapi.Call, member pass.Member) pass.CallID {
	id := pass.CallID{Name: name, Pod: string(member.UID)}
	if call.Analysis != nil {
		id.Occasion = v.lineup
	}
	return id
}

// read also says whether the reading is fresh enough to act on.
func (v view) read(name string, call pluginapi.Call, member pass.Member) (pass.Reading, bool) {
	reading := v.Readings[v.probeID(name, call, member)]
	return reading, reading.Verdict != pass.Unanswered && (call.Analysis != nil || reading.Round == v.round)
}

func (v view) probesRoles() bool { return v.Spec.Leader != nil && len(v.Spec.Leader.MatchLabels) == 0 }

// roleReading is made up for a pod whose role takes no call to know.
func (v view) roleReading(member pass.Member) (reading pass.Reading, fresh bool) {
	switch {
	case v.Spec.Leader == nil || !member.Ready:
	case v.probesRoles():
		return v.read(roleProbeName, v.Spec.Leader.Call, member)
	case labels.SelectorFromValidatedSet(v.Spec.Leader.MatchLabels).Matches(labels.Set(member.Labels)):
		return pass.Reading{Verdict: pass.Passed}, true
	}
	return pass.Reading{Verdict: pass.Failed}, true
}

// roleOf goes by the latest reading, fresh or not.
func (v view) roleOf(member pass.Member) role {
	switch reading, _ := v.roleReading(member); reading.Verdict {
	case pass.Passed:
		return leader
	case pass.Failed:
		return follower
	}
	return unknownRole
}

func (v view) namesWithRole(wanted role) (names []string) {
	for _, member := range v.Members {
		if !member.Temporary && v.roleOf(member) == wanted {
			names = append(names, member.Name)
		}
	}
	return names
}

func (v view) noPodLeads() bool {
	return v.Spec.Leader != nil && len(v.namesWithRole(leader))+len(v.namesWithRole(unknownRole)) == 0
}

// obstacle is a role that is not known, or a check that does not hold.
type obstacle struct {
	// name and timeout are the call's.
	name    string
	timeout time.Duration
	// member has no Pod if the obstacle is not about one.
	member  pass.Member
	problem string
	kind    obstacleKind
}

type obstacleKind int

const (
	// failing is a check that the pod's own answer, or the lack of one, has failed.
	failing obstacleKind = iota
	// unfulfilled is any other reason that is known.
	unfulfilled
	unanswered
	// unconfirmed has passed, but in an earlier round.
	unconfirmed
)

func (o obstacle) String() string {
	if o.member.Pod == nil {
		return fmt.Sprintf("%s: %s", o.name, o.problem)
	}
	return fmt.Sprintf("%s on pod %s: %s", o.name, o.member.Name, o.problem)
}

// wait names no pod while answers are merely on their way, as they are before each pod of a healthy update.
func (o obstacle) wait() string {
	if o.problem == noAnswerYet {
		return "waiting for the pods to answer their probes"
	}
	return "waiting for " + o.String()
}

func (o obstacle) isAbout(member pass.Member) bool {
	return o.member.Pod != nil && o.member.UID == member.UID
}

// obstacles lists all that there are among these members, with the more telling ones first.
func (v view) obstacles(members []pass.Member) (found []obstacle) {
	for _, member := range members {
		if reading, fresh := v.roleReading(member); !fresh || v.roleOf(member) == unknownRole {
			kind := map[pass.Verdict]obstacleKind{pass.Unanswered: unanswered, pass.Unreadable: unfulfilled, pass.Passed: unconfirmed, pass.Failed: unconfirmed}[reading.Verdict]
			problem := noAnswerYet
			if kind != unconfirmed {
				problem = cmp.Or(reading.Problem, problem)
			}
			found = append(found, obstacle{roleProbeName, application.Timeout(v.Spec.Leader.Call), member, problem, kind})
		}
	}
	for _, check := range v.Spec.Checks {
		found = append(found, v.obstaclesTo(check, members)...)
	}
	slices.SortStableFunc(found, func(a, b obstacle) int { return cmp.Compare(a.kind, b.kind) })
	return found
}

func (v view) obstaclesTo(check pluginapi.Check, members []pass.Member) (found []obstacle) {
	add := func(member pass.Member, problem string, kind obstacleKind) {
		found = append(found, obstacle{checkName(check), application.Timeout(check.Call), member, problem, kind})
	}
	for _, member := range members {
		if !member.Ready {
			add(member, "it is not ready", unfulfilled)
		}
	}
	if missing := v.missing(); missing > 0 {
		add(pass.Member{}, fmt.Sprintf("%d of %d pods are missing", missing, v.Total), unfulfilled)
	}
	if check.Pods == pluginapi.CheckLeaders && len(members) > 0 && v.noPodLeads() && !v.aborted() {
		add(pass.Member{}, "no pod leads", unfulfilled)
	}
	for _, member := range v.askedBy(check, members) {
		reading, fresh := v.read(checkName(check), check.Call, member)
		switch {
		case reading.Verdict == pass.Unanswered:
			add(member, cmp.Or(reading.Problem, noAnswerYet), unanswered)
		case reading.Verdict != pass.Passed && check.Pods == pluginapi.CheckOnce:
			add(member, reading.Problem, unfulfilled)
		case reading.Verdict != pass.Passed:
			add(member, reading.Problem, failing)
		case !v.hasPassed(reading.PassedSince, application.Duration(check.For)):
			add(member, "it has not held for "+check.For+" yet", unfulfilled)
		case !fresh:
			add(member, noAnswerYet, unconfirmed)
		}
	}
	return found
}

// askedBy lists the ready pods that a check is sent to.
func (v view) askedBy(check pluginapi.Check, members []pass.Member) []pass.Member {
	asked := slices.DeleteFunc(slices.Clone(members), func(member pass.Member) bool {
		switch check.Pods {
		case pluginapi.CheckFollowers:
			return !member.Ready || v.roleOf(member) != follower
		case pluginapi.CheckLeaders:
			return v.roleOf(member) != leader
		case pluginapi.CheckOnce:
			return !member.Ready || member.Temporary || v.hasYetToGoBack(member)
		}
		return !member.Ready
	})
	if check.Pods != pluginapi.CheckOnce || len(asked) == 0 {
		return asked
	}
	// A pod's own checks do not keep it from being taken, so one that stays is asked if there is one.
	stays := max(slices.IndexFunc(asked, func(member pass.Member) bool { return !v.isProposed(member.Name) && !v.hasPendingTurn(member) }), 0)
	return asked[stays : stays+1]
}

func fails(member pass.Member, obstacles []obstacle) bool {
	return slices.ContainsFunc(obstacles, func(o obstacle) bool { return o.kind == failing && o.isAbout(member) })
}

// inTheWayOf picks the obstacles that keep a pod from being taken, and those that would if they had not timed out.
func (v view) inTheWayOf(pod pass.Member, obstacles []obstacle) (blocking, overdue []obstacle) {
	// Pods of a superseded update that all fail a check would otherwise keep each other for good.
	failsAsSuperseded := v.isSuperseded(pod) && fails(pod, obstacles)
	since := v.Now
	if v.Delay != nil {
		since = v.Delay.Since.Time
	}
	for _, o := range obstacles {
		isCheckOnPod := o.name != roleProbeName && o.member.Pod != nil
		switch {
		case isCheckOnPod && v.hasYetToGoBack(o.member):
			if mayChangeOrder := o.kind >= unanswered; mayChangeOrder && !v.hasPassed(since, min(orderPatience, o.timeout)) {
				blocking = append(blocking, o)
			}
		case isCheckOnPod && (o.isAbout(pod) || (failsAsSuperseded && v.isSuperseded(o.member))):
		case !v.aborted() || !v.hasPassed(since, o.timeout):
			blocking = append(blocking, o)
		case o.kind != unconfirmed:
			overdue = append(overdue, o)
		}
	}
	return blocking, overdue
}

// StepWait says what keeps a step or stage from ending, or is empty.
func StepWait(s Situation) string {
	v := newView(s)
	if len(v.Turns) > 0 {
		return "waiting for the turn of pod " + v.Turns[0].Pod + " to end"
	}
	// The next step may be the one that replaces an unready pod, which no check must keep the user from.
	members := slices.DeleteFunc(slices.Clone(v.Members), func(member pass.Member) bool {
		return v.Promoted && !member.Ready && member.Revision != v.Goal.NewRevision
	})
	if obstacles := v.obstacles(members); len(obstacles) > 0 {
		return obstacles[0].wait()
	}
	return ""
}
