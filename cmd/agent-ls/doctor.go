package main

import "github.com/spf13/cobra"

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, sandbox, MCP servers and model",
		Long: `Check the settings, the command sandbox, the MCP servers and the model, and say how
to fix what fails. The model is asked to read one file in a temporary folder, which
costs a few thousand tokens. None of your code is sent, and nothing is stored.
If completion.model is set, two suggestions for a sample text are timed.`,
		Args: cobra.NoArgs,
	}
	client := newClient(cmd)
	model := cmd.Flags().StringP("model", "m", "", "check `PROVIDER/NAME` instead of the default model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return failed(client.Doctor(cmd.Context(), *model)) }
	return cmd
}
