package owner

import (
	"fmt"
	"slices"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

const (
	describeInterfaces = "ec2 describe-network-interfaces"
	interfaceNotFound  = "InvalidNetworkInterfaceID.NotFound"
	maxFilterValues    = 200
	cannotUndo         = "It cannot be undone."
)

// Hold is all that one owner holds.
type Hold struct {
	Interfaces []fact.Interface
	// Goes reports whether a group, a subnet or a VPC is to be deleted.
	Goes func(fact.ID) bool
	// LosesGateway reports whether a VPC's internet gateway is to be detached.
	LosesGateway func(vpc fact.ID) bool
}

// split parts ids into those that go and those that stay.
func (h Hold) split(ids []fact.ID) (going, staying []fact.ID) {
	for _, id := range ids {
		if h.Goes(id) {
			going = append(going, id)
		} else {
			staying = append(staying, id)
		}
	}
	return going, staying
}

// remaining are the owner's subnets that it can stay in.
func (h Hold) remaining(subnets []fact.ID) (going, staying []fact.ID) {
	if h.Goes(h.Interfaces[0].VPC) {
		return subnets, nil
	}
	return h.split(subnets)
}

// Remedy is the smallest change that makes the owner let go. It deletes the owner only when its subnets must go.
func (o *Owner) Remedy(h Hold) (steps []plan.Step) {
	if o.discard != nil {
		return []plan.Step{o.discard(h.Interfaces)}
	}
	var leaving, wearing, public []fact.Interface
	for _, eni := range h.Interfaces {
		if h.Goes(eni.Subnet) || h.Goes(eni.VPC) {
			leaving = append(leaving, eni)
			continue
		}
		if slices.ContainsFunc(eni.Groups, h.Goes) {
			wearing = append(wearing, eni)
		}
		if eni.PublicIP != "" && h.LosesGateway(eni.VPC) {
			public = append(public, eni)
		}
	}
	if len(leaving) > 0 && o.vacate == nil || len(wearing) > 0 && o.regroup == nil {
		return []plan.Step{plan.Manual(o.advice)}
	}
	if len(leaving) > 0 {
		var ended bool
		if steps, ended = o.vacate(h, leaving); ended {
			return steps
		}
	}
	if len(wearing) > 0 {
		steps = append(steps, o.regroup(h, wearing)...)
	}
	if len(public) > 0 {
		steps = append(steps, plan.Manual("Take the public addresses off "+o.Lower()+", or keep the internet gateway: it is how they are reached."))
	}
	return steps
}

func asking(risk report.Risk, summary string, actions ...report.Action) plan.Step {
	return plan.Step{Phase: plan.Release, Step: report.Step{Summary: summary, Risk: risk, Confirm: true, Actions: actions, UndoNote: cannotUndo}}
}

// ending is a step that deletes an owner, and waits for its interfaces to follow.
func (c claim) ending(risk report.Risk, o *Owner, leaving []fact.Interface, run report.Command, tolerate ...string) plan.Step {
	step := asking(risk, "Delete "+o.Lower()+", since its subnets must go.", report.Action{Run: run, Tolerate: tolerate, Await: c.released(leaving)})
	step.Affects = append([]string{o.Noun + " stops working for good."}, o.Evidence...)
	return step
}

func idsOf(enis []fact.Interface) []fact.ID {
	ids := make([]fact.ID, len(enis))
	for i, eni := range enis {
		ids[i] = eni.ID
	}
	return ids
}

// noneOf claims that none of these interfaces meets a JMESPath condition.
func (c claim) noneOf(enis []fact.Interface, claim, condition string) (checks []report.Check) {
	for ids := range slices.Chunk(idsOf(enis), maxFilterValues) {
		checks = append(checks, c.in.AWS.Check(inquiry.Some(ids)+" "+claim, describeInterfaces, "NetworkInterfaces["+condition+"].NetworkInterfaceId",
			plan.Switch("include-managed-resources"), plan.Filter("network-interface-id", ids...)))
	}
	return checks
}

func (c claim) released(enis []fact.Interface) []report.Check {
	return c.noneOf(enis, "no longer there", "")
}

// swap is a step that replaces an owner's groups by those that stay. Set makes the command for a list of groups.
// Since that replaces the whole list, the script first checks that nobody has added a group.
func (c claim) swap(h Hold, who string, groups []fact.ID, wearing []fact.Interface, set func([]fact.ID) report.Command) plan.Step {
	going, staying := h.split(groups)
	if len(staying) == 0 {
		return plan.Manual(fmt.Sprintf("Choose another security group for %s: %s is all that it has, and it needs one.", who, plan.Join(going, ", ")))
	}
	step := asking(report.RiskTraffic, fmt.Sprintf("Take %s off %s, and keep %s.", plan.Join(going, ", "), who, plan.Join(staying, ", ")), report.Action{
		Proof: c.noneOf(wearing, "gained no group since the diagnosis", "?Groups[?!contains("+plan.List(groups)+", GroupId)]"),
		Run:   set(staying),
		Await: c.noneOf(wearing, "free of "+plan.Join(going, ", "), "?Groups[?contains("+plan.List(going)+", GroupId)]"),
	})
	step.Affects = []string{"Traffic of " + who + " that only " + plan.Join(going, ", ") + " allows will stop."}
	step.Undo, step.UndoNote = []report.Command{set(groups)}, "It works only while the group exists."
	return step
}

// swapOnInterfaces takes groups off interfaces that are the caller's to change. Those with the same groups are one step.
func (c claim) swapOnInterfaces(who string) func(Hold, []fact.Interface) []plan.Step {
	return func(h Hold, wearing []fact.Interface) (steps []plan.Step) {
		stepOf := map[string]int{}
		for _, eni := range wearing {
			step := c.swap(h, who, eni.Groups, []fact.Interface{eni}, func(groups []fact.ID) report.Command {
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

func (c claim) deleteInterface(eni fact.Interface, proof ...report.Check) report.Action {
	return report.Action{
		Proof: proof, Tolerate: []string{interfaceNotFound},
		Run: c.in.AWS.Command("ec2 delete-network-interface", plan.Flag("network-interface-id", eni.ID)),
	}
}

// deleteAsking deletes detached interfaces that are not proven harmless. EC2 refuses one that has been attached since.
func (c claim) deleteAsking(enis []fact.Interface) plan.Step {
	step := asking(report.RiskTraffic, "Delete "+inquiry.Count(len(enis), "detached interface")+".")
	for _, eni := range enis {
		step.Actions = append(step.Actions, c.deleteInterface(eni))
		step.Affects = append(step.Affects, string(eni.ID)+" ("+Ref(eni).Detail+") and its private address")
	}
	return step
}

// sweep deletes leaked interfaces. It runs unasked, so each delete first proves again that the interface is idle and
// that whatever it was made for has gone.
func (c claim) sweep(maker string, unused func(fact.Interface) report.Check) func([]fact.Interface) plan.Step {
	return func(enis []fact.Interface) plan.Step {
		step := plan.Step{Phase: plan.Sweep, Step: report.Step{
			Summary: fmt.Sprintf("Delete %s that %s leaked.", inquiry.Count(len(enis), "interface"), maker), Risk: report.RiskNone,
			Confirm: c.set.Predicting, UndoNote: "It cannot be undone, but nothing uses a leaked interface.",
		}}
		for _, eni := range enis {
			idle := c.noneOf([]fact.Interface{eni}, "is detached and has no public address", "?Status!='available' || Association")
			step.Actions = append(step.Actions, c.deleteInterface(eni, append(idle, unused(eni))...))
			step.Affects = append(step.Affects, string(eni.ID))
		}
		return step
	}
}

// Discard is the step that deletes an interface, if it is dead.
func (o *Owner) Discard(eni fact.Interface) (plan.Step, bool) {
	if o.discard == nil {
		return plan.Step{}, false
	}
	return o.discard([]fact.Interface{eni}), true
}
