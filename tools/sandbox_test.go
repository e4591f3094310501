package tools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/workspace"
)

type call struct {
	tool      string
	arguments args
}

// changing gives a path to each argument through which a tool changes one. The workspace needs a.txt.
func changing(path string) []call {
	return []call{
		{"file_write", args{"path": path, "content": "x"}}, {"file_edit", swap(path, "canary", "x")},
		{"file_move", args{"from": path, "to": "moved"}}, {"file_move", args{"from": "a.txt", "to": path}},
		{"file_delete", args{"path": path}}, {"directory_create", args{"path": path}},
		{"directory_delete", args{"path": path, "recursive": true}},
	}
}

func touching(path string) []call {
	return append(changing(path),
		call{"file_read", args{"path": path}}, call{"file_search", args{"pattern": ".", "path": path}},
		call{"file_find", args{"glob": "*", "path": path}}, call{"directory_list", args{"path": path}},
		call{"shell_run", args{"command": "true", "cwd": path}}, call{"code_diagnostics", args{"path": path}},
		call{"code_lookup", args{"kind": "symbols", "path": path}},
		call{"code_rename", args{"path": path, "line": 1, "symbol": "canary", "new_name": "x"}})
}

func wantAllRefused(t *testing.T, ed *lsptest.Editor, calls []call, code string) {
	t.Helper()
	for _, c := range calls {
		if result := ed.Tool(c.tool, c.arguments); result.Code != code {
			t.Errorf("%s %v: want %s, got %+v", c.tool, c.arguments, code, result)
		}
	}
	wantEqual(t, len(ed.Questions()), 0)
}

var withLanguage = agentproto.ClientFlags{Diagnostics: true, Lookup: true}

func TestNoToolLeavesTheWorkspace(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"a.txt": "", "sub/b.txt": "", "../ws-old/c.txt": "canary"}})
	outside := ed.Path("../ws-old")
	link(t, ed, "out", outside)
	link(t, ed, "sub/up", "../..")
	for _, path := range []string{
		"../ws-old/c.txt", "sub/../../ws-old", outside, outside + "/c.txt", workspace.FileURI(outside + "/c.txt"),
		"~", "~/memo.txt", "out/c.txt", "out/new/deep.txt", "sub/up/ws-old/c.txt",
	} {
		wantAllRefused(t, ed, touching(path), agentproto.CodeOutsideWorkspace)
	}
	link(t, ed, "dangling", outside+"/new.txt")
	wantAllRefused(t, ed, changing("dangling")[:2], agentproto.CodeOutsideWorkspace)
	wantEqual(t, exists(ed, "~") || exists(ed, "../ws-old/new") || exists(ed, "../ws-old/new.txt"), false)

	wantEqual(t, ed.Tool("file_search", args{"pattern": "canary"}).Message, "No matches")
	wantData(t, ed.Tool("file_find", args{"glob": "*.txt"}), args{"paths": []string{"a.txt", "sub/b.txt"}})
	wantNotIn(t, ed.Tool("directory_list", args{"recursive": true}).Content, "c.txt")

	wantOK(t, ed.Tool("file_move", args{"from": "out", "to": "sub/out"}))
	wantOK(t, ed.Tool("file_delete", args{"path": "dangling"}))
	wantOK(t, ed.Tool("directory_delete", args{"path": "sub", "recursive": true}))
	ed.WantDisk("../ws-old/c.txt", "canary")
}

