package plan

import (
	"cmp"
	"slices"

	"stackdiag/diagnose/report"
)

// Phase orders the steps that do not depend on each other.
type Phase int

// The phases. Leaks go before idle rules, and new access is granted before anything is taken away.
const (
	Sweep Phase = iota
	Grant
	Release
	Revoke
	Remove
	// Finish steps act on the stack. They come after all others, in the order in which they were added.
	Finish
)

// Step is a step with its place in the graph of what holds what.
type Step struct {
	report.Step
	Phase Phase
	// Frees are the ids of what the step helps to free.
	Frees []string
	// After are the ids that must be free before the step can run.
	After []string
}

// ThenRetry ends an instruction whose effect no read can show, so that diagnosing again would give the same plan.
const ThenRetry = " Then retry by hand: only a retry shows whether that worked."

// Manual is a step that a person must take.
func Manual(instruction string, frees ...string) Step {
	return Step{Step: report.Step{Summary: instruction, Risk: report.RiskNone}, Phase: Release, Frees: frees}
}

// Complete fills in a step's commands from its actions. A step with a command that could not be built safely is left
// to a person.
func Complete(step report.Step) report.Step {
	step.Commands = append([]report.Command{}, step.Commands...)
	safe := step.Done == nil || step.Done.Read != nil
	for _, action := range step.Actions {
		step.Commands = append(step.Commands, action.Run)
		safe = safe && action.Run != nil && (action.Skip == nil || action.Skip.Read != nil)
		for _, check := range slices.Concat(action.Proof, action.Await, action.Verify) {
			safe = safe && check.Read != nil
		}
	}
	step.Undo = slices.DeleteFunc(append([]report.Command{}, step.Undo...), func(c report.Command) bool { return c == nil })
	if !safe || slices.ContainsFunc(step.Commands, func(c report.Command) bool { return c == nil }) {
		step.Summary += " Do this by hand: a name in it is not safe to put in a command."
		step.Commands, step.Actions, step.Done = []report.Command{}, nil, nil
	}
	if len(step.Commands) == 0 {
		step.Confirm = false
	}
	return step
}

// Order puts each step after those that free what it needs. Beyond that, steps that run unasked come first, and those
// that need a person come as late as they can, since they end the script.
func Order(steps []Step) []report.Step {
	steps = slices.Clone(steps)
	freeing := map[string][]int{}
	for i := range steps {
		steps[i].Step = Complete(steps[i].Step)
		for _, id := range steps[i].Frees {
			freeing[id] = append(freeing[id], i)
		}
	}
	type place struct {
		seen          bool
		stalls, depth int // stalls is 1 for a step that needs a person, and 2 for one that waits for such a step
	}
	places := make([]place, len(steps))
	var locate func(i int) place
	locate = func(i int) place {
		if places[i].seen {
			return places[i]
		}
		places[i].seen = true
		if len(steps[i].Commands) == 0 {
			places[i].stalls = 1
		}
		for _, id := range steps[i].After {
			for _, j := range freeing[id] {
				if before := locate(j); j != i {
					places[i].depth = max(places[i].depth, before.depth+1)
					places[i].stalls = max(places[i].stalls, min(2*before.stalls, 2))
				}
			}
		}
		return places[i]
	}
	order := make([]int, len(steps))
	for i := range steps {
		order[i] = i
		locate(i)
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := steps[i], steps[j]
		if a.Phase == Finish || b.Phase == Finish {
			return cmp.Compare(a.Phase, b.Phase)
		}
		return cmp.Or(cmp.Compare(places[i].stalls, places[j].stalls), cmp.Compare(places[i].depth, places[j].depth),
			cmp.Compare(asks(a), asks(b)), cmp.Compare(a.Phase, b.Phase))
	})
	ordered := make([]report.Step, len(steps))
	for n, i := range order {
		ordered[n] = steps[i].Step
	}
	return ordered
}

func asks(s Step) int {
	if s.Confirm {
		return 1
	}
	return 0
}
