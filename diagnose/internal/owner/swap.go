package owner

import (
	"fmt"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

// groupList is how a script reads an owner's groups. It claims that none of their ids meets a JMESPath condition.
type groupList func(claim, condition string) []report.Check

// groupsOn reads them off the owner's interfaces.
func (c claim) groupsOn(enis []fact.Interface) groupList {
	return func(claim, condition string) []report.Check {
		return c.nothingIn(enis, inquiry.Some(idsOf(enis))+" "+claim, "NetworkInterfaces[].Groups[].GroupId | [?"+condition+"]")
	}
}

// groupsIn reads them from the owner's own API, at a JMESPath that lists ids.
func (c claim) groupsIn(who, operation, path string, args ...plan.Arg) groupList {
	return func(claim, condition string) []report.Check {
		return []report.Check{c.in.AWS.Check(who+" "+claim, operation, path+" | [?"+condition+"]", args...)}
	}
}

func freeOf(list groupList, going []fact.ID) []report.Check {
	return list("is free of "+plan.Join(going, ", "), "contains("+plan.List(going)+", @)")
}

func unchanged(list groupList, had []fact.ID) []report.Check {
	return list("has gained nothing since the diagnosis", "!contains("+plan.List(had)+", @)")
}

func chooseGroup(who string, going []fact.ID) plan.Step {
	return plan.Manual(fmt.Sprintf("Choose another security group for %s in place of %s: it has no other, and needs one.", who, plan.Join(going, ", ")))
}

// swap is a step that replaces an owner's groups by those that stay. Set makes the command for a list of groups.
// Since that replaces the whole list, the script first checks that nobody has added a group.
func swap(h Hold, who string, groups []fact.ID, list groupList, set func([]fact.ID) report.Command) plan.Step {
	going, staying := h.split(groups)
	if len(staying) == 0 {
		return chooseGroup(who, going)
	}
	step := asking(report.RiskTraffic, fmt.Sprintf("Take %s off %s, and keep %s.", plan.Join(going, ", "), who, plan.Join(staying, ", ")),
		report.Action{Proof: unchanged(list, groups), Run: set(staying), Await: freeOf(list, going)})
	step.Affects = []string{"Traffic of " + who + " that only " + plan.Join(going, ", ") + " allows will stop."}
	step.Undo, step.UndoNote = []report.Command{set(groups)}, "It works only while the group exists."
	return step
}

// swapOnInterfaces takes groups off interfaces that are the caller's to change. Those with the same groups are one step.
func (c claim) swapOnInterfaces(who string) func(Hold, []fact.Interface) []plan.Step {
	return func(h Hold, wearing []fact.Interface) (steps []plan.Step) {
		stepOf := map[string]int{}
		for _, eni := range wearing {
			step := swap(h, who, eni.Groups, c.groupsOn([]fact.Interface{eni}), func(groups []fact.ID) report.Command {
				return c.in.AWS.Command("ec2 modify-network-interface-attribute", plan.Flag("network-interface-id", eni.ID), plan.Flag("groups", groups...))
			})
			for i := range step.Actions {
				step.Actions[i].Await, step.Actions[i].Tolerate = nil, []string{interfaceNotFound}
			}
			if i, found := stepOf[step.Summary]; found {
				steps[i].Actions, steps[i].Undo = append(steps[i].Actions, step.Actions...), append(steps[i].Undo, step.Undo...)
				continue
			}
			stepOf[step.Summary] = len(steps)
			steps = append(steps, step)
		}
		return steps
	}
}
