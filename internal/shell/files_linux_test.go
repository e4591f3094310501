package shell

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"agent-ls/internal/testing/testenv"
)

const allSandboxes = "bubblewrap bubblewrap-old landlock landlock-old"

func TestSandboxLimitsWrites(t *testing.T) {
	inSandboxes(t, allSandboxes, func(m *machine) {
		for _, name := range []string{"~/notes", "~/my shop2/x", "~/extra/x", "~/.npm/x", "~/.cargo/registry/x", "~/.cargo/bin/x", "~/.cache/uv/x"} {
			m.write(name, "mine")
		}
		m.policy.Writable = []string{"~/extra", "~/not there"}
		m.works(`mkdir a b && echo x > a/f && ln a/f b/f && mv a b/ && echo x > "$(mktemp)" && echo x > /dev/null && echo x > /dev/stderr`)
		m.works(`touch ~/extra/y ~/.npm/y ~/.cargo/registry/y ~/.cache/uv/y && head -c1 /dev/urandom`)
		for _, line := range []string{"echo x > ~/notes", "rm ~/notes", "touch ~/new", "truncate -s0 ~/notes", "echo x > '../my shop2/x'",
			"ln -s ~/notes link && echo x > link", "echo x > ~/.cargo/bin/x", "mkdir ~/.cargo/config.toml"} {
			m.fails(line, "unsandboxed")
		}
		m.fails("ln ~/notes hard && echo x > hard", "")
		if m.full() {
			m.fails("chmod 777 ~/notes", "unsandboxed")
		}
		m.wantFile("~/notes", "mine")
		if temp := m.works(`mkdir -p $TMPDIR/left/a && chmod 500 $TMPDIR/left && printf %s $TMPDIR/left`); exists(temp) {
			m.Errorf("%s stayed behind", temp)
		}
		m.outside("touch ~/new")
	})
}

func TestSandboxIgnoresALinkLeftInPlaceOfACache(t *testing.T) {
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("~/docs/a", "mine")
		m.policy.Env = append(m.policy.Env, "CARGO_TARGET_DIR="+m.path("target"), "PIP_CACHE_DIR="+m.home)
		m.works("rm -rf target && ln -s ~/docs target")
		m.fails("echo x > target/a", "unsandboxed")
	})
}

func TestSandboxHidesKeyStoresAndSettings(t *testing.T) {
	t.Setenv("AGENT_LS_TEST_KEY", "hunter2")
	for name := range strings.FieldsSeq(allSandboxes) {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, name)
			for _, name := range []string{"~/.ssh/id_rsa", "~/.config/agent-ls/config.toml", "~/.npmrc", "~/.cargo/credentials.toml", "~/dots/aws/keys", "~/caf\xe9/key"} {
				m.write(name, "hunter2")
			}
			m.write("~/.ssh/known_hosts", "hosts")
			m.write("~/.config/other", "open")
			check(m, os.Symlink("dots/aws", m.path("~/.aws")))
			m.policy.Private = append(m.policy.Private, m.path("~/.aws"), m.path("~/caf\xe9"))
			m.policy.Readable = []string{"~/.ssh/known_hosts"}
			const readAll = "cat ~/.ssh/id_rsa ~/.config/agent-ls/* ~/.npmrc ~/.cargo/cred* ~/.aws/keys ~/dots/aws/keys ~/caf*/key"
			if got := m.outside(readAll); strings.Count(got, "hunter2") != 7 {
				m.Fatalf("outside: %s", got)
			}
			if got := m.run(Command{Line: readAll + "; env"}); strings.Contains(got.Output, "hunter2") {
				m.Errorf("read a secret: %s", got.Output)
			}
			m.fails(fmt.Sprintf("grep -c PATH /proc/%d/environ", os.Getpid()), "")
			m.fails("cat ~/.ssh/id_rsa", "hides .ssh")
			m.fails("touch ~/.ssh/authorized_keys", "unsandboxed")
			m.policy.Readable = append(m.policy.Readable, "~/.npmrc")
			if got := m.works("cat ~/.ssh/known_hosts ~/.config/other ~/.npmrc"); got != "hostsopenhunter2" {
				m.Errorf("got %q", got)
			}
		})
	}
}

