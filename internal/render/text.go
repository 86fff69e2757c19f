package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"stackdiag/diagnose/report"
)

const (
	stepsShown    = 7
	commandsShown = 2
	// commandLimit is the length at which a command stops being something to read and copy.
	commandLimit = 700
)

// Text writes the report for a terminal, folded to fit about one screen.
func Text(w io.Writer, r *report.Report, o Options) error {
	t := newTerminal(o)
	t.verdict(r)
	if len(r.Findings) > 0 {
		t.blank()
		t.tree("", "", subjectNode(r))
	}
	t.gaps(r)
	t.plan(r.Plan, o.ScriptCommand)
	t.lastResorts(r.LastResorts)
	if codes := Codes(r); len(codes) > 0 {
		t.blank()
		t.write("", "", phrase{lead: "Runbook:", leadStyle: bold, text: "stackdiag explain " + string(codes[0])})
		if len(codes) > 1 {
			t.text("  ", faint, "also "+joinCodes(codes[1:]))
		}
	}
	return t.flush(w)
}

func (t *terminal) verdict(r *report.Report) {
	verdictStyle := yellow
	switch r.Verdict {
	case report.Clear:
		verdictStyle = green
	case report.Blocked, report.Unexplained:
		verdictStyle = red
	default:
	}
	t.write("", "", phrase{lead: strings.ToUpper(string(r.Verdict)) + ":", leadStyle: verdictStyle, text: Title(r.Subject), style: bold})
	t.text("  ", normal, strings.TrimPrefix(Condition(r)+". ", ". ")+Headline(r))
	t.text("  ", faint, strings.Join(append(Where(r.Subject), "as of "+When(r.AsOf)), " · "))
	if r.Reason != "" {
		t.write("  ", "  ", phrase{lead: "AWS says:", leadStyle: faint, text: brief(r.Reason, sentenceLimit)})
	}
}

func (t *terminal) gaps(r *report.Report) {
	if len(r.Gaps) > 0 {
		t.heading("Could not read")
	}
	for _, gap := range r.Gaps {
		p := phrase{lead: string(gap.Action), text: fmt.Sprintf("(%s). %s", GapReason(gap), GapEffect(gap))}
		if gap.Decisive {
			p.leadStyle = yellow
		}
		t.write("  ", "    ", p)
		t.text("    ", faint, brief(gap.Detail, sentenceLimit/2))
	}
	// With a blocker in hand, the types that no rule covers are beside the point, unless this is a prediction.
	if len(r.Unchecked) > 0 && (r.Preflight || r.Verdict == report.Unexplained || r.Verdict == report.Inconclusive) {
		t.heading("Not checked")
		t.text("  ", normal, "No rule covers "+strings.Join(r.Unchecked, ", ")+".")
	}
}

func (t *terminal) plan(steps []report.Step, scriptCommand string) {
	if len(steps) == 0 {
		return
	}
	t.heading("Next")
	shown, hidden := fold(steps, stepsShown)
	for i, step := range shown {
		number := fmt.Sprintf("  %d. ", i+1)
		margin := strings.Repeat(" ", len(number))
		t.write(number, margin, phrase{text: brief(step.Summary, 2*sentenceLimit) + " [" + Caution(step) + "]"})
		if step.Confirm || len(step.Commands) == 0 {
			t.affects(margin, step)
		}
		t.commands(margin, step)
	}
	if len(hidden) > 0 {
		t.text("  ", normal, fmt.Sprintf("… and %d more steps, in the script.", len(hidden)))
	}
	if scriptCommand != "" && slices.ContainsFunc(steps, func(s report.Step) bool { return len(s.Commands) > 0 }) {
		t.text("  ", normal, "The script does this with checks, waits and undo notes. Write it, read it, run it:")
		t.verbatim("     ", cyan, scriptCommand)
	}
}

func (t *terminal) affects(margin string, step report.Step) {
	if len(step.Affects) > 0 {
		t.text(margin, faint, "Affects: "+some(step.Affects, func(line string) string { return brief(line, sentenceLimit) }))
	}
}

func (t *terminal) commands(margin string, step report.Step) {
	shown, hidden := fold(step.Commands, commandsShown)
	for _, command := range shown {
		if line := Command(command); len(line) <= commandLimit {
			t.verbatim(margin, cyan, line)
		} else {
			// Half a command must not run if it is pasted.
			t.verbatim(margin, faint, "# "+brief(line, 80)+" (in full with -o markdown)")
		}
	}
	if len(hidden) > 0 {
		t.text(margin, faint, fmt.Sprintf("# … and %d more commands, in the script", len(hidden)))
	}
}

// lastResorts leaves their commands out, so that the nearest thing to copy is never the one that abandons something.
func (t *terminal) lastResorts(steps []report.Step) {
	if len(steps) == 0 {
		return
	}
	t.heading("Last resorts (not in the script; -o markdown has their commands)")
	for _, step := range steps {
		t.write("  - ", "    ", phrase{text: brief(step.Summary, sentenceLimit), style: faint})
	}
}

// Caution says in a few words how a step is taken, and at what risk.
func Caution(step report.Step) string {
	switch {
	case len(step.Commands) == 0:
		return "no command"
	case step.Confirm:
		return "risk: " + string(step.Risk) + ", asks first"
	default:
		return "risk: " + string(step.Risk)
	}
}

func joinCodes(codes []report.Code) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = string(code)
	}
	return strings.Join(names, ", ")
}
