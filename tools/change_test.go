package tools_test

import (
	"os"
	"testing"
	"time"

	"agent-ls/internal/agentproto"
)

func TestEditKeepsAllElse(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	for _, c := range []struct{ raw, from, to, want string }{
		{"red\r\nblue\r\n", "red\nblue", "pink\nblue", "pink\r\nblue\r\n"},
		{"a\r\nb\nc", "c", "c\nd", "a\r\nb\nc\nd"},
		{"if x {\n\ty()\n}\n", "    y()", "    z()", "if x {\n\tz()\n}\n"},
		{"a  \nb\n", "a\nb", "c", "c\n"},
		{"SLOT", "SLOT", "$& $$ $' $1 ${n}", "$& $$ $' $1 ${n}"},
		{"\xEF\xBB\xBFok\n", "ok", "no", "\xEF\xBB\xBFno\n"},
		{"\xFF\xFEo\x00k\x00", "ok", "né", "\xFF\xFEn\x00\xE9\x00"},
		{"v=1\n# caf\xE9\n", "v=1", "v=2", "v=2\n# caf\xE9\n"},
		{"v=1\n# \xD6\xD0\xCE\xC4\x81\x40\n", "v=1", "v=2", "v=2\n# \xD6\xD0\xCE\xC4\x81\x40\n"},
		{"", "", "first", "first"},
	} {
		for _, all := range []bool{false, true} {
			ed.WriteDisk("a.txt", c.raw)
			result := ed.Tool("file_edit", args{"path": "a.txt", "edits": []args{{"old_text": c.from, "new_text": c.to, "replace_all": all}}})
			wantData(t, result, args{"path": "a.txt", "replacements": 1})
			ed.WantDisk("a.txt", c.want)
		}
	}
}

func TestEditsApplyInOrderOrNotAtAll(t *testing.T) {
	t.Parallel()
	const before = "n++\nlog()\nn++\n"
	ed := start(t, files{"a.txt": before, "latin.txt": "caf\xE9\n"})
	edits := []args{{"old_text": "n++", "new_text": "m--", "replace_all": true}, {"old_text": "m--\nlog", "new_text": "print"}}
	wantFailure(t, ed.Tool("file_edit", swap("a.txt", "n++", "x")), agentproto.CodeFailed, "2", "1, 3")
	wantFailure(t, ed.Tool("file_edit", swap("a.txt", "lag()", "x")), agentproto.CodeFailed, "log()")
	wantFailure(t, ed.Tool("file_edit", args{"path": "a.txt", "edits": append(edits, args{"old_text": "gone", "new_text": ""})}), agentproto.CodeFailed)
	wantFailure(t, ed.Tool("file_edit", swap("b.txt", "a", "b")), agentproto.CodeNotFound)
	wantFailure(t, ed.Tool("file_edit", swap("latin.txt", "caf", "😀")), agentproto.CodeFailed, "😀")
	wantEqual(t, len(ed.Questions()), 0)
	ed.WantDisk("a.txt", before)

	result := ed.Tool("file_edit", args{"path": "a.txt", "edits": edits})
	wantData(t, result, args{"replacements": 3})
	ed.WantDisk("a.txt", "print()\nm--\n")
	const diff = "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,2 @@\n-n++\n-log()\n-n++\n+print()\n+m--\n"
	for _, change := range []agentproto.Change{result.Changes[0], lastQuestion(t, ed).Changes[0]} {
		wantEqual(t, change.URI+" "+change.Kind+"\n"+change.Diff, ed.URI("a.txt")+" edit\n"+diff)
	}

	same := wantOK(t, ed.Tool("file_edit", swap("a.txt", "m--", "m--")))
	wantEqual(t, len(same.Changes) == 0 && same.TurnID == "" && result.TurnID != "", true)
}