func TestSandboxProtectsFilesInTheWorkspace(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap bubblewrap-old", func(m *machine) {
		m.write(".vscode/tasks.json", "{}")
		m.write("app/deep/.env", "hunter2")
		m.write("real-hooks/pre-commit", "ok")
		m.outside("git init -q && git init -q libs/sub && ln -s real-hooks .husky")
		m.policy.Secrets, m.policy.Repositories = []string{m.path("app/deep/.env")}, []string{m.path("libs/sub")}
		for _, line := range []string{
			"echo x >> .git/config", "touch .git/hooks/pre-commit", "mv .git old", "echo x >> libs/sub/.git/config",
			"echo x > .vscode/tasks.json", "mv .vscode old", "echo x > real-hooks/pre-commit", "rmdir .agent-ls.toml",
			"mkdir -p tools/hooks && touch tools/hooks/run", "mv libs old", "mv libs/sub old", "mv app old", "echo x > app/deep/.env", "rm app/deep/.env",
		} {
			m.fails(line, "unsandboxed")
		}
		for _, line := range []string{"echo x > .agent-ls.toml", "ln .git/config hard", "umount .git", "mount -o remount,rw .git"} {
			m.fails(line, "")
		}
		if got := m.works("cat app/deep/.env; ln main.txt app/deep/linked"); got != secretNotice {
			m.Errorf("got %q", got)
		}
		m.wantFile("app/deep/.env", "hunter2")
		m.wantAbsent(".agent-ls.toml", "tools/hooks/run", "old")

		m.policy.Readable = []string{"app/deep/.env"}
		m.works("grep hunter2 app/deep/.env")
		m.fails("echo x > app/deep/.env", "unsandboxed")
	})
}

func TestSandboxWithTheHomeFolderAsWorkspace(t *testing.T) {
	inSandboxes(t, "bubblewrap", func(m *machine) {
		m.write("~/.ssh/id_rsa", "hunter2")
		m.write("~/.config/other", "")
		m.policy.Folders = []string{m.home}
		m.works("touch new .config/new")
		for _, line := range []string{"cat .ssh/id_rsa", "mv .ssh old", "touch .config/agent-ls/config.toml", "mv .config old", "touch .git/config"} {
			m.fails(line, "unsandboxed")
		}
		first := m.pause("first", "cd 'my shop'", ":")
		second := m.pause("second", "cd 'my shop'", "mkdir -p ~/.absent; touch ~/.absent/x")
		if first(); second().ExitCode == 0 {
			m.Error("the protection ended with the first command")
		}
		m.wantAbsent("~/.config/agent-ls", "~/.absent", "~/.git")
	})
}

func TestSandboxProtectsAWorktreeAndAParentRepository(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap", func(m *machine) {
		m.write("sub/.env", "hunter2")
		m.outside("git init -q && git add . && git commit -qm first && git worktree add -q ../tree")
		for _, folder := range []string{m.path("~/tree"), m.path("~/tree/sub")} {
			m.policy.Folders, m.policy.Secrets = []string{folder}, []string{m.path("~/tree/sub/.env")}
			if got := m.works("git status --short; git diff; git log --format=%s"); got != "first\n" {
				m.Errorf("in %s: %q", folder, got)
			}
			m.fails("echo x > ~/tree/.git", "unsandboxed")
			m.fails("git commit --allow-empty -m second", "unsandboxed")
		}
	})
}

func TestSandboxKeepsATrackedSecretOutOfGitDiff(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap", func(m *machine) {
		m.write(".env", "hunter2\n")
		m.write("a [1].key", "hunter2\n")
		m.write(".gitattributes", "* filter=mark\n")
		m.write("~/mark", "#!/bin/sh\ntouch ~/ran '"+m.home+"/ran' 2>/dev/null\ncat\n")
		m.outside("git init -q && git add . && git commit -qm first && echo changed > main.txt")
		m.policy.Secrets = []string{m.path(".env"), m.path("a [1].key")}
		for _, format := range []string{"--index-version 2", "--index-version 4", "--split-index"} {
			m.outside("git update-index " + format)
			if got := m.works("git status --short; git diff"); strings.Contains(got, "hunter2") || !strings.HasPrefix(got, " M main.txt\ndiff") {
				m.Errorf("%s: %s", format, got)
			}
		}
		m.outside("git config core.fsmonitor ~/mark && git config filter.mark.clean ~/mark && cp ~/mark .git/hooks/post-index-change")
		m.works("git status")
		m.wantAbsent("~/ran")
		if got := m.outside("git ls-files -v .env 2>/dev/null"); got != "H .env\n" {
			m.Errorf("the real index changed: %q", got)
		}
	})
}

func TestSandboxPlaceholdersLastUntilTheLastCommand(t *testing.T) {
	testenv.Program(t, "git")
	inSandboxes(t, "bubblewrap-old", func(m *machine) {
		m.outside("git init -q && git add . && git commit -qm first && mkdir .vscode")
		first := m.pause("first", ":", ":")
		second := m.pause("second", ":", "rmdir .agent-ls.toml; echo x > .agent-ls.toml")
		if got := m.outside("git status --short"); got != "" {
			m.Errorf("git status shows %q", got)
		}
		m.write(".husky/pre-commit", "the user's own")
		first()
		if result := second(); result.ExitCode == 0 {
			m.Errorf("the protection ended with the first command: %+v", result)
		}
		m.wantAbsent(".agent-ls.toml", "tools")
		m.wantFile(".husky/pre-commit", "the user's own")
		if !isDir(m.path(".vscode")) {
			m.Error("the user's empty folder was removed")
		}

		check(m, os.Mkdir(m.path("tools"), 0o755|os.ModeSticky)) // as a killed server leaves it
		var commands sync.WaitGroup
		for range 6 {
			commands.Go(func() {
				for range 3 {
					m.fails("rmdir .agent-ls.toml", "unsandboxed")
				}
			})
		}
		commands.Wait()
		m.wantAbsent(".agent-ls.toml", "tools")
	})
}

