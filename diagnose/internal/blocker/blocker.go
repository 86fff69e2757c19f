// Package blocker has the rules for resources outside the network, each of which looks at one resource.
package blocker

import (
	"slices"

	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/network"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

// rule looks for what holds a resource that must go.
type rule struct {
	// types are the resource types that it is for. None stands for every custom resource.
	types []string
	check func(subject)
	// whole is set if it sees all that usually holds these types. Only then does finding nothing mean "retry".
	whole bool
}

var rules = []rule{
	{[]string{deletion.TypeRole}, role, true},
	{[]string{deletion.TypeBucket}, bucket, true},
	{[]string{deletion.TypeRepository}, repository, true},
	{nil, customResource, false},
	{[]string{deletion.TypeNodegroup}, nodegroup, true},
	{[]string{deletion.TypeCluster}, cluster, true},
	{[]string{deletion.TypeScalingGroup}, scalingGroup, false},
	{[]string{deletion.TypeDatabase, deletion.TypeDBCluster}, database, false},
	{[]string{deletion.TypeBalancer}, balancer, false},
	{databaseSettings, databaseSetting, true},
	{[]string{"AWS::CertificateManager::Certificate"}, certificate, true},
	{[]string{deletion.TypeFunction, "AWS::Lambda::Version"}, edgeFunction, false},
}

func (r rule) covers(m *deletion.Member) bool {
	return slices.Contains(r.types, m.Type) || r.types == nil && m.Custom()
}

// Covers reports whether a rule looks at a resource, and whether that rule sees all that usually holds it.
func Covers(m *deletion.Member) (covered, whole bool) {
	i := slices.IndexFunc(rules, func(r rule) bool { return r.covers(m) })
	return i >= 0, i >= 0 && rules[i].whole
}

// Trace runs the rules on all that must go. What a retained database needs is settled first, since the network must then
// stay for it; the other rules follow the network's, whose steps may end a role's instances.
func Trace(set *deletion.Set) network.Outcome {
	run := func(early bool) {
		for _, m := range set.Having(deletion.Goes) {
			for _, r := range rules {
				if r.covers(m) && slices.Contains(databaseSettings, m.Type) == early {
					r.check(subject{m, set, set.In})
				}
			}
		}
	}
	run(true)
	outcome := network.Trace(set)
	run(false)
	return outcome
}

// subject is the resource that a rule looks at.
type subject struct {
	*deletion.Member
	set *deletion.Set
	in  *inquiry.Inquiry
}

// blocked is a blocker finding on the resource, for the rule to add to.
func (s subject) blocked(code report.Code, message string, holders ...report.Ref) report.Finding {
	return report.Finding{Code: code, Severity: report.Blocker, Resource: s.Ref(), Holders: holders, Message: message}
}

// instruct adds a step for a person.
func (s subject) instruct(instruction string) { s.in.Plan(plan.Manual(instruction, s.Physical)) }