func TestBufferThatLostBytesIsNotEdited(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "v=1\n# caf\xE9\n"})
	ed.OpenText("a.txt", "v=1\n# caf\uFFFD\n")
	wantFailure(t, ed.Tool("file_edit", swap("a.txt", "v=1", "v=2")), agentproto.CodeFailed, "U+FFFD")
	ed.OpenText("a.txt", "v=1\n# café\n")
	wantFailure(t, ed.Tool("file_edit", swap("a.txt", "v=1", "v=😀")), agentproto.CodeFailed)
	wantOK(t, ed.Tool("file_edit", swap("a.txt", "v=1", "v=2")))
	ed.WantBuffer("a.txt", "v=2\n# café\n")
}

func TestWrite(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	created := ed.Tool("file_write", args{"path": "x/y/a.txt", "content": "é\r\n"})
	wantData(t, created, args{"path": "x/y/a.txt", "size": 4, "created": true})
	wantEqual(t, len(created.Changes), 1)
	wantEqual(t, created.Changes[0].Kind, "create")
	ed.WantDisk("x/y/a.txt", "é\r\n")
	for raw, want := range map[string]string{
		"a\r\nb\r\n": "a\r\nc\r\n", "a\r\nb\nb\n": "a\r\nc\n", "\xEF\xBB\xBFb": "\xEF\xBB\xBFa\nc\n", "\xFF\xFEb\x00": "\xFF\xFEa\x00\n\x00c\x00\n\x00",
	} {
		ed.WriteDisk("b.txt", raw)
		wantData(t, ed.Tool("file_write", args{"path": "b.txt", "content": "a\nc\n"}), args{"size": len(want), "created": false})
		ed.WantDisk("b.txt", want)
	}
	wantFailure(t, ed.Tool("file_write", args{"path": "b.txt/c", "content": ""}), agentproto.CodeConflict, "b.txt is a file")
	wantFailure(t, ed.Tool("file_write", args{"path": "x", "content": ""}), agentproto.CodeFailed, "directory")
	needUnix(t)
	wantIn(t, wantOK(t, ed.Tool("file_write", args{"path": "two\nlines\x1b", "content": ""})).Message, `two\nlines\x1b`)
}

func TestChangeWhileTheQuestionWaitsIsAConflict(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		call
		touched string
	}{
		{call{"file_edit", swap("d/a.txt", "old", "new")}, "d/a.txt"},
		{call{"file_write", args{"path": "d/a.txt", "content": "new"}}, "d/a.txt"},
		{call{"file_write", args{"path": "e/b.txt", "content": "new"}}, "e/b.txt"},
		{call{"file_move", args{"from": "d/a.txt", "to": "b.txt"}}, "b.txt"},
		{call{"file_delete", args{"path": "d/a.txt"}}, "d/a.txt"},
		{call{"directory_delete", args{"path": "d", "recursive": true}}, "d/b.txt"},
	} {
		for _, inBuffer := range []bool{false, true} {
			ed := start(t, files{"d/a.txt": "old\n"})
			mine, look := "old\nmine\n", ed.Disk
			if inBuffer {
				look = ed.Buffer
			}
			ed.Decide(func(agentproto.Question) agentproto.Answer {
				if inBuffer {
					ed.OpenText(c.touched, mine)
				} else {
					ed.WriteDisk(c.touched, mine)
				}
				return agentproto.Answer{Decision: agentproto.Allow}
			})
			if result := ed.Tool(c.tool, c.arguments); result.Code != agentproto.CodeConflict || len(result.Changes) > 0 {
				t.Errorf("%s %v, in a buffer %v: %+v", c.tool, c.arguments, inBuffer, result)
			}
			wantEqual(t, look(c.touched), mine)
		}
	}
}

