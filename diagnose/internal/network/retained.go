package network

import (
	"slices"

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
	for _, m := range t.set.Having(deletion.Goes, deletion.TypeGroup, deletion.TypeSubnet, deletion.TypeAttachment) {
		found := t.targetOf(m)
		if found == nil {
			continue
		}
		enis, how := t.interfacesOf(found)
		var retained holdings
		for _, eni := range enis {
			for _, o := range t.ownersOf(eni) {
				if o.Fate == deletion.Retained {
					retained.add(o, eni, m.Physical)
				}
			}
		}
		for _, held := range retained.all {
			f := held.finding(found.ref, how)
			KeepFor(t.set, m, *f.Owner, f.Holders...)
		}
	}
	t.keepNeeded(deletion.TypeSubnet, "AWS::RDS::DBSubnetGroup", "AWS::ElastiCache::SubnetGroup")
	t.keepNeeded(deletion.TypeGateway, deletion.TypeAttachment)
	t.keepNeeded(deletion.TypeRouteTable, "AWS::EC2::SubnetRouteTableAssociation")
	for _, vpc := range t.set.Having(deletion.Goes, deletion.TypeVPC) {
		for _, m := range t.set.Having(deletion.Retained, deletion.TypeGroup, deletion.TypeSubnet, deletion.TypeRouteTable, deletion.TypeAttachment, deletion.TypeEndpoint) {
			if string(t.vpcOf(m)) == vpc.Physical {
				KeepFor(t.set, vpc, report.Owner{Ref: m.Ref(), Confirmed: true}, m.Ref())
			}
		}
	}
}

// keepNeeded retains the resources of one type that the template ties to a retained resource of the other types.
func (t *teardown) keepNeeded(needed string, by ...string) {
	for _, retained := range t.set.Having(deletion.Retained, by...) {
		for _, m := range t.set.Having(deletion.Goes, needed) {
			if m.Stack == retained.Stack && slices.Contains(retained.Declaration().Needs, m.Logical) {
				KeepFor(t.set, m, report.Owner{Ref: retained.Ref(), Confirmed: true}, retained.Ref())
			}
		}
	}
}

// vpcOf is the VPC that a resource is in, or empty if the resource no longer exists.
func (t *teardown) vpcOf(m *deletion.Member) fact.ID {
	switch m.Type {
	case deletion.TypeAttachment:
		return t.vpcOfAttachment(m)
	case deletion.TypeGroup:
		if id := deletion.GroupID(t.in, m); id != "" {
			if group, _ := inquiry.Need(t.in, fact.GroupWithID, id); group != nil {
				return group.VPC
			}
		}
	case deletion.TypeSubnet:
		if subnet, _ := inquiry.Need(t.in, fact.SubnetWithID, m.Physical); subnet != nil {
			return subnet.VPC
		}
	case deletion.TypeRouteTable:
		if table, _ := inquiry.Need(t.in, fact.RouteTableWithID, m.Physical); table != nil {
			return table.VPC
		}
	case deletion.TypeEndpoint:
		if endpoint, _ := inquiry.Need(t.in, fact.EndpointWithID, m.Physical); endpoint != nil {
			return endpoint.VPC
		}
	}
	return ""
}
