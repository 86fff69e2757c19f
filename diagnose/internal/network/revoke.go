package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

func side(r fact.Rule) string {
	if r.Egress {
		return "egress"
	}
	return "ingress"
}

// permission is the command that authorizes or revokes a rule by its contents.
func (t *teardown) permission(verb string, r fact.Rule) report.Command {
	type pair struct {
		GroupID     fact.ID `json:"GroupId"`
		Description string  `json:",omitempty"`
	}
	entry := struct {
		Protocol         string `json:"IpProtocol"`
		FromPort, ToPort *int32 `json:",omitempty"`
		Pairs            []pair `json:"UserIdGroupPairs"`
	}{Protocol: r.Protocol, Pairs: []pair{{r.Peer, r.Description}}}
	if r.Protocol != "-1" {
		entry.FromPort, entry.ToPort = &r.FromPort, &r.ToPort
	}
	text, err := json.Marshal(entry)
	if err != nil {
		return nil
	}
	return t.in.AWS.Command("ec2 "+verb+"-security-group-"+side(r), plan.Flag("group-id", r.Host), plan.Flag("ip-permissions", "["+string(text)+"]"))
}

// revoke runs unasked only for rules that no template declares, whose peer has failed to delete and is on no interface.
func (t *teardown) revoke(found *target, set *ruleSet, u use) plan.Step {
	idle := u.known && u.worn == 0
	step := asking(plan.Revoke, fmt.Sprintf("Revoke %s naming %s.", inquiry.Count(len(set.rules), "rule"), found.id))
	step.UndoNote = "It works only while " + string(found.id) + " exists."
	var unworn []report.Check
	if idle {
		unworn = append(unworn, t.in.AWS.Check("no interface wears "+string(found.id), "ec2 describe-network-interfaces", "NetworkInterfaces[].NetworkInterfaceId",
			plan.Switch("include-managed-resources"), plan.Filter("group-id", found.id)))
	}
	if u.known && len(u.live) == 0 && !t.set.Predicting {
		step.Risk = report.RiskNone
	}
	if idle && set.kind == undeclared && found.failed() && !t.set.Predicting {
		step.Phase, step.Confirm = plan.Sweep, false
	}
	for _, r := range set.rules {
		// A rule keeps its id when somebody points it at another group.
		unchanged := t.in.AWS.Check(string(r.ID)+" still names "+string(r.Peer), "ec2 describe-security-group-rules",
			"SecurityGroupRules[?ReferencedGroupInfo.GroupId!='"+string(r.Peer)+"'].SecurityGroupRuleId", plan.Filter("security-group-rule-id", r.ID))
		step.Actions = append(step.Actions, report.Action{
			Proof:    append(slices.Clone(unworn), unchanged),
			Run:      t.in.AWS.Command("ec2 revoke-security-group-"+side(r.Rule), plan.Flag("group-id", r.Host), plan.Flag("security-group-rule-ids", r.ID)),
			Tolerate: []string{"InvalidSecurityGroupRuleId.NotFound", "InvalidPermission.NotFound", "InvalidGroup.NotFound"},
		})
		step.Undo = append(step.Undo, t.permission("authorize", r.Rule))
		step.Affects = append(step.Affects, fmt.Sprintf("%s: %s on %s (%s)", r.ID, describeRule(r.Rule), r.Host, r.host.Name))
	}
	return step
}

// replace offers the same access to a group that stays, before rules that carry traffic are revoked.
func (t *teardown) replace(found *target, set *ruleSet, u use) []plan.Step {
	successor := t.successor(u.live)
	if successor == "" {
		return nil
	}
	step := asking(plan.Grant, fmt.Sprintf("Give %s the access that %s has, before it is revoked.", successor, found.id))
	step.UndoNote = ""
	for _, r := range set.rules {
		next := r.Rule
		next.Peer, next.Description = successor, ""
		existing, _ := inquiry.Need(t.in, fact.RulesOnGroup, r.Host)
		if t.goes(r.Host) || t.set.FateOf(r.hostMember) == deletion.Goes || slices.ContainsFunc(existing, func(have fact.Rule) bool { return covers(have, next) }) {
			continue
		}
		step.Actions = append(step.Actions, report.Action{Run: t.permission("authorize", next), Tolerate: []string{"InvalidPermission.Duplicate"}})
		step.Undo = append(step.Undo, t.permission("revoke", next))
		step.Affects = append(step.Affects, fmt.Sprintf("It widens access: %s on %s, for everything that wears %s.", describeRule(next), r.Host, successor))
	}
	if len(step.Actions) == 0 {
		return nil
	}
	return []plan.Step{step}
}

func covers(have, want fact.Rule) bool {
	return have.Peer == want.Peer && have.Egress == want.Egress &&
		(have.Protocol == "-1" || have.Protocol == want.Protocol && have.FromPort <= want.FromPort && have.ToPort >= want.ToPort)
}

// successor is a group that stays and that all these interfaces wear too. eksctl's shared node group is best, since new
// nodes wear it as well. A VPC's default group is never offered: too much else has it.
func (t *teardown) successor(live []fact.Interface) (best fact.ID) {
	if len(live) == 0 {
		return ""
	}
	for _, id := range live[0].Groups {
		if t.goes(id) || slices.ContainsFunc(live, func(eni fact.Interface) bool { return !slices.Contains(eni.Groups, id) }) {
			continue
		}
		group, _ := inquiry.Want(t.in, fact.GroupWithID, id)
		switch {
		case group == nil || group.Name == "default":
		case group.Tags["aws:cloudformation:logical-id"] == "ClusterSharedNodeSecurityGroup" || strings.Contains(group.Name, "ClusterSharedNodeSecurityGroup"):
			return id
		default:
			best = cmp.Or(best, id)
		}
	}
	return best
}
