package inquiry

import (
	"cmp"
	"maps"
	"slices"

	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/report"
)

const schema = 1

// Conclude turns what the rules found into a report.
func (in *Inquiry) Conclude() *report.Report {
	r := in.Report
	r.Schema, r.AsOf, r.Verdict = schema, in.Now, in.Verdict()
	if r.Subject.Account == "" {
		r.Subject.Account, r.Subject.Partition = in.Account, in.Partition
	}
	r.Subject.Region = in.Region
	r.Findings = orderFindings(r.Findings)
	r.Plan = plan.Order(in.steps)
	r.LastResorts = append([]report.Step{}, r.LastResorts...)
	r.Timeline = append([]report.Event{}, r.Timeline...)
	r.Unchecked = append([]string{}, slices.Compact(slices.Sorted(slices.Values(r.Unchecked)))...)
	r.Gaps = slices.AppendSeq([]report.Gap{}, maps.Values(in.gaps))
	slices.SortFunc(r.Gaps, func(a, b report.Gap) int {
		return cmp.Or(cmp.Compare(a.Action, b.Action), cmp.Compare(a.Reason, b.Reason))
	})
	return &r
}

// Verdict is the verdict on what has been found so far.
func (in *Inquiry) Verdict() report.Verdict {
	switch {
	case in.Blocked():
		return report.Blocked
	case in.Blind(), in.Request.Strict && len(in.Report.Unchecked) > 0:
		return report.Inconclusive
	case !in.Report.Until.IsZero() && in.Otherwise != report.Unexplained:
		return report.Waiting
	default:
		return in.Otherwise
	}
}

// orderFindings puts the worst first, and otherwise keeps the rules' order, in which what has failed leads.
func orderFindings(findings []report.Finding) []report.Finding {
	rank := map[report.Severity]int{report.Blocker: 0, report.Warning: 1, report.Note: 2}
	findings = append([]report.Finding{}, findings...)
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(rank[a.Severity], rank[b.Severity]) })
	return findings
}
