package lsp_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func (ed *typist) link(name, target string) {
	ed.t.Helper()
	if err := os.Symlink(ed.Path(target), ed.Path(name)); err != nil {
		ed.t.Skip("links cannot be made here: ", err)
	}
}

func TestCompletionIsOffUntilTheUserSetsAModel(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{
		Settings: args{"completion": nil}, Files: files{".agent-ls.toml": "[completion]\nmodel = 'test/filler'\n"},
	})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "")
	if menu := ed.menu("a.py", "x = "); len(menu.Items) > 0 || menu.IsIncomplete {
		t.Errorf("the menu is %+v", menu)
	}
	ed.AwaitMessage("completion.model: a workspace may not set this")
	ed.wantRequests(0)

	ed.WriteDisk(filepath.Join(ed.Home, ".config/agent-ls/config.toml"), "[completion]\nmodel = 'test/filler'\n")
	ed.wantSuggestion("a.py", "x = ", "1")
}

func TestPrivateFilesAreNeverSent(t *testing.T) {
	for _, format := range []string{"llama.cpp", "openai"} {
		t.Run(format, func(t *testing.T) {
			ed := startTypist(t, format, "1", lsptest.Config{
				Settings: args{"secrets": []string{"vault/**"}, "approval": args{"deny": []string{"file_read:hr/**"}}},
				Files: files{
					".git/HEAD": "", ".gitignore": "build/\n*.log\n", "sub/.gitignore": "local.py\n", "hr/pay.py": "", "plain.py": "",
					".agent-ls.toml": "secrets = ['theirs.py']\n",
				},
			})
			outside := filepath.Join(ed.Home, "outside.py")
			for link, target := range map[string]string{
				"to-secret.py": ".env", "to-ignored.py": "run.log", "to-denied": "hr", "to-outside.py": outside,
				"named.key": "plain.py", "named.log": "plain.py", "hr/named.py": "plain.py", "moved.py": ".env",
			} {
				ed.link(link, target)
			}
			for _, target := range []string{".env", "run.log", outside} {
				ed.WriteDisk(target, "")
			}
			ed.OpenText("public.py", "public = 1\n")
			ed.OpenText("main.py", "")
			for i, name := range []string{
				".env", "sub/.ENV.local", "id_rsa", "vault/a.py", "theirs.py", "build/out.py", "run.log", "sub/local.py", ".git/config",
				"hr/pay.py", "HR/other.py", outside, "talk.chat.md",
				"to-secret.py", "to-ignored.py", "to-denied/pay.py", "to-outside.py", "named.key", "named.log", "hr/named.py", "moved.py",
			} {
				ed.OpenText(name, "private = ")
				ed.wantSuggestion(name, "private = ", "")
				if name == "moved.py" {
					_ = os.Remove(ed.Path(name))
					ed.link(name, "plain.py")
					ed.wantSuggestion(name, "private = ", "")
				}
				ed.menu(name, "private = ")
				line := fmt.Sprintf("\nx%d = ", i)
				ed.Append("main.py", line)
				ed.wantSuggestion("main.py", line, "1")
				sent := ed.wantRequests(i + 1)[i].Raw
				wantIn(t, sent, "public = 1")
				wantNotIn(t, sent, "private", name)
				ed.Close(name)
			}
		})
	}
}

func TestSecondFolderBehindALinkKeepsItsOwnFilesBack(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{Settings: args{"secrets": []string{"vault/*.py"}}})
	actual, second := filepath.Join(ed.Home, "actual"), filepath.Join(ed.Home, "second")
	ed.WriteDisk(filepath.Join(actual, ".gitignore"), "/out.py\n")
	ed.WriteDisk(filepath.Join(actual, ".git/HEAD"), "")
	ed.WriteDisk(filepath.Join(actual, "plain.py"), "")
	ed.WriteDisk(filepath.Join(actual, "vault/a.py"), "")
	ed.link(second, actual)
	ed.link(filepath.Join(second, "vault/link.py"), filepath.Join(actual, "plain.py"))
	ed.Notify("workspace/didChangeWorkspaceFolders", args{"event": args{"added": []args{{"uri": ed.URI(second)}}}})
	for _, name := range []string{"out.py", "vault/a.py", "vault/link.py"} {
		ed.OpenText(filepath.Join(second, name), "private = ")
		ed.wantSuggestion(filepath.Join(second, name), "private = ", "")
	}
	ed.OpenText(filepath.Join(second, "new.py"), "x = ")
	ed.wantSuggestion(filepath.Join(second, "new.py"), "x = ", "1")
	wantNotIn(t, ed.wantRequests(1)[0].Raw, "private")
}

func TestDocumentThatIsNoFileIsNeverSent(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
	ed.Notify("textDocument/didOpen", args{"textDocument": args{"uri": "untitled:1", "text": "private"}})
	ed.OpenText("a.py", "x = ")
	for _, uri := range []string{"untitled:1", ed.URI("closed.py")} {
		place := ed.after("a.py", "")
		place["textDocument"] = args{"uri": uri}
		if got, err := ed.request(place); got != "" || err != nil {
			t.Errorf("%s got %q, %v", uri, got, err)
		}
	}
	ed.wantSuggestion("a.py", "x = ", "1")
	wantNotIn(t, ed.wantRequests(1)[0].Raw, "private")
}

func TestNewRestrictionHoldsFromTheNextKeystroke(t *testing.T) {
	for name, written := range map[string]files{
		"ignored":         {".gitignore": "a.py\n"},
		"secret":          {".agent-ls.toml": "secrets = ['a.py']\n"},
		"no reading":      {".agent-ls.toml": "[approval]\ndeny = ['file_read']\n"},
		"broken settings": {".agent-ls.toml": "secrets = 'a.py'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
			ed.OpenText("a.py", "x = ")
			ed.wantSuggestion("a.py", "x = ", "1")
			for file, content := range written {
				ed.WriteDisk(file, content)
			}
			ed.Append("a.py", "y")
			ed.wantSuggestion("a.py", "y", "")
			ed.wantRequests(1)
		})
	}
}

func TestProviderKeyInCodeIsNotSent(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
	ed.OpenText("other.py", "other = '"+llmtest.Key+"'\n")
	ed.OpenText("a.py", "a = '"+llmtest.Key+"'\nx = \nb = '"+llmtest.Key+"'\n")
	ed.wantSuggestion("a.py", llmtest.Key[:10], "")
	ed.wantSuggestion("a.py", "x = ", "1")
	sent := ed.wantRequests(1)[0].Raw
	wantIn(t, sent, "other = '[redacted]'")
	wantNotIn(t, sent, llmtest.Key)
}

func TestCompletionStoresNothing(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "1")
	ed.Stop()
	for _, dir := range []string{ed.Home, ed.Root} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				t.Errorf("found %s, %v", path, err)
			}
			return nil
		})
	}
}
