package network

import (
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/report"
)

// KeepFor retains a resource because a retained one needs it. Retention is intent: the holder is never touched.
func KeepFor(set *deletion.Set, m *deletion.Member, retained report.Owner, holders ...report.Ref) {
	set.In.Find(report.Finding{
		Code: "needed-by-retained", Severity: report.Blocker, Resource: m.Ref(), Holders: holders, Owner: &retained,
		Message: "It must be retained too: the retained " + retained.ID + " still needs it.",
	})
	set.Keep(m, "Set DeletionPolicy: Retain on "+m.Logical+" too, since the retained "+retained.ID+" needs it.")
}

// keepWhatRetainedNeeds comes before any tracing, so that no step frees what is going to stay.
func (t *teardown) keepWhatRetainedNeeds() {
	if len(t.set.Having(deletion.Retained)) == 0 {
		return
	}
	for _, m := range t.set.Having(deletion.Goes, deletion.TypeGroup, deletion.TypeSubnet, deletion.TypeAttachment) {
		if found := t.targetOf(m); found != nil {
			enis, _ := t.interfacesOf(found)
			t.keepForInterfaces(m, enis)
		}
	}
	t.keepNeeded(deletion.TypeSubnet, "AWS::RDS::DBSubnetGroup", "AWS::ElastiCache::SubnetGroup")
	t.keepNeeded(deletion.TypeGateway, deletion.TypeAttachment)
	t.keepNeeded(deletion.TypeRouteTable, typeAssociation)
	for _, vpc := range t.set.Having(deletion.Goes, deletion.TypeVPC) {
		for _, m := range t.set.Having(deletion.Retained) {
			if t.isIn(m, fact.ID(vpc.Physical)) {
				KeepFor(t.set, vpc, report.Owner{Ref: m.Ref(), Confirmed: true}, m.Ref())
			}
		}
		// A retained resource can also be in a subnet that is not the stack's.
		if t.set.Kept(vpc) == "" {
			enis, _ := inquiry.Need(t.in, fact.InterfacesInVPC, vpc.Physical)
			t.keepForInterfaces(vpc, enis)
		}
	}
}

func (t *teardown) keepForInterfaces(m *deletion.Member, enis []fact.Interface) {
	var retained holdings
	for _, eni := range enis {
		for _, o := range t.ownersOf(eni) {
			if t.unsure = t.unsure || o.Fate == deletion.Undecided; o.Fate == deletion.Retained {
				retained.add(o, eni, m.Physical)
			}
		}
	}
	for _, held := range retained.all {
		f := held.finding(m.Ref(), "")
		KeepFor(t.set, m, *f.Owner, f.Holders...)
	}
}

// keepNeeded retains the resources of one type that the template ties to a retained resource of the other types.
func (t *teardown) keepNeeded(needed string, by ...string) {
	for _, retained := range t.set.Having(deletion.Retained, by...) {
		for _, m := range t.set.Having(deletion.Goes, needed) {
			if m.Stack == retained.Stack && slices.Contains(retained.Declaration().Needs, m.Logical) {
				KeepFor(t.set, m, report.Owner{Ref: retained.Ref(), Confirmed: true}, retained.Ref())
				t.Fragile = t.Fragile || needed == deletion.TypeSubnet && t.set.Kept(retained) == ""
			}
		}
	}
}

// isIn reports whether a resource that still exists keeps a VPC from being deleted.
func (t *teardown) isIn(m *deletion.Member, vpc fact.ID) bool {
	id := fact.ID(m.Physical)
	switch m.Type {
	case deletion.TypeAttachment:
		return strings.HasSuffix(m.Physical, "|"+string(vpc)) || t.vpcOfAttachment(m) == vpc
	case deletion.TypeGroup:
		id = deletion.GroupID(t.in, m)
		return lists(t.in, fact.GroupsInVPC, vpc, func(g fact.Group) bool { return g.ID == id })
	case deletion.TypeSubnet:
		return lists(t.in, fact.SubnetsInVPC, vpc, func(s fact.Subnet) bool { return s.ID == id })
	case deletion.TypeRouteTable:
		return lists(t.in, fact.RouteTablesInVPC, vpc, func(table fact.Table) bool { return table.ID == id })
	case typeACL:
		return lists(t.in, fact.ACLsInVPC, vpc, func(acl fact.Table) bool { return acl.ID == id })
	case deletion.TypeEndpoint:
		return lists(t.in, fact.EndpointsInVPC, vpc, func(e fact.Endpoint) bool { return e.ID == id })
	case typeEgressGateway:
		return lists(t.in, fact.EgressGatewaysOnVPC, vpc, func(g fact.Resident) bool { return g.ID == id })
	}
	return false
}

func lists[T any](in *inquiry.Inquiry, query fact.Query[[]T], vpc fact.ID, is func(T) bool) bool {
	all, _ := inquiry.Need(in, query, vpc)
	return slices.ContainsFunc(all, is)
}
