package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
)

var (
	roleARNPattern    = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/[!-~]+$`)
	roleNamePattern   = regexp.MustCompile(`^[\w+=,.@/-]+$`)
	externalIDPattern = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)
)

// inheritable are the keys that a target can take from the defaults.
func (r *reader) inheritable(t *Target) fields {
	return fields{
		"regions":     set(&t.Regions, r.regions),
		"role_name":   set(&t.RoleName, r.roleName),
		"external_id": set(&t.ExternalID, r.externalID),
	}
}

func (r *reader) defaults(v value) Target {
	var defaults Target
	r.mapping(v, r.inheritable(&defaults))
	return defaults
}

func (r *reader) targets(list []value, defaults Target) []Target {
	if len(list) == 0 {
		return []Target{{Regions: defaults.Regions}}
	}
	type place struct{ account, region string }
	lines := map[place]int{}
	var targets []Target
	for _, item := range list {
		before := len(r.faults)
		t := r.target(item)
		if len(r.faults) > before {
			continue
		}
		if err := t.inherit(defaults); err != nil {
			r.fail(item, "%v", err)
		}
		regions := t.Regions
		if len(regions) == 0 {
			regions = []string{"the default region"}
		}
		for _, region := range regions {
			places := []place{{cmp.Or(t.AccountID, t.Profile, "the ambient account"), region}, {t.Title(), region}}
			if i := slices.IndexFunc(places, func(p place) bool { return lines[p] > 0 }); i >= 0 {
				r.fail(item, "%.60s in %s is already the target on line %d", places[i].account, region, lines[places[i]])
			}
			lines[places[0]], lines[places[1]] = item.Line, item.Line
		}
		targets = append(targets, t)
	}
	return targets
}

func (r *reader) target(v value) Target {
	var t Target
	known := r.inheritable(&t)
	known["name"] = set(&t.Name, r.text)
	known["account_id"] = set(&t.AccountID, r.accountID)
	known["role_arn"] = set(&t.RoleARN, r.roleARN)
	known["profile"] = set(&t.Profile, r.text)
	known["labels"] = func(v value) {
		t.Labels = map[string]string{}
		for key, item := range r.pairs(v) {
			t.Labels[r.labelName(key)] = r.text(item)
		}
	}
	r.mapping(v, known)
	return t
}

// inherit fills the target in from the defaults, and checks that its keys agree.
func (t *Target) inherit(defaults Target) error {
	if len(t.Regions) == 0 {
		t.Regions = defaults.Regions
	}
	role := fact.ARN(t.RoleARN)
	switch {
	case role != "" && t.RoleName != "":
		return errors.New("give role_arn or role_name, not both")
	case role != "" && t.AccountID != "" && t.AccountID != role.Account():
		return fmt.Errorf("account_id is %s, but role_arn is in account %s", t.AccountID, role.Account())
	case role != "":
		t.AccountID = role.Account()
	case t.RoleName != "" && t.AccountID == "":
		return errors.New("role_name needs account_id")
	case t.RoleName == "" && t.AccountID != "" && t.Profile == "":
		t.RoleName = defaults.RoleName
	}
	if role != "" || t.RoleName != "" {
		t.ExternalID = cmp.Or(t.ExternalID, defaults.ExternalID)
	} else if t.ExternalID != "" {
		return errors.New("external_id needs a role to assume; add role_arn, or account_id and role_name")
	}
	for _, region := range t.Regions {
		if partition := cmp.Or(role.Partition(), partitionOf(t.Regions[0])); partitionOf(region) != partition {
			return fmt.Errorf("%s is not in the partition %s, and credentials work in only one; give it a target of its own", region, partition)
		}
	}
	return nil
}

func (r *reader) roleARN(v value) string {
	return check(r, v, func(text string) (string, error) {
		if text != "" && !roleARNPattern.MatchString(text) {
			return "", fmt.Errorf("%.120q is not a role's ARN, such as arn:aws:iam::111122223333:role/stackdiag", text)
		}
		return text, nil
	})
}

func (r *reader) roleName(v value) string {
	return check(r, v, func(text string) (string, error) {
		switch {
		case strings.HasPrefix(text, "arn:"):
			return "", errors.New("this is an ARN; give it as a target's role_arn")
		case text != "" && !roleNamePattern.MatchString(text):
			return "", fmt.Errorf("%.80q is not a role's name", text)
		}
		return strings.TrimPrefix(text, "/"), nil
	})
}

// externalID keeps the value out of its error, as some treat it as a secret.
func (r *reader) externalID(v value) string {
	return check(r, v, func(text string) (string, error) {
		if text != "" && !externalIDPattern.MatchString(text) {
			return "", errors.New("STS takes two or more letters, digits or _+=,.@:/- here; variables such as ${NAME} are not expanded")
		}
		return text, nil
	})
}