func TestMoveAndDelete(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "a\n", "d/b.txt": "b\n"})
	for _, c := range []struct{ from, to, code, advice string }{
		{"a.txt", "d/b.txt", agentproto.CodeConflict, "already exists"},
		{"a.txt", "d", agentproto.CodeConflict, "such as d/a.txt"},
		{"a.txt", "./a.txt", agentproto.CodeConflict, "the very path"},
		{"d", "d/e/f", agentproto.CodeFailed, "into itself"},
		{"a.text", "c.txt", agentproto.CodeNotFound, "a.txt"},
		{".", "e", agentproto.CodeAccessDenied, "workspace root"},
	} {
		wantFailure(t, ed.Tool("file_move", args{"from": c.from, "to": c.to}), c.code, c.advice)
	}
	moved := wantOK(t, ed.Tool("file_move", args{"from": "d", "to": "x/y/"})).Changes
	wantEqual(t, len(moved), 1)
	wantEqual(t, moved[0].Kind+" "+moved[0].OldURI+" "+moved[0].URI, "move "+ed.URI("d")+" "+ed.URI("x/y"))
	ed.WantDisk("x/y/b.txt", "b\n")

	wantFailure(t, ed.Tool("file_delete", args{"path": "x"}), agentproto.CodeFailed, "directory")
	deleted := wantOK(t, ed.Tool("file_delete", args{"path": "a.txt"})).Changes[0]
	wantIn(t, deleted.Kind+deleted.Diff, "delete", "-a\n")
	wantEqual(t, lastQuestion(t, ed).Risk, agentproto.RiskHigh)
	wantFailure(t, ed.Tool("file_delete", args{"path": "a.txt"}), agentproto.CodeNotFound)
}

func TestCreateDirectory(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"file": ""})
	for i, message := range []string{"Created directory: a/b", "Directory already exists: a/b"} {
		result := ed.Tool("directory_create", args{"path": "a/b"})
		wantEqual(t, result.Message, message)
		wantData(t, result, args{"path": "a/b", "created": i == 0, "alreadyExisted": i == 1})
		_, err := time.Parse("2006-01-02T15:04:05Z", result.Data["createdAt"].(string))
		check(t, err)
	}
	wantEqual(t, exists(ed, "a/b"), true)
	wantAllRefused(t, ed, []call{{"directory_create", args{"path": "file"}}, {"directory_create", args{"path": "file/x/y"}}}, agentproto.CodeConflict)
}

func TestDeleteDirectory(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"x/a": "", "x/.b": "", "x/sub/c": "", "file": ""})
	for _, root := range []string{".", "./", "x/..", ed.Root, ed.Root + "/", "../ws", "..", ed.Path("..")} {
		wantEqual(t, ed.Tool("directory_delete", args{"path": root, "recursive": true}).Message, "Cannot delete workspace root directory")
	}
	wantEqual(t, ed.Tool("directory_delete", args{"path": "x"}).Message, "Directory is not empty: x. Set recursive=true to delete with contents.")
	wantFailure(t, ed.Tool("directory_delete", args{"path": "nowhere"}), agentproto.CodeNotFound, "Directory not found: nowhere")
	wantFailure(t, ed.Tool("directory_delete", args{"path": "file"}), agentproto.CodeFailed, "not a directory")
	wantEqual(t, len(ed.Questions()), 0)

	result := ed.Tool("directory_delete", args{"path": "x", "recursive": true})
	wantEqual(t, result.Message, "Deleted directory: x (3 files, 1 subdirectories)")
	wantData(t, result, args{"path": "x", "wasRecursive": true, "filesDeleted": 3, "directoriesDeleted": 1})
	question := lastQuestion(t, ed)
	wantEqual(t, question.Summary+" "+string(question.Risk), "Delete directory 'x' (recursive) critical")
	wantIn(t, question.Detail, "3 files")

	check(t, os.Mkdir(ed.Path("x"), 0o755))
	wantEqual(t, ed.Tool("directory_delete", args{"path": "x"}).Message, "Deleted directory: x")
	question = lastQuestion(t, ed)
	wantEqual(t, question.Summary+" "+string(question.Risk), "Delete directory 'x' high")
	wantEqual(t, exists(ed, "x"), false)
}