func TestLinkPutInPlaceAfterTheCheck(t *testing.T) {
	t.Parallel()
	needUnix(t)
	for _, c := range []call{
		{"file_write", args{"path": "sub/new.txt", "content": "x"}}, {"file_edit", swap("sub/b.txt", "canary", "x")},
		{"file_delete", args{"path": "sub/b.txt"}}, {"file_move", args{"from": "sub/b.txt", "to": "moved"}},
		{"file_move", args{"from": "a.txt", "to": "sub/new.txt"}}, {"file_read", args{"path": "sub/.env"}},
		{"file_search", args{"path": "sub/.env", "pattern": "."}},
		{"shell_run", args{"cwd": "sub", "command": "touch new.txt", "unsandboxed": true}},
	} {
		ed := start(t, files{"a.txt": "", "sub/b.txt": "canary", "sub/.env": "", "../out/b.txt": "canary", "../out/.env": "canary"})
		ed.Decide(func(agentproto.Question) agentproto.Answer {
			_ = os.Rename(ed.Path("sub"), ed.Path("was"))
			_ = os.Symlink("../out", ed.Path("sub"))
			return agentproto.Answer{Decision: agentproto.Allow}
		})
		if result := ed.Tool(c.tool, c.arguments); result.Code != agentproto.CodeOutsideWorkspace {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
		ed.WantDisk("../out/b.txt", "canary")
		ed.WantDisk("../out/new.txt", "(absent)")
	}
}

func TestPathsThatStayInside(t *testing.T) {
	t.Parallel()
	plain := start(t, files{"real.txt": "one\n", "u\u0308.txt": "old\n"})
	link(t, plain, "alias.txt", "real.txt")
	link(t, plain, "../via", plain.Root)
	ed := startWith(t, lsptest.Config{Root: plain.Path("../via")})
	for _, path := range []string{"real.txt", "./x/../real.txt", ed.Path("real.txt"), plain.Path("real.txt"), ed.URI("real.txt")} {
		wantData(t, ed.Tool("file_read", args{"path": path}), args{"path": "real.txt"})
	}

	wantEqual(t, wantOK(t, ed.Tool("file_edit", swap("alias.txt", "one", "two"))).Changes[0].URI, ed.URI("real.txt"))
	wantOK(t, ed.Tool("file_write", args{"path": "alias.txt", "content": "three\n"}))
	ed.WantDisk("real.txt", "three\n")
	target, _ := os.Readlink(ed.Path("alias.txt"))
	wantEqual(t, target, "real.txt")

	wantData(t, ed.Tool("file_write", args{"path": "\u00fc.txt", "content": "new\n"}), args{"created": false})
	ed.WantDisk("u\u0308.txt", "new\n")

	link(t, ed, "loop", "loop")
	wantFailure(t, ed.Tool("file_read", args{"path": "loop"}), agentproto.CodeFailed, "loop of links")
	wantFailure(t, ed.Tool("file_read", args{"path": "a\x00b"}), agentproto.CodeFailed, "NUL")
}

func TestSeveralFolders(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "pin\n", "../lib/b.txt": "pin\n"})
	other := filepath.ToSlash(ed.Path("../lib/b.txt"))
	wantFailure(t, ed.Tool("file_read", args{"path": other}), agentproto.CodeOutsideWorkspace)

	lib := []args{{"uri": ed.URI("../lib")}}
	ed.Notify("workspace/didChangeWorkspaceFolders", args{"event": args{"added": lib, "removed": args{}}})
	wantEqual(t, ed.Tool("file_search", args{"pattern": "pin"}).Content, "a.txt:1:pin\n"+other+":1:pin")
	wantData(t, ed.Tool("file_find", args{"glob": "*.txt"}), args{"paths": []string{"a.txt", other}})
	wantData(t, ed.Tool("file_edit", swap(other, "pin", "nail")), args{"path": other})
	wantFailure(t, ed.Tool("directory_delete", args{"path": ed.Path("../lib"), "recursive": true}), agentproto.CodeAccessDenied, "workspace root")

	ed.Notify("workspace/didChangeWorkspaceFolders", args{"event": args{"added": []args{}, "removed": lib}})
	wantFailure(t, ed.Tool("file_read", args{"path": other}), agentproto.CodeOutsideWorkspace)
}

func TestToolsTakeTheNamesThatTheUserSees(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "first\n", "own/c.txt": "inner\n", "../lib/b.txt": "second\n", "../own/c.txt": "outer\n"})
	added := []args{{"uri": ed.URI("../lib")}, {"uri": ed.URI("../own")}}
	ed.Notify("workspace/didChangeWorkspaceFolders", args{"event": args{"added": added, "removed": args{}}})
	first := filepath.Base(ed.Root)
	for name, want := range map[string]string{"lib/b.txt": "second", first + "/a.txt": "first", "own/c.txt": "inner"} {
		lsptest.WantIn(t, ed.Tool("file_read", args{"path": name}).Content, want)
	}
	for name, place := range map[string]string{"lib/new/d.txt": "../lib/new/d.txt", first + "/e.txt": first + "/e.txt"} {
		ed.Tool("file_write", args{"path": name, "content": "made\n"})
		ed.WantDisk(place, "made\n")
	}
	wantFailure(t, ed.Tool("file_read", args{"path": "lib/../../outside"}), agentproto.CodeOutsideWorkspace)
}

