package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"stackdiag/diagnose"
	"stackdiag/diagnose/report"
	"stackdiag/internal/render"
)

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain [CODE]", Short: "Show the runbook of a finding code, a verdict or an alert, or list them all", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (codes []string, _ cobra.ShellCompDirective) {
			for _, runbook := range diagnose.Runbooks() {
				codes = append(codes, cobra.CompletionWithDesc(string(runbook.Code), runbook.Title))
			}
			return codes, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listRunbooks(cmd.OutOrStdout())
			}
			code := strings.ToLower(strings.TrimSpace(args[0]))
			if runbook, found := diagnose.RunbookFor(report.Code(code)); found {
				return render.Runbook(cmd.OutOrStdout(), runbook, terminalOptions(cmd.OutOrStdout()))
			}
			nearest := slices.MinFunc(diagnose.Runbooks(), func(a, b diagnose.Runbook) int {
				return levenshtein.ComputeDistance(code, string(a.Code)) - levenshtein.ComputeDistance(code, string(b.Code))
			})
			return fmt.Errorf("there is no runbook %q; the nearest is %s, and `stackdiag explain` lists them all", args[0], nearest.Code)
		},
	}
}

func listRunbooks(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, shelf := range []diagnose.Shelf{diagnose.Findings, diagnose.Verdicts, diagnose.Alerts} {
		fmt.Fprintf(table, "%s:\n", shelf)
		for _, runbook := range diagnose.Runbooks() {
			if runbook.Shelf == shelf {
				fmt.Fprintf(table, "  %s\t%s\n", runbook.Code, runbook.Title)
			}
		}
	}
	return table.Flush()
}
