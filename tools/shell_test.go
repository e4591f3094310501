package tools_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func run(command string) args { return args{"command": command} }

func TestCommandResults(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := start(t, files{"sub/here.txt": ""})
	failed := ed.Tool("shell_run", args{"command": "ls; cat; printf '\\033[31mred\\033[0m' >&2; exit 3", "cwd": "sub"})
	wantData(t, failed, args{"exitCode": 3, "timedOut": false, "wasTruncated": false, "unsavedFiles": []string{}})
	wantEqual(t, failed.Content, "here.txt\nred\n[Exit code 3]")

	wantIn(t, ed.Tool("shell_run", run("sleep 300 & echo up")).Content, "up")
	wantData(t, ed.Tool("shell_run", args{"command": "sleep 300", "timeout": "1"}), args{"timedOut": true})
	long := ed.Tool("shell_run", run("seq 100000"))
	wantData(t, long, args{"wasTruncated": true})
	wantIn(t, long.Content, "1\n2\n", "\n100000\n")
	wantFailure(t, ed.Tool("shell_run", args{"command": "true", "cwd": "bus"}), agentproto.CodeNotFound)
}

func TestCommandRiskFollowsItsReach(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := start(t, nil)
	ed.Always(agentproto.Deny)
	sandbox := lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox
	for _, arguments := range []args{run("true"), {"command": "true", "network": true}, {"command": "true", "unsandboxed": true}, run("git commit -m x"), run("npm install")} {
		wantFailure(t, ed.Tool("shell_run", arguments), agentproto.CodeDenied)
	}
	for i, question := range ed.Questions() {
		if i == 0 && sandbox.Full {
			wantEqual(t, question.Risk, agentproto.RiskMedium)
			continue
		}
		wantEqual(t, question.Risk, agentproto.RiskHigh)
		wantIn(t, question.Detail, map[bool]string{true: "lasting", false: "sandbox"}[sandbox.Full])
	}
}

func TestEditsAreSavedBeforeACommand(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := startWith(t, lsptest.Config{Flags: agentproto.ClientFlags{Save: true}, Files: files{"edited": "old\n", "mine": "old\n"}})
	ed.Append("edited", "typed\n")
	ed.Append("mine", "typed\n")
	wantOK(t, ed.Tool("file_edit", swap("edited", "old", "new")))

	result := ed.Tool("shell_run", run("cat edited mine"))
	wantIn(t, result.Content, "new\ntyped\nold\n[", "unsaved changes in mine")
	wantData(t, result, args{"unsavedFiles": []string{"mine"}})
	wantEqual(t, len(result.Changes), 0)

	wantOK(t, ed.Tool("file_edit", swap("mine", "old", "new")))
	ed.Handle(agentproto.MethodSave, func(context.Context, json.RawMessage) (any, error) { return args{"saved": []string{}}, nil })
	wantFailure(t, ed.Tool("shell_run", run("touch ran")), agentproto.CodeFailed, "save mine")
	ed.WriteDisk("mine", "written by another program\n")
	wantFailure(t, ed.Tool("shell_run", run("touch ran")), agentproto.CodeConflict, "also changed on disk")
	wantEqual(t, exists(ed, "ran"), false)
}

func TestCommandWaitsForTheUserToSave(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := startWith(t, lsptest.Config{Settings: args{"approval": args{"auto": "high"}}, Files: files{"a.txt": "old\n"}})
	ed.Open("a.txt")
	wantOK(t, ed.Tool("file_edit", swap("a.txt", "old", "new")))
	done := make(chan agentproto.ToolResult)
	go func() {
		result, _ := lsptest.Call[agentproto.ToolResult](ed, agentproto.MethodCallTool, args{"name": "shell_run", "arguments": run("cat a.txt")})
		done <- result
	}()
	ed.Await("the question", func() bool { return len(ed.Questions()) > 0 })
	wantIn(t, lastQuestion(t, ed).Detail, "saved: a.txt")
	wantEqual(t, asJSON(lastQuestion(t, ed).Decisions), `["deny","allow"]`)
	ed.Save("a.txt")
	wantIn(t, wantOK(t, <-done).Content, "new\n")
}

