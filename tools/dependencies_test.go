package tools_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

// put writes an executable file, and returns its path.
func put(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return dir
}

// noToolchains hides the machine's own from the server.
var noToolchains = []string{"PATH=", "GOROOT=", "GOPATH=", "GOMODCACHE=", "GOENV=", "CARGO_HOME=", "PYENV_ROOT=", "VIRTUAL_ENV="}

func TestEachToolchainsDependenciesCanBeRead(t *testing.T) {
	t.Parallel()
	needUnix(t)
	home, system := realTempDir(t), realTempDir(t)
	script := "#!/bin/sh\n: >" + system + "/ran\n"
	for _, program := range []string{"go/bin/go", "venv/bin/python3", "node/bin/node"} {
		put(t, system, program, script)
	}
	path := "PATH=" + system + "/go/bin:" + system + "/venv/bin:" + system + "/node/bin"
	put(t, system, "monorepo/app/main.js", "")
	ed := startWith(t, lsptest.Config{Home: home, Root: system + "/monorepo/app", Environ: append(slices.Clone(noToolchains), path)})
	for _, file := range []string{
		put(t, system, "go/src/runtime/proc.go", "source"),
		put(t, home, "go/pkg/mod/example.com/a@v1.0.0/a.go", "source"),
		put(t, home, ".cargo/registry/src/index/a-1.0.0/lib.rs", "source"),
		put(t, system, "venv/lib/python3.13/site-packages/a.py", "source"),
		put(t, home, ".pyenv/versions/3.13.0/lib/python3.13/os.py", "source"),
		put(t, system, "node/lib/node_modules/a/index.js", "source"),
		put(t, system, "monorepo/node_modules/a/index.js", "source"),
		put(t, home, ".m2/repository/a/a.pom", "source"),
		"../node_modules/a/index.js", "~/.m2/repository/a/a.pom",
	} {
		wantEqual(t, wantOK(t, ed.Tool("file_read", args{"path": file})).Content, "source")
	}
	for _, beside := range []string{".m2/settings.xml", ".cargo/config.toml", "go/notes.txt", ".local/lib/other/a"} {
		result := ed.Tool("file_read", args{"path": put(t, home, beside, "canary")})
		wantFailure(t, result, agentproto.CodeOutsideWorkspace, "Dependencies can be read in", home+"/go/pkg/mod")
	}
	wantEqual(t, exists(ed, system+"/ran"), false)
	wantEqual(t, len(ed.Questions()), 0)
}

func startWithLibrary(t *testing.T, settings args) (ed *lsptest.Editor, library string) {
	needUnix(t)
	home := realTempDir(t)
	put(t, home, "lib/pkg/a.go", "package a\n")
	settings["read"] = args{"folders": []string{"~/lib"}}
	return startWith(t, lsptest.Config{Home: home, Settings: settings, Files: files{"own": ""}}), home + "/lib"
}

func TestAReadFolderIsSearchedButNeverChanged(t *testing.T) {
	t.Parallel()
	ed, library := startWithLibrary(t, args{})
	file := library + "/pkg/a.go"
	wantEqual(t, ed.Tool("file_search", args{"pattern": "package", "path": library}).Content, file+":1:package a")
	wantEqual(t, ed.Tool("file_find", args{"glob": "*.go", "path": library + "/pkg"}).Content, file)
	wantIn(t, ed.Tool("directory_list", args{"path": library}).Content, library+"/pkg")
	wantFailure(t, ed.Tool("file_read", args{"path": library + "/pkg/b.go"}), agentproto.CodeNotFound, "Did you mean "+file)
	link(t, ed, "linked", file)
	wantEqual(t, ed.Tool("file_read", args{"path": "linked"}).Content, "package a\n")
	for _, c := range []call{
		{"file_edit", swap(file, "package", "x")}, {"file_edit", swap("linked", "package", "x")},
		{"file_write", args{"path": file, "content": ""}}, {"file_delete", args{"path": file}},
		{"file_move", args{"from": file, "to": "b"}}, {"file_move", args{"from": "own", "to": library + "/b"}},
		{"directory_create", args{"path": library + "/d"}}, {"directory_delete", args{"path": library + "/pkg", "recursive": true}},
	} {
		wantFailure(t, ed.Tool(c.tool, c.arguments), agentproto.CodeOutsideWorkspace)
	}
	ed.WantDisk(file, "package a\n")
	wantEqual(t, len(ed.Questions()), 0)
}

