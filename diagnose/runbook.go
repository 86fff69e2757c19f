package diagnose

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"sync"

	"stackdiag/diagnose/report"
)

//go:embed runbooks
var runbookFiles embed.FS

// Shelf is the kind of thing that a runbook is about.
type Shelf string

// The shelves of runbooks. That of verdicts also has "undiagnosed".
const (
	Findings Shelf = "findings"
	Verdicts Shelf = "verdicts"
	Alerts   Shelf = "alerts"
)

// Runbook explains one finding code, verdict or alert.
type Runbook struct {
	Code  report.Code
	Shelf Shelf
	Title string
	// Hint is one constant sentence, fit for an alert.
	Hint string
	// Markdown is the whole page, with its title and hint.
	Markdown string
}

// A runbook's file is named after its code, and starts with its title and its hint.
var runbooks = sync.OnceValue(func() []Runbook {
	names, _ := fs.Glob(runbookFiles, "runbooks/*/*.md") // Embedded files cannot fail to be read.
	all := make([]Runbook, len(names))
	for i, name := range names {
		data, _ := runbookFiles.ReadFile(name)
		text := strings.ReplaceAll(string(data), "\r\n", "\n")
		title, rest, _ := strings.Cut(text, "\n\n")
		hint, _, _ := strings.Cut(rest, "\n\n")
		all[i] = Runbook{
			Code: report.Code(strings.TrimSuffix(path.Base(name), ".md")), Shelf: Shelf(path.Base(path.Dir(name))),
			Title: strings.TrimPrefix(title, "# "), Hint: strings.Join(strings.Fields(hint), " "), Markdown: text,
		}
	}
	return all
})

// Runbooks lists every runbook, by shelf and code.
func Runbooks() []Runbook { return append([]Runbook{}, runbooks()...) }

// RunbookFor finds the runbook of a finding code, a verdict or an alert.
func RunbookFor(code report.Code) (Runbook, bool) {
	for _, runbook := range runbooks() {
		if runbook.Code == code {
			return runbook, true
		}
	}
	return Runbook{}, false
}
