package permit

// This file says what follows from the turns: the permit, the calls, and what is being waited for.

import (
	"cmp"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const (
	// tick is how often the clocks are looked at while something is waiting.
	tick = time.Second
	// batchPatience is how long after one pod of a batch the rest may follow on the same checks.
	batchPatience = 10 * time.Second
	// wayOutPatience is how long a wait has lasted before its message says how to get past it.
	wayOutPatience = 10 * time.Second
	// mostListed bounds the lists of pods in a permit's First and in the status.
	mostListed = 100
)

// Demand says how much a pass needs to know of the pods.
type Demand int

const (
	// AtRest needs nothing.
	AtRest Demand = iota
	// Moving keeps the roles and the checks' clocks up to date.
	Moving
	// EndingStep needs fresh readings, as does a pod that is waiting to be taken.
	EndingStep
)

// Plan returns what to do in a situation whose turns are up to date.
func Plan(s Situation, demand Demand) pass.ApplicationPlan {
	v := newView(s)
	obstacles := v.obstacles(v.lasting())
	plan := pass.ApplicationPlan{Permit: v.order(obstacles)}
	plan.Permit.Take = v.permitted(obstacles)
	isAwaited := demand == EndingStep || len(v.proposed) > 0 || slices.ContainsFunc(v.Turns, isPending)
	if demand == AtRest && !isAwaited && len(v.Turns) == 0 {
		return plan
	}
	plan.Calls, plan.Roles, plan.Waiting = slices.Concat(v.probes(isAwaited), v.actions()), v.roles(), v.withWayOut(v.waiting(obstacles))
	if isAwaited || len(v.Turns) > 0 {
		plan.RecheckAfter = tick
	}
	return plan
}

// order is a permit that lets nothing be taken.
func (v view) order(obstacles []obstacle) *resourceplugin.Permit {
	permit := &resourceplugin.Permit{Last: v.namesWithRole(leader)}
	// While no pod is known to lead, any that does not say may be the one. That orders nothing if hardly any says.
	if unknown := v.namesWithRole(unknownRole); len(permit.Last) == 0 && len(unknown) < min(len(v.lasting()), mostListed) {
		permit.Last = unknown
	}
	for _, turn := range v.Turns {
		if isPending(turn) {
			permit.First = append(permit.First, turn.Pod)
		}
	}
	// A pod whose turn has begun is not overtaken.
	if len(permit.First) > 0 {
		return permit
	}
	for _, o := range obstacles {
		if goesFirst := o.kind == failing && (v.hasYetToGoBack(o.member) || v.isSuperseded(o.member)); goesFirst && len(permit.First) < mostListed {
			permit.First = append(permit.First, o.member.Name)
		}
	}
	return permit
}

// proposalIsInOrder reports whether the plugin knew the present roles and failures when it made its proposal.
func (v view) proposalIsInOrder(obstacles []obstacle) bool {
	return v.hasAnswer() && pass.SameOrder(v.Answer.Goal.Permit, v.order(obstacles))
}

// permitted lets a batch go only once all of it is prepared.
func (v view) permitted(obstacles []obstacle) (pods []string) {
	isBeingPrepared := func(turn pluginapi.Turn) bool {
		return isPending(turn) && (turn.Stage != pluginapi.TurnTaking || !v.isStored(turn))
	}
	if v.MembersUnknown || !v.isOnCourse() || slices.ContainsFunc(v.Turns, isBeingPrepared) {
		return nil
	}
	// The checks hold between batches. They cannot hold within one, whose first pod is down.
	hasJustBegun := slices.ContainsFunc(v.Turns, func(turn pluginapi.Turn) bool {
		_, present := v.podOf(turn)
		return !present && !v.hasPassed(turn.Since.Time, batchPatience)
	})
	for _, turn := range v.Turns {
		if pod, present := v.podOf(turn); present && isPending(turn) {
			if blocking, _ := v.inTheWayOf(pod, obstacles); hasJustBegun || len(blocking) == 0 {
				pods = append(pods, pod.Name)
			}
		}
	}
	return pods
}

func (v view) forTemplates(member pass.Member) application.Member {
	reading, _ := v.roleReading(member)
	return application.Member{Name: member.Name, Address: member.Status.PodIP, Result: reading.Result}
}

// probes starts an analysis only while it is awaited. Roles are still read while leaving, since an action may use the reply.
func (v view) probes(isAwaited bool) (calls []pass.Call) {
	add := func(name string, call pluginapi.Call, purpose pass.Purpose, member pass.Member) {
		probe := pass.Call{Call: call, ID: v.probeID(name, call, member), Purpose: purpose, Target: member.Pod, Pod: v.forTemplates(member)}
		if isAwaited {
			probe.Round = v.round
		}
		probe.Recurs = purpose == pass.AsksRole && slices.ContainsFunc(v.Turns, func(turn pluginapi.Turn) bool {
			return turn.Stage == pluginapi.TurnHandover && turn.UID == string(member.UID)
		})
		if isAwaited || call.Analysis == nil {
			calls = append(calls, probe)
		}
	}
	for _, member := range v.Members {
		if v.probesRoles() && member.Ready {
			add(roleProbeName, v.Spec.Leader.Call, pass.AsksRole, member)
		}
	}
	if v.Leaving {
		return calls
	}
	for _, check := range v.Spec.Checks {
		for _, member := range v.askedBy(check, v.Members) {
			add(checkName(check), check.Call, pass.AsksHealth, member)
		}
	}
	return calls
}

func (v view) actions() (calls []pass.Call) {
	for _, turn := range v.Turns {
		callOf := v.actionCall
		if turn.Stage == pluginapi.TurnHandover {
			callOf = v.handoverCall
		}
		if call, isDue := callOf(turn); isDue && v.isStored(turn) {
			calls = append(calls, call)
		}
	}
	return calls
}

func (v view) roles() *pluginapi.Roles {
	if v.Spec.Leader == nil || v.MembersUnknown {
		return nil
	}
	leaders, unknown := v.namesWithRole(leader), v.namesWithRole(unknownRole)
	return &pluginapi.Roles{Leaders: leaders[:min(len(leaders), mostListed)], Unknown: unknown[:min(len(unknown), mostListed)]}
}

func (v view) waiting(obstacles []obstacle) (wait string) {
	keeps := func(pod pass.Member) string {
		if blocking, _ := v.inTheWayOf(pod, obstacles); len(blocking) > 0 {
			return blocking[0].wait()
		}
		return ""
	}
	for _, turn := range v.Turns {
		switch pod, present := v.podOf(turn); {
		case turn.Stage == pluginapi.TurnHandover:
			wait = cmp.Or(wait, v.handoverWait(turn, obstacles))
		case turn.Stage != pluginapi.TurnTaking:
			wait = cmp.Or(wait, v.actionWait(turn))
		case present:
			wait = cmp.Or(wait, keeps(pod))
		}
	}
	if len(v.Turns) == 0 && len(v.proposed) > 0 {
		return keeps(v.proposed[0].Member)
	}
	return wait
}

// withWayOut is for a revert or a fix that waits on the very pods which it would replace.
func (v view) withWayOut(wait string) string {
	hasLasted := wait != "" && v.Delay != nil && v.hasPassed(v.Delay.Since.Time, wayOutPatience)
	if abortWouldHelp := !v.aborted() && !v.CannotRevert && !v.Leaving && slices.ContainsFunc(v.Members, v.isSuperseded); hasLasted && abortWouldHelp {
		return wait + "; an abort would remove the pods of the earlier update, at the latest after the timeouts"
	}
	return wait
}
