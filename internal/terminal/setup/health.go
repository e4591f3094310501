package setup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const (
	healthTimeout = 30 * time.Second
	markInstalled = "✓"
	markMissing   = "✘"
)

// helix asks the installed Helix about itself.
type helix struct{ path string }

// findHelix returns nil if Helix is not on the PATH.
func findHelix() *helix {
	for _, name := range []string{"hx", "helix"} {
		if path, err := exec.LookPath(name); err == nil {
			return &helix{path}
		}
	}
	return nil
}

// health returns the output of hx --health TOPIC.
func (h *helix) health(ctx context.Context, topic string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, h.path, "--health", topic)
	// Helix runs outside any project, so that a project's settings are not copied into the user's.
	cmd.Dir = string(os.PathSeparator)
	cmd.Env = append(os.Environ(), "COLUMNS=400")
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	report, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s --health %s: %w\n%s", h.path, topic, err, withoutColours(complaints.String()))
	}
	if strings.Contains(complaints.String(), "Error parsing") {
		return "", fmt.Errorf("Helix ignores your languages.toml. Fix that, then run this again.\n%s", withoutColours(complaints.String()))
	}
	return withoutColours(string(report)), nil
}

func withoutColours(coloured string) string {
	return regexp.MustCompile("\x1b\\[[0-9;]*m|\r").ReplaceAllString(coloured, "")
}

// languages maps each language that Helix knows to whether one of its servers is installed.
func (h *helix) languages(ctx context.Context) (map[string]bool, error) {
	report, err := h.health(ctx, "languages")
	if err != nil {
		return nil, err
	}
	table := map[string]bool{}
	for shown, installed := range parseTable(report) {
		// Helix cuts long names to fit the terminal. Asked about a cut name, it suggests the whole ones.
		prefix, cut := strings.CutSuffix(shown, "…")
		if !cut {
			table[shown] = installed
		}
		if !cut || !installed {
			continue
		}
		report, err := h.health(ctx, shown)
		if err != nil {
			return nil, err
		}
		for _, name := range parseLanguage(report).suggestions {
			if !strings.HasPrefix(name, prefix) {
				continue
			}
			health, err := h.language(ctx, name)
			if err != nil {
				return nil, err
			}
			table[name] = health.installed
		}
	}
	return table, nil
}

// parseTable reads the output of hx --health languages.
func parseTable(report string) map[string]bool {
	table, name := map[string]bool{}, ""
	_, rows, _ := strings.Cut(report, "\n")
	for row := range strings.Lines(rows) {
		cells := strings.Fields(row)
		// An indented row holds another server of the language above.
		if len(cells) > 0 && row[0] != ' ' {
			name, cells = cells[0], cells[1:]
		}
		if name != "" && len(cells) > 0 {
			table[name] = table[name] || cells[0] == markInstalled
		}
	}
	return table
}

type languageHealth struct {
	known, installed bool
	// nameless is set by an old Helix, which reports each server's program but not its name.
	nameless    bool
	servers     []string
	suggestions []string
}

func (h *helix) language(ctx context.Context, name string) (languageHealth, error) {
	report, err := h.health(ctx, name)
	health := parseLanguage(report)
	switch {
	case err != nil:
		return health, err
	case !health.known:
		return health, fmt.Errorf("%q: %w; 'hx --health languages' lists them", name, ErrUnknownLanguage)
	case health.nameless:
		return health, fmt.Errorf("This Helix does not name its servers in 'hx --health %s'. Update it to 25.07 or later.", name)
	}
	return health, nil
}

// parseLanguage reads the output of hx --health LANGUAGE.
func parseLanguage(report string) (health languageHealth) {
	if _, list, ok := strings.Cut(report, "Did you mean one of these:"); ok {
		health.suggestions = strings.Fields(strings.NewReplacer(",", " ", "?", " ").Replace(list))
	}
	_, section, known := strings.Cut(report, "Configured language servers:")
	health.known = known
	_, rows, _ := strings.Cut(section, "\n")
	for row := range strings.Lines(rows) {
		mark, rest, _ := strings.Cut(strings.TrimSpace(row), " ")
		if mark != markInstalled && mark != markMissing {
			break
		}
		name, _, named := strings.Cut(rest, ": ")
		health.servers = append(health.servers, name)
		health.nameless = health.nameless || !named
		health.installed = health.installed || mark == markInstalled
	}
	return health
}
