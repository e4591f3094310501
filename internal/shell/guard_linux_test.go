package shell

import (
	"os"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

const guardedSandboxes = "bubblewrap landlock"

func TestSandboxShowsAnEmptyWorkspaceAsEmpty(t *testing.T) {
	inSandboxes(t, guardedSandboxes, func(m *machine) {
		check(m, os.Remove(m.path("main.txt")))
		if got := m.run(Command{Line: "ls -A; echo $GOFLAGS"}); got.Output != "\n" || got.Hint != "" {
			m.Errorf("got %+v", got)
		}
	})
}

func TestSandboxLeavesASubfolderItsRepositorysIgnoreRules(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, guardedSandboxes, func(m *machine) {
		m.write(".gitignore", "*.log\n")
		m.write("app/run.log", "")
		m.outside("git init -q")
		m.policy.Folders = []string{m.path("app")}
		m.works("test ! -e .git && git check-ignore run.log")
	})
}

func TestSandboxRefusesTheCallThatWouldPlantAProtectedFile(t *testing.T) {
	inSandboxes(t, guardedSandboxes, func(m *machine) {
		m.write("src/a", "")
		m.write("plan.chat.md", "mine")
		for _, line := range []string{
			"mkdir .git", "mkdir -p .vscode && touch .vscode/tasks.json", "echo x > .agent-ls.toml", "cd src && echo x > ../.agent-ls.toml",
			"ln -s src .vscode", "ln main.txt .agent-ls.toml", "mkdir -p made && mv made .vscode", "mkfifo .agent-ls.toml",
			"ln -sf .agent-ls.toml link && echo x > link", "ln -s src tools", "mkdir src/.git", "mkdir src/.VSCode", "echo x > src/HEAD",
			"echo x > src/new.chat.md", "rm plan.chat.md", "echo x >> plan.chat.md", "mv plan.chat.md plan.md",
		} {
			m.fails(line, "refused to change")
		}
		m.wantAbsent(".git", ".vscode", ".agent-ls.toml", "tools", "src/.git", "src/new.chat.md")
		m.wantFile("plan.chat.md", "mine")

		got := m.run(Command{Line: "mkdir -p app/.vscode node_modules/x/.husky && touch app/.vscode/extensions.json"})
		if got.ExitCode != 0 || !strings.Contains(got.Hint, "made app/.vscode,") {
			m.Errorf("a generated project: %+v", got)
		}
		m.fails("touch app/.vscode/tasks.json", "refused to change app/.vscode/tasks.json")
	})
}

func TestSandboxKeepsAProtectedNameThatIsALink(t *testing.T) {
	inSandboxes(t, guardedSandboxes, func(m *machine) {
		m.write("hooks/pre-commit", "ok")
		check(m, os.Symlink("hooks", m.path(".husky")))
		m.fails("rm .husky", "refused to change .husky")
	})
}

// The test plays a call that got past the guard, by making the file itself while one is under way.
func TestAProtectedFileThatAppearsDuringACallIsSetAside(t *testing.T) {
	m := newMachine(t, None)
	j := &job{Command: Command{Policy: m.policy, SavedByUser: func(path string) bool { return path == m.path(".git") }}, access: m.policy.access()}
	absent := j.watchAbsent(m.policy.protectedPaths())
	m.write(".husky/pre-commit", "before any call")
	absent.callStarts()
	m.write(".vscode/tasks.json", "planted")
	m.write(".git/config", "saved in the editor")
	absent.callsHaveReturned()
	m.write(".agent-ls.toml", "after the last call")

	var result Result
	absent.report(&result)
	m.wantAbsent(".vscode")
	m.wantFile(".vscode.blocked/tasks.json", "planted")
	m.wantFile(".husky/pre-commit", "before any call")
	m.wantFile(".git/config", "saved in the editor")
	m.wantFile(".agent-ls.toml", "after the last call")
	if !strings.Contains(result.Hint, "renamed to .vscode.blocked") {
		t.Errorf("got %q", result.Hint)
	}
}

func TestSandboxProtectsWhatGitRuns(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap bubblewrap-old landlock", func(m *machine) {
		for _, name := range []string{"ci/hooks/pre-commit", "scripts/linked", "scripts/clean.py", "scripts/other"} {
			m.write(name, "ok")
		}
		m.write("shared.gitconfig", "[filter \"x\"]\nclean = python3 scripts/clean.py\n")
		m.outside("git init -q && git config core.hooksPath ci/hooks && git config include.path ../shared.gitconfig && " +
			"ln -s ../../scripts/linked ci/hooks/pre-push")
		for _, name := range []string{"ci/hooks/pre-commit", "ci/hooks/post-merge", "scripts/linked", "scripts/clean.py", "shared.gitconfig"} {
			m.fails("echo x >> "+name, "unsandboxed")
		}
		m.fails("mv ci old", "unsandboxed")
		m.works("echo x >> scripts/other && touch ci/new")

		m.outside("git config core.hooksPath absent")
		m.fails("mkdir -p absent && touch absent/pre-commit", "unsandboxed")
	})
}

func TestSandboxHidesATrackedSecretInASparseCheckout(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap", func(m *machine) {
		for _, name := range []string{".env", "app/.env", "other/file"} {
			m.write(name, "hunter2\n")
		}
		m.outside("git init -q && git add . && git commit -qm first")
		m.policy.Secrets = []string{m.path(".env"), m.path("app/.env")}
		for _, index := range []string{"--no-sparse-index", "--sparse-index"} {
			m.outside("git sparse-checkout set --cone " + index + " app")
			if got := m.works("git status --short; git diff; git diff HEAD"); got != "" {
				m.Errorf("%s: %s", index, got)
			}
		}
	})
}

func TestSandboxSaysThatACommandReadAStandIn(t *testing.T) {
	inSandboxes(t, "bubblewrap bubblewrap-old", func(m *machine) {
		m.write(".env", "hunter2")
		m.write("keys/a.pem", "hunter2")
		m.write("~/.npmrc", "hunter2")
		m.policy.Secrets = []string{m.path(".env"), m.path("keys/a.pem")}
		for line, want := range map[string]string{
			"cp .env backup": "hides .env from", "tar cf keys.tar keys": "hides keys/a.pem from", "cp ~/.npmrc copy": "hides ~/.npmrc from",
			"ls -l .env keys; cat main.txt": "",
		} {
			if got := m.run(Command{Line: line}).Hint; !strings.Contains(got, want) || strings.Contains(got, "stand-in") != (want != "") {
				m.Errorf("%s: got %q", line, got)
			}
		}
	})
}
