package kube

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
)

const rbac = "/apis/rbac.authorization.k8s.io/v1/"

func listAs[Item, Fact any](ctx context.Context, c *Client, path string, convert func(Item) Fact) ([]Fact, error) {
	items, err := list[Item](ctx, c, path, "")
	facts := make([]Fact, len(items))
	for i, item := range items {
		facts[i] = convert(item)
	}
	return facts, err
}

type node struct {
	Metadata metadata
	Status   struct {
		NodeInfo struct{ KubeletVersion, OSImage string }
	}
}

// Nodes lists the nodes.
func (c *Client) Nodes(ctx context.Context) ([]fact.Node, error) {
	return listAs(ctx, c, "/api/v1/nodes", func(n node) fact.Node {
		labels := n.Metadata.Labels
		return fact.Node{
			Name: n.Metadata.Name, Kubelet: n.Status.NodeInfo.KubeletVersion, OSImage: n.Status.NodeInfo.OSImage,
			Nodegroup: cmp.Or(labels["eks.amazonaws.com/nodegroup"], labels["alpha.eksctl.io/nodegroup-name"]),
			Compute:   strings.TrimPrefix(labels["eks.amazonaws.com/compute-type"], "ec2"),
		}
	})
}

type role struct {
	Metadata        metadata
	AggregationRule *struct{}
	Rules           []struct{ APIGroups, Resources, ResourceNames, Verbs []string }
}

// Roles lists the ClusterRoles.
func (c *Client) Roles(ctx context.Context) ([]fact.ClusterRole, error) {
	return listAs(ctx, c, rbac+"clusterroles", func(r role) fact.ClusterRole {
		out := fact.ClusterRole{Name: r.Metadata.Name, UID: r.Metadata.UID, Aggregated: r.AggregationRule != nil}
		for _, rule := range r.Rules {
			out.Rules = append(out.Rules, fact.AccessRule{Groups: rule.APIGroups, Resources: rule.Resources, Names: rule.ResourceNames, Verbs: rule.Verbs})
		}
		return out
	})
}

type binding struct {
	RoleRef  struct{ Name string }
	Subjects []struct{ Kind, Name, Namespace string }
}

// Bindings lists the ClusterRoleBindings.
func (c *Client) Bindings(ctx context.Context) ([]fact.ClusterRoleBinding, error) {
	return listAs(ctx, c, rbac+"clusterrolebindings", func(b binding) fact.ClusterRoleBinding {
		out := fact.ClusterRoleBinding{Role: b.RoleRef.Name}
		for _, subject := range b.Subjects {
			switch {
			case subject.Kind == "ServiceAccount":
				out.Users = append(out.Users, "system:serviceaccount:"+subject.Namespace+":"+subject.Name)
			case !strings.HasPrefix(subject.Name, "system:"):
				out.Others++
			case subject.Kind == "Group":
				out.Groups = append(out.Groups, subject.Name)
			default:
				out.Users = append(out.Users, subject.Name)
			}
		}
		return out
	})
}

type budget struct {
	Metadata metadata
	Spec     struct {
		UnhealthyPodEvictionPolicy string
		Selector                   struct {
			MatchLabels      map[string]string
			MatchExpressions []struct {
				Key, Operator string
				Values        []string
			}
		}
	}
	Status struct {
		ExpectedPods, CurrentHealthy, DesiredHealthy, DisruptionsAllowed int32
		Conditions                                                       []struct{ Reason string }
	}
}

// Budgets lists the PodDisruptionBudgets of every namespace.
func (c *Client) Budgets(ctx context.Context) ([]fact.DisruptionBudget, error) {
	return listAs(ctx, c, "/apis/policy/v1/poddisruptionbudgets", func(b budget) fact.DisruptionBudget {
		out := fact.DisruptionBudget{
			Namespace: b.Metadata.Namespace, Name: b.Metadata.Name, EvictsUnhealthy: b.Spec.UnhealthyPodEvictionPolicy == "AlwaysAllow",
			Pods: b.Status.ExpectedPods, Healthy: b.Status.CurrentHealthy, Required: b.Status.DesiredHealthy, Allowed: b.Status.DisruptionsAllowed,
		}
		for key, value := range b.Spec.Selector.MatchLabels {
			out.Selector = append(out.Selector, key+"="+value)
		}
		for _, e := range b.Spec.Selector.MatchExpressions {
			out.Selector = append(out.Selector, fmt.Sprint(e.Key, " ", e.Operator, " ", slices.Sorted(slices.Values(e.Values))))
		}
		slices.Sort(out.Selector)
		for _, condition := range b.Status.Conditions {
			out.SyncFailed = out.SyncFailed || condition.Reason == "SyncFailed"
		}
		return out
	})
}

// HasDefinition reports whether a custom resource definition exists.
func (c *Client) HasDefinition(ctx context.Context, name string) (bool, error) {
	definition, err := get[struct{}](ctx, c, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+url.PathEscape(name))
	return definition != nil, err
}
