package render

import (
	"io"
	"regexp"
	"strings"

	"stackdiag/diagnose"
)

var (
	bullet   = regexp.MustCompile(`^\s*([-*]|\d+\.) `)
	link     = regexp.MustCompile(`\[([^\]]+)\]\(([^)]+)\)`)
	fence    = regexp.MustCompile("^\\s*```")
	tableRow = regexp.MustCompile(`^\s*\|`)
)

// Runbook writes a runbook for a terminal. It wraps prose, and leaves commands and tables as they are.
func Runbook(w io.Writer, runbook diagnose.Runbook, o Options) error {
	t := newTerminal(o)
	var marker, prose string
	endProse := func() {
		prose = strings.ReplaceAll(link.ReplaceAllString(prose, "$1 ($2)"), "**", "")
		t.write(marker, strings.Repeat(" ", len(marker)), phrase{text: prose})
		marker, prose = "", ""
	}
	fenced := false
	for line := range strings.SplitSeq(strings.TrimSpace(runbook.Markdown), "\n") {
		switch {
		case fence.MatchString(line):
			endProse()
			fenced = !fenced
		case fenced:
			t.verbatim("    ", cyan, line)
		case strings.TrimSpace(line) == "":
			endProse()
			t.blank()
		case strings.HasPrefix(line, "#"):
			endProse()
			t.text("", bold, strings.TrimLeft(line, "# "))
		case tableRow.MatchString(line), prose == "" && strings.HasPrefix(line, "    "):
			endProse()
			t.verbatim("", normal, line)
		case bullet.MatchString(line):
			endProse()
			marker = bullet.FindString(line)
			prose = line[len(marker):]
		default:
			prose += " " + line
		}
	}
	endProse()
	return t.flush(w)
}
