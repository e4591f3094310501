package agent_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/lsptest"
)

type contextItems = []agentproto.ContextItem

func TestAttachmentsReachTheModel(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		const png = "\x89PNG\r\n\x1a\n\x00"
		ed, model := scripted(t, lsptest.Config{API: api, Files: files{
			"a.txt": "saved\n", "b.txt": "first\nsecond\n", "d/small.txt": "small text", "d/.env": "canary", "d/blob": "\x00", "shot.jpg": png,
		}})
		ed.Replace("a.txt", "saved", "typed")
		image := llm.Image{MediaType: "image/png", Data: base64.StdEncoding.EncodeToString([]byte(png))}
		ed.Chat(chatParams{Message: "see @shot.jpg", Context: contextItems{
			{URI: ed.URI("a.txt")}, {URI: ed.URI("b.txt"), Range: new(lsptest.Lines(1, 2))}, {URI: ed.URI("d")},
			{Text: "panic: oh", Label: "terminal"}, {Image: image.Data, MediaType: image.MediaType},
		}})
		sent := newestRequest(model).Last()
		wantIn(t, sent.Text, "typed", "second", "d/blob", "small text", "terminal", "panic: oh")
		wantNotIn(t, sent.Text, "saved", "first", "canary", ".env")
		wantSame(t, fmt.Sprint(sent.Images), fmt.Sprint([]llm.Image{image, image}))
		wantSame(t, len(ed.Questions()), 0)
	})
}

func TestMentions(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{Files: files{"a.txt": "1\n2\n3\n", "my notes.md": "", "d/b": "", "../out.txt": ""}})
	for message, want := range map[string]string{
		"fix @a.txt, then @./a.txt.":           "a.txt",
		`(@"my notes.md") and @d/`:             "my notes.md|d",
		"@a.txt:2-3 and @a.txt's end":          "a.txt:2-3|a.txt",
		"me@a.txt @missing @ @../out.txt @~/x": "",
		"```\n@a.txt\n```":                     "",
	} {
		wantSame(t, strings.Join(ed.Ask(message).AwaitEvent("start").Attachments, "|"), want)
	}
}

func TestWhatCannotBeAttachedIsSaid(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{
		Settings: args{"approval": args{"deny": []string{"file_read:ruled.txt"}}},
		Files:    files{"../out.txt": "canary", "ruled.txt": "canary", ".env": "canary\n", "blob": "canary\x00", "broken.png": "canary\x00"},
	})
	ed.Open(".env")
	for _, item := range (contextItems{
		{URI: ed.URI("../out.txt")}, {URI: ed.URI("ruled.txt")}, {URI: ed.URI("missing")}, {URI: ed.URI("blob")}, {URI: ed.URI("broken.png")},
		{URI: "https://example.com/x"}, {URI: ed.URI(".env")}, {URI: ed.URI(".env"), Range: new(lsptest.Lines(0, 1))},
	}) {
		turn := ed.Chat(chatParams{Message: "look", Context: contextItems{item}})
		wantIn(t, fmt.Sprint(item.URI, turn.Events("notice")), "was not attached")
		wantNotIn(t, string(newestRequest(model).Raw), "canary")
	}
	wantSame(t, len(ed.Questions()), 2)

	ed.Always(agentproto.Allow)
	ed.Chat(chatParams{Message: "see @.env", Mode: agentproto.ModeAutoEdit, Context: contextItems{{URI: ed.URI(".env")}}})
	wantSame(t, len(ed.Questions()), 3)
	wantSame(t, strings.Count(newestRequest(model).Last().Text, "canary"), 1)
}

func TestWithoutAWorkspaceOnlyAttachedDocumentsCount(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{NoWorkspace: true, Files: files{"a.txt": "old\n", "b.txt": "canary\n"}})
	ed.Always(agentproto.Allow)
	ed.Open("a.txt")
	ed.Open("b.txt")
	first := ed.Chat(chatParams{Message: "look", Context: contextItems{{URI: ed.URI("a.txt")}}})
	wantSame(t, len(newestRequest(model).Tools), 2)

	model.Script(calls("file_edit", swap(ed.Path("a.txt"), "old", "new")).Calls("file_read", args{"path": "a.txt"}).
		Calls("file_read", args{"path": ed.Path("b.txt")}).Calls("file_write", writing(ed.Path("a.txt"), "")))
	wantSame(t, outcomes(first.Then("edit")), "ok ok OUTSIDE_WORKSPACE FAILED")
	ed.WantBuffer("a.txt", "new\n")
	ed.WantDisk("a.txt", "old\n")

	ed.Close("a.txt")
	model.Script(calls("file_edit", swap(ed.Path("a.txt"), "old", "new")))
	wantSame(t, outcomes(first.Then("edit")), "OUTSIDE_WORKSPACE")
}

func TestASelectionIsNotTakenForItsFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end      int
		withFile bool
		want     string
	}{"a part": {1, false, "one\ntwo\n"}, "all of it": {2, false, "new\n"}, "beside the file": {1, true, "new\n"}} {
		t.Run(name, func(t *testing.T) {
			ed, _ := scripted(t, lsptest.Config{Files: files{"a.txt": "one\ntwo\n"}}, calls("file_write", writing("a.txt", "new\n")))
			var attached contextItems
			if c.withFile {
				attached = contextItems{{URI: ed.URI("a.txt")}}
			}
			ed.Chat(chatParams{Message: "rewrite", Mode: agentproto.ModeAutoEdit, Context: append(attached, contextItems{{URI: ed.URI("a.txt"), Range: new(lsptest.Lines(0, c.end))}}...)})
			ed.WantDisk("a.txt", c.want)
		})
	}
}
