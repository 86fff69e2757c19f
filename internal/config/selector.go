package config

import (
	"slices"
	"strings"

	"stackdiag/diagnose/fact"
)

// Candidate is a stack, as selectors see it.
type Candidate struct {
	Account, AccountID, Region, Name string
	Tags                             fact.Tags
}

// Selector picks the stacks that fit every pattern it has.
type Selector struct {
	// Account fits a target's name or its number.
	Account, Region, Name Pattern
	Tags                  map[string]Pattern
}

// Selectors pick the stacks that any one of them picks.
type Selectors []Selector

// Pattern is text in which * stands for any run of characters.
type Pattern string

// Match reports whether any selector picks the stack.
func (list Selectors) Match(stack Candidate) bool {
	return slices.ContainsFunc(list, func(s Selector) bool { return s.Match(stack) })
}

// Match reports whether the selector picks the stack.
func (s Selector) Match(stack Candidate) bool {
	allows := func(p Pattern, text string) bool { return p == "" || p.fits(text) }
	for key, pattern := range s.Tags {
		if value, tagged := stack.Tags[key]; !tagged || !pattern.fits(value) {
			return false
		}
	}
	return allows(s.Name, stack.Name) && allows(s.Region, stack.Region) &&
		(allows(s.Account, stack.Account) || allows(s.Account, stack.AccountID))
}

// fits differs from path.Match in that * crosses a slash, which tag values often hold.
func (p Pattern) fits(text string) bool {
	part, rest, wild := strings.Cut(string(p), "*")
	if !wild {
		return text == part
	}
	text, found := strings.CutPrefix(text, part)
	for found {
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, found = strings.Cut(text, part)
	}
	return false
}
