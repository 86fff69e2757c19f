package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
)

// need is cluster-wide access to one kind of object.
type need struct {
	group, resource string
	verbs           []string
}

func watching(group, resource string) need { return need{group, resource, []string{"list", "watch"}} }

func (n need) String() string {
	return fmt.Sprintf("%s %s", strings.Join(n.verbs, ", "), strings.TrimSuffix(n.resource+"."+n.group, "."))
}

func describe(needs []need) string {
	parts := make([]string, len(needs))
	for i, n := range needs {
		parts[i] = n.String()
	}
	return strings.Join(parts, "; ")
}

// access is what a service account of kube-system may do across the cluster. A RoleBinding adds nothing to that.
type access struct {
	account string
	roles   []fact.ClusterRole
	// own is a role that can be changed without granting anything to anybody else. It may be nil.
	own *fact.ClusterRole
}

func (c *check) accessOf(w *fact.Workload) (a access, known bool) {
	roles, rolesKnown := readKube(c, fact.KubeRoles, "", true)
	bindings, bindingsKnown := readKube(c, fact.KubeBindings, "", true)
	a.account = cmp.Or(w.ServiceAccount, "default")
	user := "system:serviceaccount:kube-system:" + a.account
	groups := []string{"system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated"}
	bound, shared := map[string]bool{}, map[string]bool{}
	for _, b := range bindings {
		if slices.Contains(b.Users, user) || slices.ContainsFunc(b.Groups, func(g string) bool { return slices.Contains(groups, g) }) {
			bound[b.Role] = true
		}
		if b.Others > 0 || len(b.Groups) > 0 || slices.ContainsFunc(b.Users, func(u string) bool { return u != user }) {
			shared[b.Role] = true
		}
	}
	for _, role := range roles {
		if !bound[role.Name] {
			continue
		}
		a.roles = append(a.roles, role)
		usual := strings.TrimPrefix(role.Name, "system:") == a.account
		if !shared[role.Name] && !role.Aggregated && (a.own == nil || usual) {
			a.own = &role
		}
	}
	return a, rolesKnown && bindingsKnown
}

// lacks cuts the needs down to the verbs that no rule grants.
func (a access) lacks(needs []need) []need {
	var missing []need
	for _, n := range needs {
		n.verbs = slices.DeleteFunc(slices.Clone(n.verbs), func(verb string) bool { return a.allows(verb, n) })
		if len(n.verbs) > 0 {
			missing = append(missing, n)
		}
	}
	return missing
}

func (a access) allows(verb string, n need) bool {
	covers := func(items []string, item string) bool {
		return slices.Contains(items, item) || slices.Contains(items, "*")
	}
	for _, role := range a.roles {
		for _, rule := range role.Rules {
			// A request for no object in particular has the empty name.
			anyName := len(rule.Names) == 0 || slices.Contains(rule.Names, "")
			if anyName && covers(rule.Verbs, verb) && covers(rule.Groups, n.group) && covers(rule.Resources, n.resource) {
				return true
			}
		}
	}
	return false
}

func (a access) evidence() string {
	names := make([]string, len(a.roles))
	for i, role := range a.roles {
		names[i] = role.Name
	}
	return fmt.Sprintf("The ClusterRoles bound to it or its groups are: %s.", cmp.Or(strings.Join(names, ", "), "none"))
}