func TestWhatACommandChangedIsShownAndUndone(t *testing.T) {
	t.Parallel()
	needUnix(t)
	ed := start(t, files{"open.txt": "old\n", "gone.txt": "gone\n", ".gitignore": "*.o\n"})
	ed.Open("open.txt")
	result := wantOK(t, ed.Tool("shell_run", run("echo new > open.txt; rm gone.txt; mkdir d; echo made > d/made.txt; touch a.o")))
	var changes []string
	for _, change := range result.Changes {
		changes = append(changes, change.Kind+" "+strings.TrimPrefix(change.URI, ed.URI(".")))
	}
	slices.Sort(changes)
	wantEqual(t, strings.Join(changes, ", "), "create /d/made.txt, delete /gone.txt, edit /open.txt")
	wantEqual(t, ed.Tool("file_read", args{"path": "open.txt"}).Content, "new\n")

	lsptest.Must[any](ed, agentproto.MethodUndo, args{"turnId": result.TurnID})
	wantEqual(t, ed.Tool("file_read", args{"path": "open.txt"}).Content, "old\n")
	ed.WantBuffer("open.txt", "old\n")
	ed.WantDisk("gone.txt", "gone\n")
	wantEqual(t, exists(ed, "d"), false)
	wantEqual(t, ed.Tool("file_search", args{"pattern": "new"}).Message, "No matches")
	ed.WantDisk("open.txt", "old\n")
}

func TestUndoSaysWhatRemainsInGit(t *testing.T) {
	t.Parallel()
	needUnix(t)
	testenv.Program(t, "git")
	ed := start(t, files{"a.txt": "a", "commit.sh": "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x"})
	notes := func(line string) string {
		return wantOK(t, ed.Tool("shell_run", args{"command": line, "unsandboxed": true})).Content
	}
	wantNotIn(t, notes("git init -q . && git init -q inner"), "remains")
	wantIn(t, notes("sh commit.sh; false"), "commit or checkout remains")
	wantNotIn(t, notes("git pack-refs --all; git commit -m nothing >/dev/null 2>&1; true"), "remains")
	wantIn(t, notes("git checkout -qb other"), "commit or checkout remains")
	wantIn(t, notes("rm -rf inner"), "cannot bring back the .git of inner")
}

func TestAFullSandboxShieldsNestedAndIgnoredFiles(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bwrap")
	ed := start(t, files{
		".gitignore": "build/\n.env\n", ".env": "canary1", "src/id_rsa": "canary2", "build/deep/prod.pem": "canary3", "open.txt": "visible",
		"build/clone/.git/config": "kept", "src/.vscode/tasks.json": "kept",
		"venv/lib/site-packages/certifi/cacert.pem": "roots1", "build/env/lib/site-packages/certifi/cacert.pem": "roots2",
	})
	if !lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Full {
		testenv.Missing(t, "bubblewrap does not work here")
	}
	if err := os.Mkdir(ed.Path(".zed"), 0o755|os.ModeSticky); err != nil { // as a killed server leaves it
		t.Fatal(err)
	}
	wantEqual(t, len(ed.Tool("shell_run", run("true")).Changes), 0)
	// The second command finds most of the tree unchanged, and one more secret.
	for range 2 {
		result := ed.Tool("shell_run", run("cat open.txt .env src/id_rsa build/deep/*; echo x | tee build/clone/.git/config src/.vscode/tasks.json"))
		wantIn(t, result.Content, "visible")
		wantNotIn(t, result.Content, "canary")
		ed.WantDisk("build/clone/.git/config", "kept")
		ed.WantDisk("src/.vscode/tasks.json", "kept")
		ed.WriteDisk("build/deep/new.key", "canary4")
	}
	wantIn(t, ed.Tool("shell_run", run("cat {venv,build/env}/lib/*/*/*.pem")).Content, "roots1roots2")
}
