package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent-ls/internal/config"
	"agent-ls/internal/mcp"
	"agent-ls/internal/mcp/oauth"
	"agent-ls/internal/text"
)

var errNoStateDir = errors.New("agent-ls has nowhere to keep its state. Set HOME or XDG_STATE_HOME.")

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Sign in to an MCP server, or out",
		Long:  "Sign in to an MCP server that needs OAuth, or out. 'agent-ls doctor' says which servers need it.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("mcp needs a command: login or logout") },
	}
	cmd.AddCommand(loginCommand(), logoutCommand())
	return cmd
}

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to an MCP server in your browser",
		Long: `Sign in to the server [mcp.NAME] of your settings, in the browser that BROWSER names or
else your usual one. The token is stored where only you can read it, and is renewed as
needed. Editors that are running use it from your next message.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeServerName,
	}
	url := cmd.Flags().String("url", "", "the server's `URL`, where it is set in an editor and not in config.toml")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the address of the sign-in page")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, stateDir := args[0], config.StateDir(os.Getenv)
		if stateDir == "" {
			return failed(errNoStateDir)
		}
		server, err := serverToLogInTo(name, *url)
		if err != nil {
			return failed(err)
		}
		browser := oauth.Browser{Pasted: cmd.InOrStdin(), Open: func(page string) {
			fmt.Fprintf(cmd.OutOrStdout(), "Sign in at:\n\n  %s\n\n"+
				"If your browser is on another machine, it ends at a page that does not load. Paste that page's address here.\n", text.Printable(page))
			if !*noBrowser {
				openBrowser(page)
			}
		}}
		if err := oauth.NewAccount(stateDir, name, server.URL).Login(cmd.Context(), server, browser); err != nil {
			return failed(fmt.Errorf("Could not sign in to MCP server %q: %w", name, err))
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Signed in to %q.\n", name)
		return nil
	}
	return cmd
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout NAME",
		Short:             "Delete the stored token of an MCP server",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeServerName,
		RunE: func(cmd *cobra.Command, args []string) error {
			stateDir := config.StateDir(os.Getenv)
			if stateDir == "" {
				return failed(errNoStateDir)
			}
			found, err := oauth.Logout(cmd.Context(), stateDir, args[0])
			switch {
			case err != nil:
			case found:
				fmt.Fprintf(cmd.OutOrStdout(), "Signed out of %q.\n", args[0])
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "You were not signed in to %q.\n", args[0])
			}
			return failed(err)
		},
	}
}

func userSettings() (config.Settings, []config.Problem) {
	return config.Load(config.Sources{UserFile: config.UserFile(os.Getenv)})
}

func completeServerName(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if settings, _ := userSettings(); len(args) == 0 {
		names = slices.Sorted(maps.Keys(settings.MCP))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// serverToLogInTo finds a server in the user's settings. url, if set, replaces its own.
func serverToLogInTo(name, url string) (config.MCPServer, error) {
	settings, problems := userSettings()
	server, isKnown := settings.MCP[name]
	server.URL = cmp.Or(url, server.URL)
	switch {
	case mcp.UsesLogin(server):
		return server, nil
	case server.URL != "":
		return server, fmt.Errorf("MCP server %q has an Authorization header, which is sent in place of a login. Remove it first.", name)
	case isKnown:
		return server, fmt.Errorf("MCP server %q is a program, and only one with a url signs in. Give it its token in env.", name)
	}
	lines := []string{fmt.Sprintf("%s has no [mcp.%s]. If the server is set in an editor, add --url.", config.UserFile(os.Getenv), name)}
	if len(settings.MCP) > 0 {
		lines = append(lines, "Its servers are: "+strings.Join(slices.Sorted(maps.Keys(settings.MCP)), ", "))
	}
	for _, problem := range problems {
		lines = append(lines, problem.String())
	}
	return server, errors.New(strings.Join(lines, "\n"))
}

// openBrowser ignores a failure, as the address has been printed.
func openBrowser(page string) {
	command := []string{"xdg-open"}
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		command = []string{chosen}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	_ = exec.Command(command[0], append(command[1:], page)...).Start()
}
