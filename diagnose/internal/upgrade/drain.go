package upgrade

import (
	"fmt"
	"slices"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/report"
)

func budgetRef(b fact.DisruptionBudget) report.Ref {
	return report.Ref{Type: "Kubernetes::PodDisruptionBudget", ID: b.Namespace + "/" + b.Name}
}

func (c *check) budgets() {
	budgets, _ := readKube(c, fact.KubeBudgets, "", true)
	earlier := map[string][]fact.DisruptionBudget{}
	for _, b := range budgets {
		c.strictBudget(b)
		if b.Pods == 0 {
			continue
		}
		if i := slices.IndexFunc(earlier[b.Namespace], func(other fact.DisruptionBudget) bool { return overlap(b, other) }); i >= 0 {
			ref, other := budgetRef(b), budgetRef(earlier[b.Namespace][i])
			c.Find(report.Finding{
				Code: "drain-blocked", Severity: report.Blocker, Resource: ref, Holders: []report.Ref{other},
				Message: fmt.Sprintf("Disruption budgets %s and %s cover the same pods, and Kubernetes never evicts a pod that has two.", other.ID, ref.ID),
			})
			c.instruct("Remove or narrow one of the disruption budgets %s and %s.", other.ID, ref.ID)
		}
		earlier[b.Namespace] = append(earlier[b.Namespace], b)
	}
}

// overlap proves that two budgets with pods share some: one asks for nothing that the other does not.
func overlap(a, b fact.DisruptionBudget) bool {
	within := func(part, whole []string) bool {
		return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(whole, item) })
	}
	return within(a.Selector, b.Selector) || within(b.Selector, a.Selector)
}

func (c *check) strictBudget(b fact.DisruptionBudget) {
	var why, remedy string
	switch {
	case b.Allowed > 0:
		return
	case b.SyncFailed:
		why, remedy = "Kubernetes cannot count its pods", "Mend the selector of"
	case b.Pods == 0, b.Healthy == 0 && b.EvictsUnhealthy:
		return
	case b.Required >= b.Pods:
		why, remedy = fmt.Sprintf("it requires %d of %s to stay up", b.Required, inquiry.Count(int(b.Pods), "pod")), "Add a replica to the workload, or relax"
	default:
		why, remedy = fmt.Sprintf("only %d of its %d pods are healthy and it requires %d", b.Healthy, b.Pods, b.Required), "Mend the unhealthy pods of"
	}
	ref := budgetRef(b)
	c.Find(report.Finding{
		Code: "drain-blocked", Severity: report.Blocker, Resource: ref,
		Message: fmt.Sprintf("Disruption budget %s allows no eviction, since %s. A node with one of them cannot be drained.", ref.ID, why),
	})
	c.instruct("%s disruption budget %s.", remedy, ref.ID)
}
