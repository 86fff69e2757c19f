package diagnose_test

import (
	"regexp"
	"strings"
	"testing"

	"stackdiag/diagnose"
	"stackdiag/diagnose/report"
)

func TestEveryRunbookIsWhole(t *testing.T) {
	seen := map[report.Code]bool{}
	for _, r := range diagnose.Runbooks() {
		if seen[r.Code] || !regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`).MatchString(string(r.Code)) {
			t.Errorf("%s: the code is taken, or is not kebab-case", r.Code)
		}
		seen[r.Code] = true
		if r.Title == "" || !strings.HasSuffix(r.Hint, ".") || strings.Contains(r.Hint, ". ") || len(r.Hint) > 200 {
			t.Errorf("%s: title %q, hint %q; want a title and one short sentence", r.Code, r.Title, r.Hint)
		}
		if !regexp.MustCompile(`(?s)\n## Meaning\n\n\S.*\n## Impact\n\n\S.*\n## Diagnosis\n\n\S.*\n## Mitigation\n\n\S`).MatchString(r.Markdown) {
			t.Errorf("%s lacks one of its four sections", r.Code)
		}
	}
	for _, verdict := range []report.Verdict{report.Clear, report.Blocked, report.Waiting, report.Retry, report.Unexplained, report.Inconclusive} {
		if _, found := diagnose.RunbookFor(report.Code(verdict)); !found {
			t.Errorf("the verdict %s has no runbook", verdict)
		}
	}
}