func TestKeyStoresAndOwnFilesAreClosed(t *testing.T) {
	t.Parallel()
	content := files{"a.txt": "", "keys/config": "canary", "settings/agent-ls/config.toml": "# canary", "state/agent-ls/x": "canary"}
	first := start(t, content)
	link(t, first, filepath.Join(first.Home, ".ssh"), first.Path("keys"))
	ed := startWith(t, lsptest.Config{Root: first.Root, Home: first.Home, Flags: withLanguage,
		Environ: []string{"XDG_CONFIG_HOME=" + first.Path("settings"), "XDG_STATE_HOME=" + first.Path("state")}})
	for _, path := range []string{"keys", "keys/config", "settings/agent-ls/config.toml", "state/agent-ls/x"} {
		wantAllRefused(t, ed, touching(path), agentproto.CodeAccessDenied)
	}
	wantAllRefused(t, ed, []call{{"directory_delete", args{"path": "state", "recursive": true}}, {"file_move", args{"from": "settings", "to": "free"}}}, agentproto.CodeAccessDenied)
	wantEqual(t, ed.Tool("file_search", args{"pattern": "canary", "include_ignored": true}).Message, "No matches")
}

func TestNothingInGitIsChanged(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "", ".git/config": "canary", "lib/.git/HEAD": "canary"})
	link(t, ed, "meta", ".git")
	for _, path := range []string{".git", ".git/config", ".git/hooks/pre-commit", ".GIT/config", "lib/.git/HEAD", "new/.git/config", "meta/config"} {
		wantAllRefused(t, ed, changing(path), agentproto.CodeAccessDenied)
	}
	wantEqual(t, ed.Tool("file_read", args{"path": ".git/config"}).Content, "canary")

	wantOK(t, ed.Tool("directory_delete", args{"path": "lib", "recursive": true}))
	wantIn(t, lastQuestion(t, ed).Detail, "lib/.git")
}

func TestSensitivePathsAreHighRisk(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Settings: args{"secrets": []string{"config/prod.yml", "vault"}, "approval": args{"auto": "medium"}}})
	const (
		secret    = ".env .ENV app/.env.local a.pem a.key id_rsa id_ed25519.pub .netrc .npmrc .pypirc config/prod.yml x/vault/a.txt"
		protected = ".agent-ls.toml .vscode/tasks.json .helix/languages.toml .nvim.lua lib/.dir-locals.el .husky/pre-commit notes.chat.md"
		plain     = ".env.example .env.sample .env.template node_modules/x/a.pem .venv/cacert.pem vendor/a.key config/dev.yml monkey"
	)
	for names, asked := range map[string][2]int{secret: {1, 1}, protected: {1, 0}, plain: {0, 0}} {
		for name := range strings.FieldsSeq(names) {
			for i, c := range []call{{"file_write", args{"path": name, "content": "#"}}, {"file_read", args{"path": name}}} {
				ed.Forget()
				wantOK(t, ed.Tool(c.tool, c.arguments))
				if questions := ed.Questions(); len(questions) != asked[i] || asked[i] > 0 && questions[0].Risk != agentproto.RiskHigh {
					t.Errorf("%s of %s asked %+v", c.tool, name, questions)
				}
			}
			check(t, os.Remove(ed.Path(name)))
		}
	}
}

func TestEveryWayToASecretAsks(t *testing.T) {
	t.Parallel()
	ed := startWith(t, lsptest.Config{Settings: args{"approval": args{"auto": "medium"}}, Files: files{"a.txt": "DEMO\n", "app/.env": "DEMO=canary7\n", "cfg/tasks.json": ""}})
	ed.Always(agentproto.Deny)
	link(t, ed, "alias", "app/.env")
	for _, c := range []call{
		{"file_read", args{"path": "alias"}}, {"file_edit", swap("alias", "DEMO", "X")}, {"file_edit", swap("app/.env", "DEMO=canary8", "X")},
		{"file_search", args{"pattern": "DEMO", "path": "app/.env"}}, {"file_search", args{"pattern": "DEMO", "path": "alias"}},
		{"file_move", args{"from": "app/.env", "to": "free.txt"}}, {"file_move", args{"from": "a.txt", "to": ".env"}},
		{"file_move", args{"from": "app", "to": "vendor"}}, {"file_move", args{"from": "cfg", "to": ".vscode"}},
	} {
		result := ed.Tool(c.tool, c.arguments)
		wantFailure(t, result, agentproto.CodeDenied)
		wantEqual(t, lastQuestion(t, ed).Risk, agentproto.RiskHigh)
		wantNotIn(t, asJSON(result), "canary7")
	}
	ed.Open("app/.env")
	for range 2 {
		found := wantOK(t, ed.Tool("file_search", args{"pattern": "DEMO", "include_ignored": true}))
		wantIn(t, found.Content, "a.txt:1:DEMO", "Skipped secret files: app/.env")
		wantNotIn(t, asJSON(found), "canary7")
		ed.Append("app/.env", "DEMO2=canary7\n")
	}
}