func TestRulesSecretsAndLinksInAReadFolder(t *testing.T) {
	t.Parallel()
	ed, library := startWithLibrary(t, args{"approval": args{"deny": []string{"file_read:~/lib/closed/**"}}})
	closed, secret := put(t, library, "closed/a", "canary"), put(t, library, ".env", "canary")
	link(t, ed, library+"/out", put(t, ed.Home, "notes", "canary"))
	link(t, ed, library+"/alias", closed)
	wantFailure(t, ed.Tool("file_read", args{"path": closed}), agentproto.CodeDenied)
	wantFailure(t, ed.Tool("file_read", args{"path": library + "/alias"}), agentproto.CodeDenied)
	wantFailure(t, ed.Tool("file_read", args{"path": library + "/out"}), agentproto.CodeOutsideWorkspace)
	wantFailure(t, ed.Tool("file_read", args{"path": library + "/../notes"}), agentproto.CodeOutsideWorkspace)
	wantIn(t, ed.Tool("file_search", args{"pattern": "canary", "path": library}).Content, "No matches.")
	ed.Always(agentproto.Deny)
	wantFailure(t, ed.Tool("file_read", args{"path": secret}), agentproto.CodeDenied)
}

func TestAReadFolderAroundTheWorkspaceLiftsNoRule(t *testing.T) {
	t.Parallel()
	needUnix(t)
	home := realTempDir(t)
	link := filepath.Join(home, "alias")
	check(t, os.Symlink(put(t, home, "app/closed/a", "canary"), link))
	settings := args{"read": args{"folders": []string{home}}, "approval": args{"deny": []string{"file_read:closed/a"}}}
	ed := startWith(t, lsptest.Config{Home: home, Root: home + "/app", Settings: settings})
	wantFailure(t, ed.Tool("file_read", args{"path": link}), agentproto.CodeDenied)
	wantFailure(t, ed.Tool("file_read", args{"path": put(t, home, ".ssh/config", "canary")}), agentproto.CodeAccessDenied)
	wantIn(t, ed.Tool("file_search", args{"pattern": "canary", "path": home}).Content, "No matches.")
}

func TestARepositoryCannotOpenAFolder(t *testing.T) {
	t.Parallel()
	needUnix(t)
	top, elsewhere := realTempDir(t), realTempDir(t)
	root, notes := top+"/app", put(t, elsewhere, "notes", "canary")
	put(t, root, ".agent-ls.toml", "[read]\nfolders = ['"+elsewhere+"']\n")
	put(t, root, ".venv/lib/keep", "")
	check(t, os.Symlink(elsewhere, root+"/.venv/lib/python3.13"))
	check(t, os.Symlink(elsewhere, top+"/node_modules"))
	ed := startWith(t, lsptest.Config{Root: root, Environ: []string{"VIRTUAL_ENV=" + root + "/.venv"}})
	for _, name := range []string{notes, ".venv/lib/python3.13/notes", "../node_modules/notes"} {
		wantFailure(t, ed.Tool("file_read", args{"path": name}), agentproto.CodeOutsideWorkspace)
	}
}

func TestALookupQuotesADependency(t *testing.T) {
	t.Parallel()
	library := realTempDir(t)
	file := put(t, library, "a.go", "func Split() {}\n")
	ed := startWith(t, lsptest.Config{Flags: withLanguage, Files: files{"b.go": "a.Split()"}, Settings: args{"read": args{"folders": []string{library}}}})
	answers(ed, agentproto.MethodLookup, []args{{"uri": ed.URI(file), "range": lsptest.Lines(0, 0)}})
	found := ed.Tool("code_lookup", args{"kind": "definition", "path": "b.go", "line": 1, "symbol": "Split"})
	wantEqual(t, found.Content, filepath.ToSlash(file)+":1:func Split() {}")
}
