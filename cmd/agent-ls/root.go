package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agent-ls/lsp"
)

const about = `agent-ls is a coding agent that runs as a language server. An editor starts it
and speaks LSP on standard input and output; it also works from a terminal.

  agent-ls chat                         talk to it about the current folder
  agent-ls run "fix the failing test"   give it one task
  agent-ls setup EDITOR                 print an editor's configuration
  agent-ls doctor                       check the settings and the model`

func rootCommand() *cobra.Command {
	var wantsVersion bool
	root := &cobra.Command{
		Use:           "agent-ls",
		Long:          about + "\n\nExit status: 0 done, 1 failed, 2 wrong usage.",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wantsVersion {
				printVersion(cmd, nil)
				return nil
			}
			if cmd.Flags().NFlag() == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
				fmt.Fprintln(cmd.OutOrStdout(), about+"\n\nSee 'agent-ls --help' for all commands.")
				return nil
			}
			return serveStdio(cmd, nil)
		},
	}
	// Cobra's own flag would need a template, and any template makes the linker keep every method.
	root.Flags().BoolVarP(&wantsVersion, "version", "v", false, "version for agent-ls")
	addEditorFlags(root)
	root.AddCommand(serveCommand(), acpCommand(), chatCommand(), runCommand(), toolCommand(), undoCommand(), redoCommand(),
		conversationsCommand(), approvalsCommand(), mcpCommand(), setupCommand(), doctorCommand(), versionCommand())
	requireShell(root)
	return root
}

// requireShell makes "completion" fail for a mistyped shell. Cobra would print its help and succeed, and that text
// would be saved as the script.
func requireShell(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short, completion.Args = "Print completions for bash, zsh, fish or powershell", cobra.ArbitraryArgs
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion needs a shell: one of bash, zsh, fish, powershell")
		}
	}
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the language server on standard input and output",
		Long: `Run the language server on standard input and output, with its log on standard
error. An editor may also start agent-ls with no command.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              serveStdio,
	}
	addEditorFlags(cmd)
	return cmd
}

// addEditorFlags accepts what LSP clients pass to every server.
func addEditorFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("stdio", false, "accepted from editors; there is no other transport")
	cmd.Flags().String("clientProcessId", "", "accepted from editors; the `PID` in initialize is used")
}

func serveStdio(cmd *cobra.Command, _ []string) error {
	return failed(serve(cmd.Context(), os.Stdin, os.Stdout, nil))
}

func serve(ctx context.Context, in io.Reader, out io.Writer, environ []string) error {
	return lsp.Serve(ctx, in, out, lsp.Options{Version: currentVersion(), Environ: environ})
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               printVersion,
	}
}

func printVersion(cmd *cobra.Command, _ []string) {
	fmt.Fprintln(cmd.OutOrStdout(), "agent-ls", currentVersion())
}
