package owner

import (
	"fmt"
	"slices"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

const (
	interfaceNotFound = "InvalidNetworkInterfaceID.NotFound"
	maxFilterValues   = 200
	cannotUndo        = "It cannot be undone."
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
	if o.Fate == deletion.Retained {
		return []plan.Step{plan.Manual(o.Noun + " is retained on purpose, so no step touches it. Decide what it should have in place of what is being deleted.")}
	}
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
func (c claim) ending(o *Owner, leaving []fact.Interface, action report.Action) plan.Step {
	action.Await = append(action.Await, c.released(leaving)...)
	step := asking(report.RiskTraffic, "Delete "+o.Lower()+", since its subnets must go.", action)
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

// nothingIn claims that a query on these interfaces lists nothing.
func (c claim) nothingIn(enis []fact.Interface, claim, query string) (checks []report.Check) {
	for ids := range slices.Chunk(idsOf(enis), maxFilterValues) {
		checks = append(checks, c.in.AWS.Check(claim, "ec2 describe-network-interfaces", query,
			plan.Switch("include-managed-resources"), plan.Filter("network-interface-id", ids...)))
	}
	return checks
}

func (c claim) released(enis []fact.Interface) []report.Check {
	return c.nothingIn(enis, "AWS has removed "+inquiry.Some(idsOf(enis)), "NetworkInterfaces[].NetworkInterfaceId")
}

func (c claim) unattached(enis ...fact.Interface) []report.Check {
	return c.nothingIn(enis, "AWS has detached "+inquiry.Some(idsOf(enis)), "NetworkInterfaces[?Status!='available'].NetworkInterfaceId")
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
			idle := c.nothingIn([]fact.Interface{eni}, string(eni.ID)+" is detached and has no public address", "NetworkInterfaces[?Status!='available' || Association].NetworkInterfaceId")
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
