package stack

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"stackdiag/diagnose/fact"
	"stackdiag/diagnose/internal/deletion"
	"stackdiag/diagnose/internal/inquiry"
	"stackdiag/diagnose/internal/network"
	"stackdiag/diagnose/internal/plan"
	"stackdiag/diagnose/internal/reason"
	"stackdiag/diagnose/report"
)

// memory is how long trouble counts when nothing shows whether it lasts.
const memory = 7 * 24 * time.Hour

// atRest looks for the trouble that hides under a green status.
func (d *diagnosis) atRest() {
	d.cancelledDelete()
	if strings.HasPrefix(string(d.root.Status), "UPDATE_") {
		d.orphans()
	}
	// A delete that either of these refuses leaves no trace.
	d.serviceRole(report.Warning)
	d.noteProtection()
}

// cancelledDelete is a delete after which the stack went back to its former status.
func (d *diagnosis) cancelledDelete() {
	at := d.root.Deleted
	if last := d.history.operation(); len(last) > 0 {
		if last[0].Status != "DELETE_IN_PROGRESS" && !cancelledByExport(d.root.Reason) {
			return
		}
		at = last[len(last)-1].At
	} else if !cancelledByExport(d.root.Reason) {
		return
	}
	if !at.IsZero() && d.in.Now.Sub(at) > memory {
		return
	}
	d.in.Report.Problem, d.in.Report.Since, d.in.Otherwise = report.DeleteCancelled, at, report.Retry
	if !cancelledByExport(d.root.Reason) && len(d.root.Exports) == 0 {
		d.in.Otherwise = report.Unexplained
	}
	d.importers(deletion.New(d.in, d.members(), d.stacks()))
	d.finish(plan.Manual(cmp.Or(d.managed, "The stack is still live. If it is still meant to go, check it with `stackdiag diagnose stack "+
		string(d.root.ID)+" --preflight`, then delete it again.")))
}

// leftByCleanup lists the old resources that a clean-up has not managed to delete. Only events have them: after a
// replacement, the logical id names the new, live resource. With running set, it takes the present clean-up alone.
func (d *diagnosis) leftByCleanup(running bool) (old []*deletion.Member) {
	for _, s := range d.stacks() {
		if running && !cleaningUp(s.Status) || !strings.HasPrefix(string(s.Status), "UPDATE_") {
			continue
		}
		events, _ := s.Events(true)
		if running {
			events = history(events).fromLast(cleaningUp)
		}
		var found []*deletion.Member
		inCleanup := false
		for _, e := range events {
			if e.OfStack {
				inCleanup = cleaningUp(e.Status)
				continue
			}
			i := slices.IndexFunc(found, func(m *deletion.Member) bool { return m.Type == e.Type && m.Physical == e.Physical })
			switch {
			case !inCleanup || !strings.HasPrefix(string(e.Status), "DELETE_"):
			case i < 0:
				found = append(found, &deletion.Member{Resource: e.Resource, Stack: s})
			case !found[i].Failed() || !e.Status.InProgress():
				found[i].Resource = e.Resource
			}
		}
		old = append(old, slices.DeleteFunc(found, func(m *deletion.Member) bool {
			inUse := slices.ContainsFunc(s.Members, func(live *deletion.Member) bool {
				return live.Type == m.Type && live.Physical == m.Physical && !strings.HasPrefix(string(live.Status), "DELETE_")
			})
			return inUse || m.Physical == "" || !m.Failed() && (!running || !m.Status.InProgress())
		})...)
	}
	return old
}

// traceOld finds what holds the old resources. The live stack is foreign to them.
func (d *diagnosis) traceOld(old []*deletion.Member) *teardown {
	set := deletion.New(d.in, old, nil)
	set.Live = true
	for _, m := range old {
		if m.At.Before(set.Began) {
			set.Began = m.At
		}
	}
	return d.traceSet(set)
}

