package main

import (
	"errors"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/chat"
)

func chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Talk to the agent in this terminal",
		Long: `Hold a conversation about the current folder. Type during a turn to steer it, and
press Escape to stop it. /help lists the keys and commands.`,
		Example: `  agent-ls chat
  agent-ls chat --auto "fix the failing test in @parser"
  agent-ls chat --continue`,
	}
	client := newClient(cmd)
	var options chat.Options
	var plan, autoEdit, auto bool
	flags := cmd.Flags()
	flags.StringVarP(&options.Model, "model", "m", "", "ask `PROVIDER/NAME` instead of the default model")
	flags.BoolVar(&plan, "plan", false, "start in the mode that only reads")
	flags.BoolVar(&autoEdit, "auto-edit", false, "change files up to medium risk unasked; commands still ask")
	flags.BoolVar(&auto, "auto", false, "change files and run sandboxed commands unasked; secrets and the network still ask")
	flags.BoolVarP(&options.Continue, "continue", "c", false, "go on with this folder's newest conversation")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Message = strings.TrimSpace(strings.ToValidUTF8(strings.Join(args, " "), "\uFFFD"))
		switch {
		case plan && (auto || autoEdit):
			return errors.New("--plan changes nothing, so it cannot go with --auto or --auto-edit")
		case plan:
			options.Mode = agentproto.ModePlan
		case auto:
			options.Mode = agentproto.ModeAuto
		case autoEdit:
			options.Mode = agentproto.ModeAutoEdit
		}
		// By default SIGQUIT would end the process at once, and leave the terminal in raw mode.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGQUIT)
		defer stop()
		return failed(chat.Run(ctx, *client, options))
	}
	return cmd
}
