package main

import (
	"os"

	"github.com/spf13/cobra"

	"agent-ls/internal/terminal"
)

// newClient adds the -C flag to cmd, and returns a client for that folder. The shell completes no file names for cmd.
func newClient(cmd *cobra.Command) *terminal.Client {
	client := &terminal.Client{Serve: serve, Stdout: os.Stdout, Stderr: os.Stderr, OpenKeyboard: terminal.OpenKeyboard}
	cmd.PersistentFlags().StringVarP(&client.Dir, "directory", "C", ".", "work in `DIR`")
	_ = cmd.MarkPersistentFlagDirname("directory") // It fails only for a flag that does not exist.
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.PersistentPreRun = func(*cobra.Command, []string) { client.Environ = os.Environ() }
	return client
}

func addYesFlag(cmd *cobra.Command, client *terminal.Client) {
	cmd.Flags().BoolVarP(&client.Yes, "yes", "y", false, "allow each question; deny rules still hold")
}

func addJSONFlag(cmd *cobra.Command, client *terminal.Client) {
	cmd.Flags().BoolVar(&client.JSON, "json", false, "print the result as JSON")
}
