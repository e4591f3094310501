package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal"
)

func undoCommand() *cobra.Command {
	return restoreCommand(terminal.Client.Undo, &cobra.Command{
		Use:   "undo",
		Short: "Take back the latest turn's changes",
		Long: `Take back what the latest turn changed in this folder; run it again for the turn
before. What you changed since is kept. Where you changed the same lines, your text
stays, the conflict is reported, and the exit status is 1.

Changes that were only observed while a command ran may be yours, so undo asks about
them first. With no terminal to ask on, it takes them back and names them.`,
	})
}

func redoCommand() *cobra.Command {
	return restoreCommand(terminal.Client.Redo, &cobra.Command{
		Use:   "redo",
		Short: "Make the changes of an undone turn again",
		Long:  "Make the changes of an undone turn again. Conflicts are handled as in undo.",
	})
}

func restoreCommand(restore func(terminal.Client, context.Context, agentproto.ChangesParams) error, cmd *cobra.Command) *cobra.Command {
	client := newClient(cmd)
	var params agentproto.ChangesParams
	cmd.Flags().StringVar(&params.TurnID, "turn", "", "the turn with this `ID`, which run prints, instead of the latest")
	cmd.Flags().BoolVar(&params.Force, "force", false, "override conflicts; the opposite command gives your text back")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "say what would happen, and change nothing")
	if cmd.Name() == "undo" {
		cmd.Flags().BoolVar(&params.KeepObserved, "keep-observed", false, "leave the changes that were only observed while a command ran")
	}
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return failed(restore(*client, cmd.Context(), params)) }
	return cmd
}

func conversationsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conversations",
		Short: "List this folder's conversations",
		Long:  "List this folder's conversations, newest first. 'run --continue' goes on with the first.",
		Args:  cobra.NoArgs,
	}
	client := newClient(cmd)
	addJSONFlag(cmd, client)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return failed(client.ListConversations(cmd.Context())) }
	return cmd
}

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List or revoke what you always allow in this folder",
		Long:  `List the lasting allowances of this folder: the questions that you answered with "always".`,
		Args:  cobra.NoArgs,
	}
	client := newClient(cmd)
	addJSONFlag(cmd, client)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return failed(client.ListApprovals(cmd.Context())) }
	cmd.AddCommand(&cobra.Command{
		Use:               "revoke ID",
		Short:             "Remove a lasting allowance, so that such calls ask again",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return failed(client.RevokeApproval(cmd.Context(), args[0]))
		},
	})
	return cmd
}
