package reader

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"stackdiag/diagnose/fact"
)

const maxScalingGroupNames = 50

var instanceReaders = []reader{
	instances.one(fact.InstanceWithID, "instance-id"),
	instances.all(fact.InstancesWithProfile, by("iam-instance-profile.arn", func(i types.Instance) *string {
		return cmp.Or(i.IamInstanceProfile, &types.IamInstanceProfile{}).Arn
	})),
	together(fact.ScalingGroupNamed, maxScalingGroupNames, readScalingGroups),
}

var instances = listing[types.Instance, fact.Instance]{
	page: func(ctx context.Context, c *Clients, f []types.Filter, token *string) (rows []types.Instance, _ *string, _ error) {
		out, err := orEmpty(c.ec2().DescribeInstances(ctx, &ec2.DescribeInstancesInput{
			Filters: f, NextToken: token, MaxResults: pageSize, IncludeManagedResources: aws.Bool(true),
		}))
		for _, reservation := range out.Reservations {
			rows = append(rows, reservation.Instances...)
		}
		return rows, out.NextToken, err
	},
	id:   func(i types.Instance) *string { return i.InstanceId },
	gone: func(i types.Instance) bool { return stateOf(i) == types.InstanceStateNameTerminated },
	fact: func(i types.Instance) fact.Instance {
		return fact.Instance{ID: idOf(i.InstanceId), State: string(stateOf(i)), Subnet: idOf(i.SubnetId), Operator: operatorOf(i.Operator), Tags: ec2Tags(i.Tags)}
	},
}

func stateOf(i types.Instance) types.InstanceStateName {
	return cmp.Or(i.State, &types.InstanceState{}).Name
}

func readScalingGroups(ctx context.Context, c *Clients, names []string) (map[string]*fact.ScalingGroup, error) {
	found := map[string]*fact.ScalingGroup{}
	return found, paged(func(token *string) (*string, error) {
		out, err := orEmpty(c.autoscaling().DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names, NextToken: token}))
		for _, g := range out.AutoScalingGroups {
			protected := slices.DeleteFunc(g.Instances, func(i scaling.Instance) bool { return !aws.ToBool(i.ProtectedFromScaleIn) })
			found[aws.ToString(g.AutoScalingGroupName)] = &fact.ScalingGroup{
				Name:              aws.ToString(g.AutoScalingGroupName),
				DeletionProtected: g.DeletionProtection == scaling.DeletionProtectionPreventAllDeletion,
				Protected:         idsOf(protected, func(i scaling.Instance) *string { return i.InstanceId }),
				Tags:              tagsOf(g.Tags, func(t scaling.TagDescription) (*string, *string) { return t.Key, t.Value }),
			}
		}
		return out.NextToken, err
	})
}
