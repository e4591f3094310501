package lsp_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

func wantRead(t *testing.T, ed *lsptest.Editor, name, want string) {
	t.Helper()
	if got := ed.Tool("file_read", args{"path": name}); got.Content != want {
		t.Fatalf("reading %s gave %+v, want %q", name, got, want)
	}
}

func replaceAt(ed *lsptest.Editor, uri string, line, from, to int, typed string) {
	replaced := text.Range{Start: text.Position{Line: line, Character: from}, End: text.Position{Line: line, Character: to}}
	ed.Notify("textDocument/didChange", args{"textDocument": args{"uri": uri, "version": 1}, "contentChanges": []args{{"range": replaced, "text": typed}}})
}

func TestColumnsInTheNegotiatedEncoding(t *testing.T) {
	t.Parallel()
	for unit, column := range map[text.Unit]int{text.UTF8: 6, text.UTF16: 3, text.UTF32: 2} {
		ed := lsptest.Start(t, lsptest.Config{Acts: lsptest.Personality{Unit: unit}})
		ed.OpenText("a.txt", "é😀x\r\nend")
		replaceAt(ed, ed.URI("a.txt"), 0, column, column, "|")
		replaceAt(ed, ed.URI("a.txt"), 0, 99, 1<<31-1, "!")
		replaceAt(ed, ed.URI("a.txt"), 99, 0, 0, ".")
		replaceAt(ed, ed.URI("never opened"), 0, 0, 0, "?")
		wantRead(t, ed, "a.txt", "é😀|x!\r\nend.")
	}
}

func TestBufferIsFoundUnderAnySpellingOfItsURI(t *testing.T) {
	t.Parallel()
	ed := lsptest.Start(t, lsptest.Config{Flags: asking, Settings: args{"approval": args{"auto": "medium"}}, Files: files{"[id]+é.txt": "disk"}})
	for _, name := range []string{"%5Bid%5D%2B%C3%A9.txt", "%5bid%5d+%c3%a9.txt", "[id]+é.txt"} {
		document := args{"uri": ed.URI(".") + "/" + name, "version": 3, "text": name}
		ed.Notify("textDocument/didOpen", args{"textDocument": document})
		wantRead(t, ed, "[id]+é.txt", name)
		ed.Forget()
		ed.Tool("file_write", args{"path": "[id]+é.txt", "content": "new"})
		wantIn(t, fmt.Sprint(lsptest.All[args](ed, "workspace/applyEdit")[0]), ed.URI(".")+"/"+name)
		ed.Notify("textDocument/didClose", args{"textDocument": document})
		wantRead(t, ed, "[id]+é.txt", "disk")
	}
}

func TestUserAndAgentEditOneBufferInTurns(t *testing.T) {
	t.Parallel()
	alphabet := []rune("ab é語😀\n")
	for i, acts := range lsptest.Personalities {
		t.Run(acts.Name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(i), 3))
			scramble := func(content string) text.Edit {
				runes := []rune(content)
				start := random.IntN(len(runes) + 1)
				edit := text.Edit{Start: len(string(runes[:start])), End: len(string(runes[:min(start+random.IntN(4), len(runes))]))}
				for range random.IntN(8) {
					edit.New += string(alphabet[random.IntN(len(alphabet))])
				}
				return edit
			}
			ed := lsptest.Start(t, lsptest.Config{Acts: acts, Settings: args{"approval": args{"auto": "medium"}}, Files: files{"a.txt": strings.Repeat("é😀\n", 5)}})
			for range 30 {
				for range 10 {
					ed.Type("a.txt", func(content string, _ int) text.Edit { return scramble(content) })
				}
				want := ed.Buffer("a.txt")
				wantRead(t, ed, "a.txt", want)
				for range 3 {
					want = text.Apply(want, []text.Edit{scramble(want)})
				}
				ed.Tool("file_write", args{"path": "a.txt", "content": want})
				ed.WantBuffer("a.txt", want)
			}
		})
	}
}
