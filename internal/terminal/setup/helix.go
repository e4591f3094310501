package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const chatLanguage = "markdown"

// disabledFeatures holds the features that Helix 25.07 turns off for a language's server by default.
// hx --health does not show them, and a list that repeated only the server's name would turn them on.
var disabledFeatures = map[string][]string{
	"gjs typescript-language-server": {"format", "diagnostics"},
	"gts typescript-language-server": {"format", "diagnostics"},
	"pkgbuild bash-language-server":  {"diagnostics"},
}

// ErrUnknownLanguage says that Helix has no language of that name.
var ErrUnknownLanguage = errors.New("Helix has no such language")

// Helix returns what to append to the user's languages.toml: only what it lacks, so that appending
// twice does no harm. It covers Markdown, the languages that have an installed server, those of
// the files in folder, and the named ones.
//
// A language's list of servers replaces Helix's default, so each repeats the current servers.
// A later [[language]] block overrides only the keys that it sets.
func Helix(ctx context.Context, command, folder string, named []string) (string, error) {
	user, err := readUserLanguages()
	if err != nil {
		return "", err
	}
	server, defined := user.agentServer()
	var blocks []string
	if !defined {
		blocks = append(blocks, fmt.Sprintf("[language-server.%s]\ncommand = %s\n", server, quote(command)))
	}
	hx := findHelix()
	current, err := currentServers(ctx, hx, user, folder, named)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if servers := current[name]; entryFor(servers, server) == nil {
			block, err := languageBlock(name, withServer(name, servers, server))
			if err != nil {
				return "", err
			}
			blocks = append(blocks, block)
		}
	}
	addition := helixHeader(user, server, command, hx != nil, folder, len(blocks) > 0) + "\n" + strings.Join(blocks, "\n")
	if err := toml.Unmarshal([]byte(user.text+addition), new(languageFile)); err != nil {
		return "", fmt.Errorf("Nothing can be appended to %s (%w). "+
			"Write its inline tables as [[language]] and [language-server.NAME] sections.", user.path, err)
	}
	return strings.TrimRight(addition, "\n") + "\n", nil
}

// withServer adds our server to a language's list. Helix shows code actions server by server, in that order, whatever
// their kind. So ours goes first for chats, where Allow is then the first action, and last for code, where it would
// otherwise push the language's own fixes down.
func withServer(language string, servers []any, server string) []any {
	if language == chatLanguage {
		return slices.Concat([]any{server}, servers)
	}
	return append(slices.Clone(servers), server)
}

// currentServers picks the languages to set up, and returns the list of servers that each has so far.
func currentServers(ctx context.Context, hx *helix, user userLanguages, folder string, named []string) (map[string][]any, error) {
	if hx == nil {
		return serversWithoutHelix(user, named)
	}
	table, err := hx.languages(ctx)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat([]string{chatLanguage}, named, languagesIn(ctx, folder, user.Languages, table))
	for name, installed := range table {
		if installed {
			wanted = append(wanted, name)
		}
	}
	slices.Sort(wanted)
	current := map[string][]any{}
	for _, name := range slices.Compact(wanted) {
		if own, set := serversOf(user.Languages, name); set {
			current[name] = own
			continue
		}
		health, err := hx.language(ctx, name)
		if errors.Is(err, ErrUnknownLanguage) && !slices.Contains(named, name) {
			continue
		} else if err != nil {
			return nil, err
		}
		current[name] = nil
		for _, server := range health.servers {
			var entry any = server
			if features := disabledFeatures[name+" "+server]; features != nil {
				entry = map[string]any{"name": server, "except-features": features}
			}
			current[name] = append(current[name], entry)
		}
	}
	return current, nil
}

func serversWithoutHelix(user userLanguages, named []string) (map[string][]any, error) {
	current := map[string][]any{chatLanguage: {"marksman", "markdown-oxide"}}
	for _, language := range user.Languages {
		if language.Servers != nil {
			current[language.Name] = *language.Servers
		}
	}
	for _, name := range named {
		if _, known := current[name]; !known {
			return nil, fmt.Errorf("Only Helix can tell which servers %q has now. Put hx on the PATH.", name)
		}
	}
	return current, nil
}

func languageBlock(name string, servers []any) (string, error) {
	var block strings.Builder
	block.WriteString("[[language]]\n")
	err := toml.NewEncoder(&block).SetTablesInline(true).Encode(struct {
		Name    string `toml:"name"`
		Servers []any  `toml:"language-servers"`
	}{name, servers})
	return block.String(), err
}

// helixHeader returns the comment above the blocks. It starts with a newline, as the user's file may not end in one.
func helixHeader(user userLanguages, server, command string, hasHelix bool, folder string, adds bool) string {
	lines := []string{fmt.Sprintf("agent-ls is set up in %q; there is nothing to add.", user.path)}
	if adds {
		lines = []string{
			fmt.Sprintf("agent-ls: append this to %q, and remove nothing.", user.path),
			"Each list repeats the language's current servers, as it overrides any earlier list.",
		}
	}
	lines = append(lines,
		"For another language, append the output of: agent-ls setup helix LANGUAGE",
		"Code actions (Space a) work on a selection or at the cursor. To chat, write a message",
		`in any *.chat.md file and pick the code action "Agent: Send".`)
	if !hasHelix {
		lines = append(lines, "hx is not on the PATH, so this covers only Markdown and the languages whose servers you list.")
	}
	if defined, ok := user.Servers[server]; ok {
		if _, err := exec.LookPath(defined.Command); err != nil {
			lines = append(lines, fmt.Sprintf("The command of your server %q is not found. Change it to %s.", server, quote(command)))
		}
	}
	if _, err := os.Stat(filepath.Join(folder, ".helix", "languages.toml")); err == nil {
		lines = append(lines, fmt.Sprintf("Lists in this project's .helix/languages.toml override these: add %q to them too.", server))
	}
	return "\n# " + strings.Join(lines, "\n# ") + "\n"
}