func TestSandboxSaysThatPlaceholdersAreNotReal(t *testing.T) {
	inSandboxes(t, "bubblewrap-old", func(m *machine) {
		m.write(".vscode/tasks.json", "{}")
		if got := m.run(Command{Line: "ls -A"}).Hint; !strings.Contains(got, ".husky") || strings.Contains(got, ".vscode") {
			m.Errorf("got %q", got)
		}
		if got := m.run(Command{Line: "echo .husky .git"}).Hint; got != "" {
			m.Errorf("got %q", got)
		}
	})
}

func TestSandboxInAFolderThatCannotBeWritten(t *testing.T) {
	inSandboxes(t, "bubblewrap bubblewrap-old", func(m *machine) {
		check(m, os.Chmod(m.ws, 0o555))
		m.works("cat main.txt")
		m.fails("chmod u+w . && echo x > .agent-ls.toml", "")
	})
}

func TestSandboxRefusesMoreSecretsThanItCanHide(t *testing.T) {
	inSandboxes(t, "bubblewrap", func(m *machine) {
		for i := range maxHidden + 1 {
			m.policy.Secrets = append(m.policy.Secrets, m.path(fmt.Sprintf("testdata/%d.pem", i)))
		}
		if _, err := run(m.Context(), Command{Line: "true", Policy: m.policy}, m.box); err == nil || !strings.Contains(err.Error(), "readable") {
			m.Errorf("got %v", err)
		}
		m.policy.Readable = []string{"testdata"}
		m.works("true")
	})
}

func TestSandboxTakesNoWorkspaceForAPlaceholder(t *testing.T) {
	inSandboxes(t, "bubblewrap-old", func(m *machine) {
		check(m, os.Remove(m.path("main.txt")))
		check(m, os.Chmod(m.ws, 0o755|os.ModeSticky))
		m.works("true")
		m.works("touch x")
	})
}

func TestSandboxRunsNoProgramFromTheWorkspace(t *testing.T) {
	testenv.Program(t, "git")
	m := newMachine(t, Bubblewrap)
	m.write(".env", "hunter2")
	m.outside("git init -q && git add .")
	for _, name := range []string{"bwrap", "git", "bash"} {
		m.write("bin/"+name, "#!/bin/sh\necho planted; : > '"+m.home+"/ran'\n")
	}
	check(t, os.Symlink(m.path("bin"), m.path("~/linked")))
	t.Setenv("PATH", m.path("bin")+":"+m.path("~/linked")+":bin:"+os.Getenv("PATH"))
	m.policy.Secrets = []string{m.path(".env")}
	result, err := Run(t.Context(), Command{Line: "git ls-files -t .env", Policy: m.policy})
	if err != nil || result.Output != "S .env\n" || !result.Sandboxed {
		t.Errorf("got %+v, %v", result, err)
	}
	t.Chdir(m.ws)
	if got := Detect(); got.Name != Bubblewrap {
		t.Errorf("got %+v", got)
	}
	m.wantAbsent("~/ran")
}

func TestDetectHonoursTheChooser(t *testing.T) {
	for chosen, want := range map[string]string{Bubblewrap: Bubblewrap, Landlock: Landlock, None: None, "typo": None} {
		t.Run(chosen, func(t *testing.T) {
			m := newMachine(t, want)
			t.Setenv(chooserVariable, chosen)
			got := Detect(m.ws)
			result, err := Run(t.Context(), Command{Line: "touch ~/x", Policy: m.policy})
			if got.Name != want || got.Full != (want == Bubblewrap) || len(got.Gaps) == 0 ||
				err != nil || result.Sandboxed != (want != None) || result.Sandboxed == exists(m.path("~/x")) {
				t.Errorf("got %+v, %+v, %v", got, result, err)
			}
		})
	}
}

func TestDetectFallsBackWhereBubblewrapIsForbidden(t *testing.T) {
	m := newMachine(t, Landlock)
	m.write("~/bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n")
	t.Setenv("PATH", m.path("~/bin"))
	t.Setenv(chooserVariable, "")
	if got := Detect(m.ws); got.Name != Landlock || got.Full {
		t.Errorf("got %+v", got)
	}
}
