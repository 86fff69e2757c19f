package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"stackdiag/internal/render"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "stackdiag",
		Short: "Find out why a CloudFormation stack is stuck",
		Long: `stackdiag names what keeps a CloudFormation stack from deleting, and who owns it, and prints a safe plan.
It only reads.

  stackdiag demo --once            see a diagnosis, with no AWS account
  stackdiag scan                   list the troubled stacks of your account
  stackdiag diagnose stack NAME    find out why one is stuck`,
		Version: versionText(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newDiagnoseCommand(),
		newScanCommand(),
		newServeCommand(),
		newDemoCommand(),
		newExplainCommand(),
		newVersionCommand(),
	)
	return root
}

// terminalOptions allow colour only on a terminal.
func terminalOptions(w io.Writer) render.Options {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return render.Options{}
	}
	width, _, _ := term.GetSize(int(file.Fd())) // Zero is the renderer's default.
	return render.Options{Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: width}
}
