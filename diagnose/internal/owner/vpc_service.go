package owner

import (
	"strings"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

func (c claim) endpoint() []*Owner {
	o := c.named(codeService, "Endpoint", report.Ref{Type: deletion.TypeEndpoint, ID: c.id})
	o.advice = "Change " + o.Lower() + ", or delete it, through whatever made it."
	endpoint, known := inquiry.Want(c.in, fact.EndpointWithID, c.id)
	switch {
	case !known:
		return []*Owner{c.place(o, nil)}
	case endpoint == nil:
		return []*Owner{c.vanished(o)}
	}
	o.Confirmed, o.Name = true, endpoint.Service
	o.Noun += " (" + endpoint.Service + ")"
	if strings.HasSuffix(endpoint.Service, ".guardduty-data") {
		o.Related = []report.Ref{{Type: "AWS::Service", ID: "guardduty.amazonaws.com", Name: "GuardDuty"}}
		o.Evidence = []string{"GuardDuty Runtime Monitoring reports through it, so tell whoever runs security."}
	}
	if !endpoint.RequesterManaged {
		o.vacate = func(h Hold, leaving []fact.Interface) ([]plan.Step, bool) {
			going, staying := h.remaining(endpoint.Subnets)
			if len(staying) == 0 {
				return []plan.Step{c.ending(o, leaving, DeleteEndpoint(c.in, endpoint.ID))}, true
			}
			return []plan.Step{c.shrinkEndpoint(o, "subnet-ids", going, c.released(leaving))}, false
		}
		o.regroup = func(h Hold, wearing []fact.Interface) []plan.Step {
			going, staying := h.split(endpoint.Groups)
			if len(staying) == 0 {
				return []plan.Step{chooseGroup(o.Lower(), going)}
			}
			step := c.shrinkEndpoint(o, "security-group-ids", going, freeOf(c.groupsOn(wearing), going))
			return []plan.Step{step}
		}
	}
	return []*Owner{c.place(o, endpoint.Tags)}
}

// DeleteEndpoint is the action that deletes a VPC endpoint, and waits for it to go.
func DeleteEndpoint(in *inquiry.Inquiry, id fact.ID) report.Action {
	gone := in.AWS.Check(string(id)+" has gone", "ec2 describe-vpc-endpoints", "VpcEndpoints[?State!='deleted' && State!='Deleted'].VpcEndpointId",
		plan.Filter("vpc-endpoint-id", id))
	return report.Action{
		Run: in.AWS.Command("ec2 delete-vpc-endpoints", plan.Flag("vpc-endpoint-ids", id)), Tolerate: []string{"InvalidVpcEndpointId.NotFound"}, Await: []report.Check{gone},
	}
}

// shrinkEndpoint takes subnets or groups off an endpoint, whose API adds and removes where others replace.
func (c claim) shrinkEndpoint(o *Owner, option string, going []fact.ID, await []report.Check) plan.Step {
	modify := func(verb string) report.Command {
		return c.in.AWS.Command("ec2 modify-vpc-endpoint", plan.Flag("vpc-endpoint-id", c.id), plan.Flag(verb+option, going...))
	}
	done := c.in.AWS.Check(c.id+" is free of "+plan.Join(going, ", "), "ec2 describe-vpc-endpoints",
		"VpcEndpoints[].[SubnetIds, Groups[].GroupId][][] | [?contains("+plan.List(going)+", @)]", plan.Filter("vpc-endpoint-id", fact.ID(c.id)))
	step := asking(report.RiskTraffic, "Take "+plan.Join(going, ", ")+" off "+o.Lower()+", which stays.", report.Action{Skip: &done, Run: modify("remove-"), Await: await})
	step.Affects = append([]string{"Traffic to the endpoint that needs " + plan.Join(going, ", ") + " will stop."}, o.Evidence...)
	step.Undo, step.UndoNote = []report.Command{modify("add-")}, "It works only while that exists."
	return step
}

// DeleteNATGateway is the action that deletes a NAT gateway, and waits for it to go.
func DeleteNATGateway(in *inquiry.Inquiry, id fact.ID) report.Action {
	gone := in.AWS.Check(string(id)+" has gone", "ec2 describe-nat-gateways", "NatGateways[?State!='deleted'].NatGatewayId",
		plan.Flag("filter", "Name=nat-gateway-id,Values="+id))
	return report.Action{Run: in.AWS.Command("ec2 delete-nat-gateway", plan.Flag("nat-gateway-id", id)), Tolerate: []string{"NatGatewayNotFound"}, Await: []report.Check{gone}}
}

func (c claim) natGateway() []*Owner {
	o := c.named(codeService, "NAT gateway", report.Ref{Type: deletion.TypeNATGateway, ID: c.id})
	o.advice = "Move the routes that use " + o.Noun + ", then delete it."
	if c.own(o) {
		return []*Owner{o}
	}
	gateway, known := inquiry.Want(c.in, fact.NATGatewayWithID, c.id)
	switch {
	case !known:
		return []*Owner{o}
	case gateway == nil:
		return []*Owner{c.vanished(o)}
	}
	o.Confirmed = true
	o.vacate = func(_ Hold, leaving []fact.Interface) ([]plan.Step, bool) {
		step := c.ending(o, leaving, DeleteNATGateway(c.in, gateway.ID))
		step.Affects = []string{"Every subnet that routes through it loses its way out. Its Elastic IP stays allocated."}
		return []plan.Step{step}, true
	}
	return []*Owner{c.place(o, gateway.Tags)}
}

func (c claim) controlPlane() []*Owner {
	o := c.named(codeService, "EKS cluster", report.Ref{Type: deletion.TypeCluster, ID: c.id})
	o.advice = "Change the VPC configuration of " + o.Noun + ", or delete the cluster."
	if c.own(o) {
		return []*Owner{o}
	}
	cluster, known := inquiry.Want(c.in, fact.ClusterNamed, c.id)
	switch {
	case !known:
		return []*Owner{o}
	case cluster == nil:
		return []*Owner{c.vanished(o)}
	}
	o.Confirmed = true
	o.regroup = func(h Hold, wearing []fact.Interface) []plan.Step {
		if going, _ := h.split(cluster.Groups); len(going) == 0 || h.Goes(cluster.OwnGroup) {
			return []plan.Step{plan.Manual(o.advice)}
		}
		listed := c.groupsIn(o.Noun, "eks describe-cluster", "cluster.resourcesVpcConfig.securityGroupIds", plan.Flag("name", c.id))
		step := swap(h, o.Noun, cluster.Groups, listed, func(groups []fact.ID) report.Command {
			return c.in.AWS.Command("eks update-cluster-config", plan.Flag("name", c.id), plan.Flag("resources-vpc-config", "securityGroupIds="+plan.Join(groups, ",")))
		})
		for i := range step.Actions {
			// EKS refuses an update that changes nothing, and lists the new groups before its interfaces have them.
			going, _ := h.split(cluster.Groups)
			step.Actions[i].Skip, step.Actions[i].Await = &freeOf(listed, going)[0], freeOf(c.groupsOn(wearing), going)
		}
		return []plan.Step{step}
	}
	return []*Owner{c.place(o, cluster.Tags)}
}
