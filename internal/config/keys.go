package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"stackdiag/diagnose/fact"
)

func (r *reader) config(root value, cfg *Config) {
	var defaults Target
	var targets []value
	r.mapping(root, fields{
		"poll_interval": set(&cfg.PollInterval, r.duration),
		"defaults":      set(&defaults, r.defaults),
		"targets":       set(&targets, items),
		"stacks": func(v value) {
			r.mapping(v, fields{
				"include":       set(&cfg.Stacks.Include, r.selectors),
				"exclude":       set(&cfg.Stacks.Exclude, r.selectors),
				"tag_labels":    set(&cfg.Stacks.TagLabels, r.tagLabels),
				"silences":      set(&cfg.Stacks.Silences, r.silences),
				"overdue_after": set(&cfg.Stacks.OverdueAfter, r.duration),
			})
		},
		"preflight": func(v value) {
			r.mapping(v, fields{
				"include":  set(&cfg.Preflight.Include, r.selectors),
				"interval": set(&cfg.Preflight.Interval, r.duration),
			})
		},
		"rate_limit":       set(&cfg.RateLimits, r.rateLimits),
		"disabled_actions": set(&cfg.Disabled, r.disabledActions),
		"runbook_url":      set(&cfg.RunbookURL, r.runbookURL),
	})
	cfg.Targets = r.targets(targets, defaults)
}

func (r *reader) selectors(v value) Selectors {
	var list Selectors
	for _, item := range items(v) {
		list = append(list, r.selector(item, fields{}))
	}
	return list
}

// selector reads a selector's keys, beside those that its mapping also has.
func (r *reader) selector(v value, also fields) Selector {
	var s Selector
	also["name"] = set(&s.Name, r.namePattern)
	also["region"] = set(&s.Region, r.namePattern)
	also["account"] = func(v value) {
		text := r.text(v)
		if accountPattern.MatchString(text) {
			text = withoutSeparators(text)
		}
		s.Account = Pattern(text)
	}
	also["tags"] = func(v value) {
		s.Tags = map[string]Pattern{}
		for key, item := range r.pairs(v) {
			s.Tags[r.text(key)] = Pattern(r.text(item))
		}
	}
	before := len(r.faults)
	r.mapping(v, also)
	if len(r.faults) == before && s.Name == "" && s.Account == "" && s.Region == "" && len(s.Tags) == 0 {
		r.fail(v, `this entry picks no stack; give it a name, tags, account or region, or name: "*" for all`)
	}
	return s
}

// namePattern refuses what no name could fit, such as a regular expression, since that would silently pick nothing.
func (r *reader) namePattern(v value) Pattern {
	return check(r, v, func(text string) (Pattern, error) {
		const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-*"
		if rest := strings.TrimLeft(text, allowed); rest != "" {
			return "", fmt.Errorf("%.60q can fit nothing, as names hold no %.1q; use letters, digits and -, with * for any text", text, rest)
		}
		return Pattern(text), nil
	})
}

func (r *reader) silences(v value) []Silence {
	var list []Silence
	for _, item := range items(v) {
		var s Silence
		selector := r.selector(item, fields{"until": set(&s.Until, r.instant), "reason": set(&s.Reason, r.text)})
		s.Selector = selector
		list = append(list, s)
	}
	return list
}

func (r *reader) tagLabels(v value) map[string]string {
	labels := map[string]string{}
	for key, item := range r.pairs(v) {
		labels[r.text(key)] = r.labelName(item)
	}
	return labels
}

func (r *reader) rateLimits(v value) map[string]float64 {
	services := []string{"sts"}
	for _, permission := range fact.Actions() {
		service, _, _ := strings.Cut(string(permission.Action), ":")
		services = append(services, service)
	}
	slices.Sort(services)
	services = slices.Compact(services)

	limits := map[string]float64{}
	for key, item := range r.pairs(v) {
		service := strings.ToLower(r.text(key))
		if !slices.Contains(services, service) {
			r.fail(key, "stackdiag calls no service %.60q; %s", service, suggest(service, services))
		}
		limits[service] = check(r, item, func(text string) (float64, error) {
			limit, err := strconv.ParseFloat(text, 64)
			if err != nil || !(limit > 0) || math.IsInf(limit, 0) {
				return 0, fmt.Errorf("%.60q is not a rate; write calls a second as a number above zero, as in 2 or 0.5", text)
			}
			return limit, nil
		})
	}
	return limits
}

func (r *reader) disabledActions(v value) []fact.Action {
	var actions []string
	for _, permission := range fact.Actions() {
		actions = append(actions, string(permission.Action))
	}
	var disabled []fact.Action
	for _, word := range r.words(v) {
		i := slices.IndexFunc(actions, func(action string) bool { return strings.EqualFold(action, word.Value) })
		if i < 0 {
			r.fail(word, "stackdiag calls no action %.60q; %s", word.Value, suggest(word.Value, actions))
			continue
		}
		action := fact.Action(actions[i])
		if action == fact.Stacks.About("").Action() {
			r.fail(word, "%s lists the stacks, so without it nothing can be watched", action)
		}
		disabled = append(disabled, action)
	}
	return disabled
}
