package main

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

func toolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tool [NAME [JSON]]",
		Short: "List the tools, or call one without a model",
		Long: `List the tools with their risks and arguments, or call one with a JSON object of
arguments. A call passes the same sandbox and approval as the model's, and can be undone.`,
		Example: `  agent-ls tool
  agent-ls tool file_search '{"pattern": "TODO", "glob": "*.go"}'
  agent-ls tool --yes file_move '{"from": "a.txt", "to": "b.txt"}'`,
		Args: cobra.MaximumNArgs(2),
	}
	client := newClient(cmd)
	addYesFlag(cmd, client)
	addJSONFlag(cmd, client)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return failed(client.ListTools(cmd.Context()))
		}
		arguments := json.RawMessage("{}")
		if len(args) == 2 {
			arguments = json.RawMessage(args[1])
		}
		if err := checkObject(arguments); err != nil {
			return fmt.Errorf(`The arguments must be one JSON object, such as '{"path": "src"}': %w`, err)
		}
		return failed(client.CallTool(cmd.Context(), agentproto.CallToolParams{Name: args[0], Arguments: arguments}))
	}
	return cmd
}

func checkObject(raw []byte) error {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return err
	}
	if _, ok := value.(map[string]any); !ok {
		return errors.New("this is another kind of value")
	}
	if !utf8.Valid(raw) {
		return errors.New("this is not UTF-8")
	}
	return nil
}
