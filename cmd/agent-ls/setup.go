package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"agent-ls/internal/terminal/setup"
)

func setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "setup EDITOR [LANGUAGE...]",
		Short: "Print the configuration for an editor",
		Long: `Print the configuration that attaches agent-ls to neovim, helix, emacs or sublime,
beside each language's own server, or that adds it to the agent panel of zed or
jetbrains. No file is changed.

Helix needs a block for each language. You get those that your languages.toml lacks:
for Markdown, each language with an installed server or with files in the current
folder, and each LANGUAGE that you name.`,
		Example: `  agent-ls setup neovim >> ~/.config/nvim/init.lua
  agent-ls setup helix rust python >> ~/.config/helix/languages.toml`,
		ValidArgs: []string{"neovim", "helix", "emacs", "sublime", "zed", "jetbrains"},
		RunE: func(cmd *cobra.Command, args []string) error {
			editors := strings.Join(cmd.ValidArgs, ", ")
			if len(args) == 0 {
				return fmt.Errorf("setup needs an editor: one of %s", editors)
			}
			command, err := setup.Command()
			if err != nil {
				return failed(err)
			}
			editor, languages := strings.ToLower(args[0]), args[1:]
			var configuration string
			switch editor {
			case "helix", "hx":
				configuration, err = setup.Helix(cmd.Context(), command, ".", languages)
				languages = nil
			case "neovim", "nvim":
				configuration = setup.Neovim(command)
			case "emacs":
				configuration = setup.Emacs(command)
			case "sublime":
				configuration = setup.Sublime(command)
			case "zed":
				configuration = setup.Zed(command)
			case "jetbrains":
				configuration, err = setup.JetBrains(command)
			default:
				return fmt.Errorf("There is no setup for %q, only for %s. "+
					"VS Code has an extension; any other editor starts 'agent-ls' as a language server.", args[0], editors)
			}
			switch {
			case len(languages) > 0:
				return errors.New("Only the setup for helix takes languages.")
			case errors.Is(err, setup.ErrUnknownLanguage):
				return err
			case err == nil:
				_, err = io.WriteString(cmd.OutOrStdout(), configuration)
			}
			return failed(err)
		},
	}
}
