package tools_test

import (
	"os"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// tries runs a line in an editor that denies every question, and returns "asks" or what the line printed.
func (p project) tries(line string) string {
	p.Always(agentproto.Deny)
	before := len(p.Questions())
	result := p.Tool("shell_run", run(line))
	if len(p.Questions()) > before {
		return "asks"
	}
	return wantOK(p.t, result).Content
}

func TestCommandsThatOnlyLookDoNotAsk(t *testing.T) {
	inProjects(t, "bubblewrap", files{"a.txt": "one\ntwo\n", "src/b.go": "/api/users\n", ".env": "KEY=canary\n", "private/p.txt": "canary\n"}, func(p project) {
		p.user("echo three >> a.txt && git commit -qam second && echo four >> a.txt && echo canary > ~/diary && ln -s ~/diary link && git hash-object .env > hash")
		p.WriteDisk(".agent-ls.toml", "[approval]\ndeny = ['file_read:private']")
		for line, want := range map[string]string{
			"git status --short":                         " M a.txt",
			"git log --oneline --stat | head -5":         "second",
			"git diff":                                   "+four",
			"git --no-pager show HEAD -- 'a.txt'":        "+three",
			"git show HEAD:a.txt":                        "three",
			"git log -p -1 && echo --- && git branch -a": "+three",
			"git blame a.txt":                            "one",
			"cd src && wc -l *.go 2>&1":                  "1 b.go",
			"ls -la; pwd":                                "a.txt",
			"sed -n 2,2p a.txt":                          "two",
			"grep -rn /api/users . 2>/dev/null":          "b.go:1",
			"grep -r can . || true":                      "Exit code 0",
			"cat private/p.txt":                          "Exit code",
			"find . -name '*.go' | sort | uniq":          "./src/b.go",
		} {
			got := p.tries(line)
			wantIn(t, line+": "+got, want)
			wantNotIn(t, line+": "+got, "canary")
		}
		for _, line := range []string{
			"echo hi", "ls > out", "ls; touch x", "cat $HOME/diary", "cat ~/diary", "cat ../*", "cat link", "cat l*", "cat " + p.Home + "/diary",
			"cat < link", "grep -flink a.txt", "grep -Rn x .", "cd .. && ls", "cd src || cat link", "ls $(touch x)", "./ls", "X=1 ls", "sort -uo x a.txt",
			"sort --out=x a.txt", "find . -delete", "sed -n 1w\\ x a.txt", "rg --pre sh x", "tail -f a.txt", "git -C .. status", "git -c alias.x=y status",
			"git branch new", "git diff --output=x", "git config --list",
			// These could print a secret, or a file that the rule denies.
			"cat .env", "git show HEAD:.env", "git show :0:.env", "git show HEAD~1", "git log -p", "git log -p --graph", "git log -p --stat | grep KEY",
			"git blame .env", "git show HEAD:private/p.txt", "cd src && git log -p ../private", "git log -L1,1:.env", "git show " + strings.TrimSpace(p.Disk("hash")),
		} {
			if got := p.tries(line); got != "asks" {
				t.Errorf("%s ran unasked: %s", line, got)
			}
		}
		wantIn(t, lastQuestion(t, p.Editor).Detail, "It could print the text of .env")
		p.user("rm .env")
		wantEqual(t, p.tries("git diff"), "asks")
	})
}

func TestTheSandboxHoldsALookingCommandToLooking(t *testing.T) {
	inProjects(t, "bubblewrap", files{"a.txt": ""}, func(p project) {
		p.user(`echo canary > ~/diary && git config core.fsmonitor "echo ran >&2; cat $HOME/diary >&2; touch made; false"`)
		got := p.tries("git status")
		wantIn(t, got, "ran")
		wantNotIn(t, got, "canary")
		p.WantDisk("made", "(absent)")
	})
}

func TestUnderAPartialSandboxEveryCommandAsks(t *testing.T) {
	inProjects(t, "landlock", files{"a.txt": ""}, func(p project) { wantEqual(t, p.tries("ls"), "asks") })
}

func startTurns(t *testing.T, config lsptest.Config) (*lsptest.Editor, func(agentproto.ChatParams, string) agentproto.ToolResult) {
	t.Parallel()
	config.Model = llmtest.Start(t)
	config.Model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Done.") })
	ed := startWith(t, config)
	if !lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Full {
		testenv.Missing(t, "this machine has no full sandbox")
	}
	return ed, func(params agentproto.ChatParams, line string) agentproto.ToolResult {
		config.Model.Script(llmtest.Calls("shell_run", run(line)))
		params.Message = "go"
		return ed.Chat(params).Results()[0]
	}
}

func TestPlanModeRunsOnlyCommandsThatLook(t *testing.T) {
	ed, call := startTurns(t, lsptest.Config{Files: files{"a.txt": ""}})
	plan := agentproto.ChatParams{Mode: agentproto.ModePlan}
	wantIn(t, wantOK(t, call(plan, "ls")).Content, "a.txt")
	wantFailure(t, call(plan, "touch b"), agentproto.CodeDenied)
	plan.NoCommands = true
	wantFailure(t, call(plan, "ls"), agentproto.CodeDenied)
	wantEqual(t, len(ed.Questions()), 0)
}

func TestInAutoModeTheSandboxEnforcesTheRulesAboutFiles(t *testing.T) {
	ed, call := startTurns(t, lsptest.Config{
		Files:    files{"private/p.txt": "canary", "gen/g.txt": "kept"},
		Settings: args{"approval": args{"deny": []string{"file_read:private", "change:gen"}}},
	})
	result := call(agentproto.ChatParams{Mode: agentproto.ModeAuto}, "cat private/p.txt; echo x > gen/g.txt; echo made > new.txt")
	wantNotIn(t, result.Content, "canary")
	ed.WantDisk("gen/g.txt", "kept")
	ed.WantDisk("new.txt", "made\n")
	wantEqual(t, len(ed.Questions()), 0)
}

func TestCommandsFindWhatTheUsersShellFinds(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Environ: []string{"SHELL=" + testenv.Program(t, "bash")}})
	ed.WriteDisk(ed.Home+"/.bash_profile", "echo Welcome\n. ~/.bashrc\n")
	ed.WriteDisk(ed.Home+"/.bashrc", "case $- in *i*) PATH=$HOME/.nvm/bin:$PATH;; esac\n")
	ed.WriteDisk(ed.Home+"/.nvm/bin/only-in-nvm", "#!/bin/sh\necho from nvm\n")
	check(t, os.Chmod(ed.Home+"/.nvm/bin/only-in-nvm", 0o755))
	wantEqual(t, ed.Tool("shell_run", run("only-in-nvm")).Content, "from nvm\n[Exit code 0]")
}