func (d *diagnosis) orphans() {
	var old []*deletion.Member
	var findings []report.Finding
	for _, m := range d.leftByCleanup(false) {
		exists, checked := d.exists(m)
		if checked && !exists || !checked && d.in.Now.Sub(m.At) > memory {
			continue
		}
		f := report.Finding{Code: "resource-orphaned", Severity: report.Blocker, Resource: m.Ref(),
			Message:  "An update's clean-up could not delete it, and dropped it from the stack on " + inquiry.When(m.At) + ".",
			Evidence: []string{"AWS said: " + reason.Clean(m.Reason)}}
		if !checked {
			f.Evidence = append(f.Evidence, "Whether it still exists could not be checked, so it is reported for seven days.")
		}
		if live := m.Stack.Member(m.Logical); live != nil && live.Physical != m.Physical {
			f.Evidence = append(f.Evidence, m.Logical+" now names its replacement, which is live.")
		}
		old, findings = append(old, m), append(findings, f)
	}
	if len(old) == 0 {
		return
	}
	for _, f := range findings {
		d.in.Find(f)
	}
	t := d.traceOld(old)
	if d.in.Report.Problem == "" {
		d.in.Report.Problem, d.in.Report.Since = report.Orphaned, t.Began
	}
	var byHand []string
	for _, m := range old {
		if action, scripted := d.deleteOrphan(m); scripted && t.Kept(m) == "" {
			d.finish(plan.Step{Step: report.Step{Summary: "Delete the orphan " + m.Physical + ". The stack stays.", Risk: report.RiskTraffic, Confirm: true,
				Affects: []string{"Deletes the former " + line(m)}, Actions: []report.Action{action}, UndoNote: "It cannot be undone."}})
		} else {
			byHand = append(byHand, m.Physical)
		}
	}
	if len(byHand) > 0 {
		d.finish(plan.Manual("Check that nothing needs " + inquiry.Some(byHand) + ", then delete by that physical id. Leave the stack and its live resources alone."))
	}
}

// deleteOrphan covers the types that hold no data, and that AWS refuses to delete while they are in use.
func (d *diagnosis) deleteOrphan(m *deletion.Member) (report.Action, bool) {
	id := fact.ID(m.Physical)
	if m.Type == deletion.TypeGroup {
		id = deletion.GroupID(d.in, m)
	}
	if !id.Valid() {
		return report.Action{}, false
	}
	return network.Delete(d.in, m.Type, id)
}

// exists looks for a resource in its own service. Checked is false for a type that cannot be looked up.
func (d *diagnosis) exists(m *deletion.Member) (exists, checked bool) {
	switch m.Type {
	case deletion.TypeGroup:
		id := deletion.GroupID(d.in, m)
		if id == "" {
			return false, !d.in.Blind()
		}
		return present(d.in, fact.GroupWithID, string(id))
	case deletion.TypeSubnet:
		return present(d.in, fact.SubnetWithID, m.Physical)
	case deletion.TypeVPC:
		return present(d.in, fact.VPCWithID, m.Physical)
	case deletion.TypeRouteTable:
		return present(d.in, fact.RouteTableWithID, m.Physical)
	case deletion.TypeRole:
		return present(d.in, fact.RoleNamed, m.Physical)
	case deletion.TypeFunction:
		return present(d.in, fact.FunctionNamed, m.Physical)
	case deletion.TypeNodegroup:
		return present(d.in, fact.NodegroupNamed, m.Physical)
	case deletion.TypeBalancer:
		return present(d.in, fact.Balancer, m.Physical)
	case deletion.TypeBucket:
		_, known := inquiry.Need(d.in, fact.BucketHasContents, m.Physical)
		return d.in.Answer(fact.BucketHasContents.About(m.Physical)).Outcome == fact.OK, known
	case deletion.TypeStack:
		stack, known := inquiry.Need(d.in, fact.StackNamed, m.Physical)
		return stack != nil && stack.Status != "DELETE_COMPLETE", known
	}
	return false, false
}

func present[T any](in *inquiry.Inquiry, query fact.Query[*T], key string) (exists, checked bool) {
	found, known := inquiry.Need(in, query, key)
	return found != nil, known
}
