package main

import (
	"os"

	"github.com/spf13/cobra"

	"agent-ls/internal/acp"
)

func acpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Run the agent for Zed, JetBrains or another ACP client",
		Long: `Speak the Agent Client Protocol on standard input and output, with the log on
standard error. An editor starts this; 'agent-ls setup zed' and 'agent-ls setup
jetbrains' print the configuration.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return failed(acp.Serve(cmd.Context(), os.Stdin, os.Stdout, acp.Options{Version: currentVersion(), Environ: os.Environ()}))
		},
	}
}
