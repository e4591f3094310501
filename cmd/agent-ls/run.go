package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal"
	"agent-ls/lsp"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Give the agent a task in the current folder",
		Long: `Run one turn in the current folder. Piped input is attached to the prompt, and so
is each file or folder that it names as @path.

Before a change or a command, agent-ls asks on the terminal. Without one it denies.
The answer goes to standard output, and all else to standard error. Ctrl-C cancels.
The exit status is 0 only where the model finished its answer.`,
		Example: `  agent-ls run --auto "fix the failing test in @parser"
  git diff | agent-ls run --plan "review this" > review.md
  agent-ls run --continue --auto-edit "now update the docs"`,
	}
	client := newClient(cmd)
	var turn terminal.Turn
	var plan, autoEdit, auto bool
	flags := cmd.Flags()
	flags.StringVarP(&turn.Model, "model", "m", "", "ask `PROVIDER/NAME` instead of the default model")
	flags.BoolVar(&plan, "plan", false, "only read; change nothing and run no command")
	flags.BoolVar(&autoEdit, "auto-edit", false, "change files up to medium risk unasked; commands still ask")
	flags.BoolVar(&auto, "auto", false, "change files and run sandboxed commands unasked; secrets and the network still ask")
	flags.BoolVar(&turn.Unconfined, "unconfined", false,
		"DANGEROUS, for throw-away containers: any path, no sandbox, no questions, and jobs are left running")
	flags.BoolVarP(&turn.Continue, "continue", "c", false, "go on with this folder's newest conversation")
	flags.BoolVar(&client.JSON, "json", false, "print each event as a line of JSON")
	addYesFlag(cmd, client)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		turn.Prompt = strings.ToValidUTF8(strings.Join(args, " "), "\uFFFD")
		switch {
		case strings.TrimSpace(turn.Prompt) == "":
			return errors.New(`run needs a prompt, as in: agent-ls run "explain this project"`)
		case plan && autoEdit:
			return errors.New("--plan changes nothing, so it cannot go with --auto-edit")
		case plan && (auto || turn.Unconfined):
			return errors.New("--plan changes nothing, so it cannot go with --auto or --unconfined")
		case plan:
			turn.Mode = agentproto.ModePlan
		case turn.Unconfined:
			turn.Mode, client.Serve = agentproto.ModeAuto, serveUnconfined
		case auto:
			turn.Mode = agentproto.ModeAuto
		case autoEdit:
			turn.Mode = agentproto.ModeAutoEdit
		}
		turn.Piped, err = terminal.ReadPiped(cmd.Context(), os.Stdin, os.Stderr)
		if err != nil {
			return failed(err)
		}
		return failed(client.Run(cmd.Context(), turn))
	}
	return cmd
}

func serveUnconfined(ctx context.Context, in io.Reader, out io.Writer, environ []string) error {
	return lsp.Serve(ctx, in, out, lsp.Options{Version: currentVersion(), Environ: environ, Unconfined: true})
}
