package tools_test

import (
	"context"
	"sync"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
)

const applyEdit = "workspace/applyEdit"

func inEachEditor(t *testing.T, config lsptest.Config, test func(*testing.T, *lsptest.Editor, lsptest.Personality)) {
	t.Parallel()
	for _, acts := range lsptest.Personalities {
		t.Run(acts.Name, func(t *testing.T) {
			t.Parallel()
			config := config
			config.Acts = acts
			test(t, startWith(t, config), acts)
		})
	}
}

func TestOpenDocumentIsEditedInItsBuffer(t *testing.T) {
	const before = "é😀 one\r\nkeep\r\n😀 two"
	inEachEditor(t, lsptest.Config{Files: files{"a b#é.txt": before}}, func(t *testing.T, ed *lsptest.Editor, _ lsptest.Personality) {
		ed.Open("a b#é.txt")
		edits := []args{{"old_text": "one", "new_text": "1\n1"}, {"old_text": "two", "new_text": "2"}}
		wantIn(t, wantOK(t, ed.Tool("file_edit", args{"path": "a b#é.txt", "edits": edits})).Content, "unsaved")
		ed.WantBuffer("a b#é.txt", "é😀 1\r\n1\r\nkeep\r\n😀 2")
		sent := lsptest.All[json.RawMessage](ed, applyEdit)
		wantEqual(t, len(sent), 1)
		wantNotIn(t, string(sent[0]), "keep", "😀")

		wantOK(t, ed.Tool("file_write", args{"path": "a b#é.txt", "content": "keep\nend\n"}))
		ed.WantBuffer("a b#é.txt", "keep\r\nend\r\n")
		ed.WantDisk("a b#é.txt", before)
	})
}

func TestKeystrokeThatCrossesAnEdit(t *testing.T) {
	config := lsptest.Config{Files: files{"a.txt": "old\n"}, Settings: args{"approval": args{"auto": "medium"}}}
	inEachEditor(t, config, func(t *testing.T, ed *lsptest.Editor, _ lsptest.Personality) {
		ed.Open("a.txt")
		typeOnce := sync.OnceFunc(func() { ed.Append("a.txt", "x") })
		ed.Handle(applyEdit, func(_ context.Context, params json.RawMessage) (any, error) {
			typeOnce()
			return ed.ApplyEdit(params)
		})
		wantOK(t, ed.Tool("file_edit", swap("a.txt", "old", "old and new")))
		ed.WantBuffer("a.txt", "old and new\nx")
	})
}

func TestEditThatIsNotSeenToLandIsNoSuccess(t *testing.T) {
	t.Parallel()
	for code, applied := range map[string]bool{agentproto.CodeConflict: false, agentproto.CodeFailed: true} {
		ed := start(t, files{"a.txt": "old\n"})
		ed.Open("a.txt")
		ed.Handle(applyEdit, func(context.Context, json.RawMessage) (any, error) { return args{"applied": applied}, nil })
		wantFailure(t, ed.Tool("file_edit", swap("a.txt", "old", "new")), code, "The editor did not")
		wantEqual(t, len(lsptest.All[any](ed, applyEdit)), 1)
		ed.WantDisk("a.txt", "old\n")
	}
}

func TestOnlyACleanBufferIsSaved(t *testing.T) {
	config := lsptest.Config{Files: files{"clean": "old\n", "dirty": "old\n"}, Flags: agentproto.ClientFlags{Save: true}}
	inEachEditor(t, config, func(t *testing.T, ed *lsptest.Editor, _ lsptest.Personality) {
		ed.Open("clean")
		ed.Append("dirty", "typed\n")
		wantOK(t, ed.Tool("file_edit", swap("dirty", "old", "new")))
		result := wantOK(t, ed.Tool("file_edit", swap("clean", "old", "new")))
		ed.WantDisk("clean", "new\n")
		ed.WantDisk("dirty", "old\n")
		told := lsptest.All[args](ed, agentproto.MethodDidChangeFiles)
		wantEqual(t, asJSON(told[1]), asJSON(args{"turnId": result.TurnID, "uris": []string{ed.URI("clean")}}))
	})
}

func TestBuffersFollowMovesAndDeletes(t *testing.T) {
	config := lsptest.Config{Files: files{"d/a.txt": "a\n", "d/b.txt": "b\n", "d/closed.txt": ""}}
	inEachEditor(t, config, func(t *testing.T, ed *lsptest.Editor, acts lsptest.Personality) {
		ed.Append("d/a.txt", "typed\n")
		ed.Open("d/b.txt")
		wantOK(t, ed.Tool("file_move", args{"from": "d/closed.txt", "to": "d/still.txt"}))
		wantEqual(t, len(lsptest.All[any](ed, applyEdit)), 0)
		if acts.NoFileOperations {
			for _, c := range []call{
				{"file_move", args{"from": "d/a.txt", "to": "c.txt"}}, {"file_move", args{"from": "d", "to": "e"}},
				{"file_delete", args{"path": "d/a.txt"}}, {"directory_delete", args{"path": "d", "recursive": true}},
			} {
				wantFailure(t, ed.Tool(c.tool, c.arguments), agentproto.CodeFailed, "close d/a.txt")
			}
			ed.WantDisk("d/a.txt", "a\n")
			return
		}
		wantOK(t, ed.Tool("file_move", args{"from": "d/a.txt", "to": "d/new/c.txt"}))
		wantOK(t, ed.Tool("file_move", args{"from": "d", "to": "e"}))
		wantOK(t, ed.Tool("file_edit", swap("e/new/c.txt", "typed", "kept")))
		ed.WantBuffer("e/new/c.txt", "a\nkept\n")
		ed.WantDisk("e/new/c.txt", "a\n")

		wantIn(t, wantOK(t, ed.Tool("file_delete", args{"path": "e/new/c.txt"})).Changes[0].Diff, "-kept")
		wantIn(t, lastQuestion(t, ed).Detail, "unsaved")
		wantData(t, ed.Tool("directory_delete", args{"path": "e", "recursive": true}), args{"filesDeleted": 2})
		wantEqual(t, ed.Buffer("e/new/c.txt")+ed.Buffer("e/b.txt"), "(closed)(closed)")
		wantEqual(t, exists(ed, "e"), false)
	})
}

func TestUnopenedFilesThroughTheEditor(t *testing.T) {
	config := lsptest.Config{Files: files{"a.txt": "é😀 old\n", "latin.txt": "caf\xE9 old\n"}, Settings: args{"edits": args{"unopened": "editor"}}}
	inEachEditor(t, config, func(t *testing.T, ed *lsptest.Editor, acts lsptest.Personality) {
		wantOK(t, ed.Tool("file_edit", swap("a.txt", "old", "new")))
		ed.WantBuffer("a.txt", "é😀 new\n")
		ed.WantDisk("a.txt", "é😀 old\n")

		wantOK(t, ed.Tool("file_edit", swap("latin.txt", "old", "new")))
		ed.WantDisk("latin.txt", "caf\xE9 new\n")

		wantOK(t, ed.Tool("file_write", args{"path": "d/b.txt", "content": "made\n"}))
		if acts.NoFileOperations {
			ed.WantDisk("d/b.txt", "made\n")
		} else {
			ed.WantBuffer("d/b.txt", "made\n")
		}
		wantEqual(t, ed.Tool("file_read", args{"path": "d/b.txt"}).Content, "made\n")
	})
}
