package main

import (
	"go/ast"
	"go/parser"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stackdiag/diagnose"
	"stackdiag/diagnose/report"
	"stackdiag/internal/testtool"
)

func TestImportsRunDownAndRulesDoNoIO(t *testing.T) {
	layer := func(path string) int {
		if strings.HasPrefix(path, "diagnose/fact") {
			return 4
		}
		return slices.IndexFunc([]string{"cmd", "internal", "collector", "diagnose"}, func(top string) bool { return strings.HasPrefix(path, top) })
	}
	io := regexp.MustCompile(`^(os|net|net/http|syscall|os/.*|github.com/aws/.*|k8s.io/client-go.*)$`)
	for path, file := range sourceFiles(t, parser.ImportsOnly) {
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			own, isOwn := strings.CutPrefix(imported, "stackdiag/")
			if isOwn && layer(own) < layer(path) || strings.HasPrefix(path, "diagnose/") && io.MatchString(imported) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}
}

func TestEveryRunbookOfAFindingHasARule(t *testing.T) {
	literals := map[report.Code]bool{}
	for path, file := range sourceFiles(t, 0) {
		for node := range ast.Preorder(file) {
			if text, isLiteral := node.(*ast.BasicLit); isLiteral && strings.HasPrefix(path, "diagnose/internal/") {
				literals[report.Code(strings.Trim(text.Value, `"`))] = true
			}
		}
	}
	for _, runbook := range diagnose.Runbooks() {
		if runbook.Shelf == diagnose.Findings && !literals[runbook.Code] {
			t.Errorf("no rule has the code %s", runbook.Code)
		}
	}
}

func TestTheManualHasEveryFlagAndCodeAndNoDeadLink(t *testing.T) {
	root := testtool.Root(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	manual := ""
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		text := read(t, page)
		manual += text
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := strings.ToLower(read(t, filepath.Dir(page), link[1]))
			if link[2] != "" && !strings.Contains(target, "# "+strings.ReplaceAll(link[2], "-", " ")+"\n") {
				t.Errorf("%s links to %s, which has no such heading", page, link[0])
			}
		}
	}
	flags := map[string]bool{}
	for _, line := range commandSurface(newRootCommand(t.Output())) {
		if name := line[strings.LastIndex(line, " ")+1:]; strings.HasPrefix(name, "--") && !strings.Contains(line, "completion") {
			if flags[name] = true; !regexp.MustCompile("`" + name + "[` ]").MatchString(manual) {
				t.Errorf("the manual lacks %s", line)
			}
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(--[\\w.-]+)").FindAllStringSubmatch(manual, -1) {
		if !flags[row[1]] {
			t.Errorf("the manual lists %s, which no command has", row[1])
		}
	}
	for _, runbook := range diagnose.Runbooks() {
		if runbook.Shelf != diagnose.Alerts && !strings.Contains(manual, "`"+string(runbook.Code)+"`") {
			t.Errorf("the manual lacks the code %s", runbook.Code)
		}
	}
}
