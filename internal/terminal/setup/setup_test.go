package setup

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/json"
	"agent-ls/internal/testing/testenv"
)

const awkwardPath = `/opt/my "tools"/it's\é/agent-ls`

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

// freshHome returns the path of Helix's languages.toml in it.
func freshHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "APPDATA", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	return filepath.Join(home, "helix", "languages.toml")
}

func TestNeovimLoadsIt(t *testing.T) {
	nvim := testenv.Program(t, "nvim")
	freshHome(t)
	file := write(t, filepath.Join(t.TempDir(), "init.lua"), Neovim(awkwardPath))
	got, err := exec.Command(nvim, "--headless", "-n", "-i", "NONE", "-u", file, "+lua io.write(vim.lsp.config.agent_ls.cmd[1])", "+q").CombinedOutput()
	if err != nil || string(got) != awkwardPath {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEmacsLoadsIt(t *testing.T) {
	emacs := testenv.Program(t, "emacs")
	freshHome(t)
	t.Setenv("LC_ALL", "C.UTF-8")
	file := write(t, filepath.Join(t.TempDir(), "init.el"), Emacs(awkwardPath))
	got, err := exec.Command(emacs, "--batch", "-Q", "-l", file, "--eval", "(princ (cadar eglot-server-programs))").Output()
	if err != nil || string(got) != awkwardPath {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSublimeIsJSONWithComments(t *testing.T) {
	var servers map[string]struct{ Command []string }
	err := json.Unmarshal([]byte(regexp.MustCompile("(?m)^//.*").ReplaceAllString(Sublime(awkwardPath), "")), &servers)
	if err != nil || !slices.Equal(servers["agent-ls"].Command, []string{awkwardPath}) {
		t.Errorf("got %v, %v", servers, err)
	}
}

func TestZedAndJetBrainsStartTheACPCommand(t *testing.T) {
	self, errSelf := os.Executable()
	jetBrains, err := JetBrains(self)
	if err != nil || errSelf != nil {
		t.Fatal(err, errSelf)
	}
	zed := regexp.MustCompile("(?m)^//.*").ReplaceAllString(Zed(awkwardPath), "")
	for command, configuration := range map[string]string{awkwardPath: zed, self: jetBrains} {
		var parsed struct {
			Servers map[string]struct {
				Command string
				Args    []string
			} `json:"agent_servers"`
		}
		err := json.Unmarshal([]byte(configuration), &parsed)
		if got := parsed.Servers["agent-ls"]; err != nil || got.Command != command || !slices.Equal(got.Args, []string{"acp"}) {
			t.Errorf("got %v, %v from:\n%s", got, err, configuration)
		}
	}
}

// helixWith returns the real Helix, on a PATH where the given programs are the only others.
// That PATH has no tput, so Helix cuts the names in its table.
func helixWith(t *testing.T, programs ...string) *helix {
	hx, bin := testenv.Program(t, "hx"), t.TempDir()
	if err := os.Symlink(hx, filepath.Join(bin, "hx")); err != nil {
		t.Fatal(err)
	}
	for _, name := range programs {
		write(t, filepath.Join(bin, name), "#!/bin/sh\n")
	}
	t.Setenv("PATH", bin)
	return findHelix()
}

func TestHelixKeepsEachLanguagesServers(t *testing.T) {
	file, project := freshHome(t), t.TempDir()
	hx := helixWith(t, "gopls", "docker-compose-langserver", "agent-ls")
	own := "\uFEFF[[language]]\r\nname = 'python'\r\nlanguage-servers = [{ name = 'ruff', only-features = ['format'] }, 'pylsp']\r\n" +
		"[[language]]\r\nname = 'go'\r\nformatter = { command = 'my-format' } # no final newline"
	write(t, file, own)
	write(t, filepath.Join(project, "src", "main.rs"), "")
	write(t, filepath.Join(project, "tool.py"), "")
	added, err := Helix(t.Context(), "agent-ls", project, []string{"zig", "gjs", "adl"})
	if err != nil {
		t.Fatal(err)
	}
	languages := []string{"markdown", "go", "docker-compose", "rust", "python", "zig", "gjs", "adl"}
	want := map[string][]string{"c": nil}
	for _, name := range append(languages, "c") {
		before, err := hx.language(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		want[name] = before.servers
		if name == "markdown" {
			want[name] = append([]string{"agent-ls"}, want[name]...)
		} else if name != "c" {
			want[name] = append(want[name], "agent-ls")
		}
	}
	write(t, file, own+added)
	for name, servers := range want {
		if after, err := hx.language(t.Context(), name); err != nil || !slices.Equal(after.servers, servers) {
			t.Errorf("%s has %v, want %v (%v)", name, after.servers, servers, err)
		}
	}
	if report, _ := hx.health(t.Context(), "go"); !strings.Contains(report, "my-format") || !strings.Contains(report, "gopls") {
		t.Errorf("go lost its own settings:\n%s", report)
	}
	if !strings.Contains(added, "only-features = ['format']") || !strings.Contains(added, "except-features") {
		t.Errorf("the limits on features are lost:\n%s", added)
	}
	again, err := Helix(t.Context(), "agent-ls", project, []string{"zig"})
	if err != nil || strings.Contains(again, "\n[") || !strings.Contains(again, "nothing to add") {
		t.Errorf("the second run gives %v:\n%s", err, again)
	}
	if _, err := Helix(t.Context(), "agent-ls", project, []string{"golang"}); !errors.Is(err, ErrUnknownLanguage) {
		t.Errorf("an unknown language gives %v", err)
	}
}

func TestHelixKnowsTheLanguagesOfOurTables(t *testing.T) {
	freshHome(t)
	hx := helixWith(t)
	for name := range commonFileTypes {
		if _, err := hx.language(t.Context(), name); err != nil {
			t.Error(err)
		}
	}
	for key := range disabledFeatures {
		name, server, _ := strings.Cut(key, " ")
		if health, err := hx.language(t.Context(), name); !slices.Contains(health.servers, server) {
			t.Errorf("%s has the servers %v (%v), and not %s", name, health.servers, err, server)
		}
	}
}

func TestHelixIsNotInstalled(t *testing.T) {
	freshHome(t)
	t.Setenv("PATH", t.TempDir())
	added, err := Helix(t.Context(), awkwardPath, t.TempDir(), nil)
	var got languageFile
	if err := errors.Join(err, toml.Unmarshal([]byte(added), &got)); err != nil {
		t.Fatal(err)
	}
	if servers, _ := serversOf(got.Languages, "markdown"); got.Servers["agent-ls"].Command != awkwardPath || len(servers) != 3 {
		t.Errorf("got:\n%s", added)
	}
	if _, err := Helix(t.Context(), awkwardPath, t.TempDir(), []string{"go"}); err == nil {
		t.Error("it guessed the servers of go")
	}
}

func TestHelixFileThatCannotBeAppendedTo(t *testing.T) {
	file := freshHome(t)
	t.Setenv("PATH", t.TempDir())
	for content, want := range map[string]string{
		"\n[[language]\n":              "languages.toml:2",
		"language = [{ name = 'go' }]": "inline tables",
		"\xff\xfe#\x00":                "UTF-8",
	} {
		write(t, file, content)
		if _, err := Helix(t.Context(), "agent-ls", t.TempDir(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

func FuzzHealthReport(f *testing.F) {
	f.Add("Language  Servers\ngo  ✘ a  None\n    ✓ b\n")
	f.Add("Configured language servers:\n  ✓ gopls: /bin/gopls\n  ✘ x: not found\nConfigured debug adapter:\n  ✓ dlv\n")
	f.Fuzz(func(t *testing.T, report string) {
		health := parseLanguage(report)
		for name, installed := range parseTable(report) {
			health.servers, health.installed = append(health.servers, name), health.installed || installed
		}
		if health.installed && !strings.Contains(report, markInstalled) {
			t.Error("a server counts as installed without its mark")
		}
		for _, name := range health.servers {
			if !strings.Contains(report, name) || strings.Contains(name, "\n") {
				t.Errorf("%q is no name in the report", name)
			}
		}
	})
}
