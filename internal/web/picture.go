package web

import (
	"fmt"
	"slices"
	"strings"

	"stackdiag/diagnose/report"
	"stackdiag/internal/render"
)

// How much of a large report is drawn. The findings below the picture list the rest.
const (
	resourcesDrawn = 5
	findingsDrawn  = 3
	holdersDrawn   = 2
)

// node is a box of the picture, with the boxes that hang from it.
type node struct {
	role     string
	names    []string
	aside    string
	link     string
	tone     string
	children []*node
}

// pictures draws what holds what twice, since an SVG cannot reflow: across for a wide screen and down for a phone.
func pictures(r *report.Report, c console) []picture {
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Severity == report.Note && f.Until.IsZero() })
	if len(findings) == 0 {
		return nil
	}
	root := c.node("", render.SubjectRef(r.Subject))
	root.aside, root.tone = r.Subject.Status, "subject"
	groups := render.ByResource(findings)
	for i, held := range groups {
		if i == resourcesDrawn && len(groups) > i+1 {
			root.children = append(root.children, moreNode(len(groups)-i, "more resource"))
			break
		}
		parent := root
		if held.Resource.ID != r.Subject.ID {
			parent = c.node("", held.Resource)
			root.children = append(root.children, parent)
		}
		parent.children = append(parent.children, c.findingNodes(held.Findings)...)
	}
	return []picture{across(root), down(root)}
}

func (c console) findingNodes(findings []report.Finding) []*node {
	var nodes []*node
	for i, f := range findings {
		if i == findingsDrawn && len(findings) > i+1 {
			return append(nodes, moreNode(len(findings)-i, "more finding"))
		}
		n := c.holdersNode(f)
		n.tone = severityBadge(f.Severity).Tone
		if f.Owner != nil {
			owner := c.node("Owner: ", f.Owner.Ref)
			if !f.Owner.Confirmed {
				owner.role = "Likely owner: " + render.Kind(f.Owner.Type)
			}
			if len(f.Owner.Related) > 0 {
				owner.aside = strings.TrimPrefix(owner.aside+", with "+render.Kind(f.Owner.Related[0].Type)+" "+render.Name(f.Owner.Related[0]), ", ")
			}
			owner.tone, n.children = "owner", []*node{owner}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func (c console) holdersNode(f report.Finding) *node {
	role := "Held by "
	if f.Severity == report.Warning {
		role = "Warning: "
	}
	switch len(f.Holders) {
	case 0:
		return &node{role: words(f.Severity), names: []string{string(f.Code)}}
	case 1:
		return c.node(role, f.Holders[0])
	}
	n := &node{role: role + render.Tally(f.Holders)}
	for _, holder := range f.Holders[:holdersDrawn] {
		n.names = append(n.names, render.Name(holder))
	}
	if rest := len(f.Holders) - holdersDrawn; rest > 0 {
		n.aside = fmt.Sprintf("and %d more", rest)
	}
	return n
}

func (c console) node(role string, ref report.Ref) *node {
	role += render.Kind(ref.Type)
	if role != "" && role[0] >= 'a' && role[0] <= 'z' {
		role = strings.ToUpper(role[:1]) + role[1:]
	}
	return &node{role: role, names: []string{render.Name(ref)}, aside: render.Aside(ref), link: c.link(ref)}
}

func moreNode(count int, noun string) *node {
	return &node{role: render.Count(count, noun), aside: "listed under Findings", tone: "more"}
}
