package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

const documentName = "large.go"

func codeLines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("\tvalue%06d := compute(first, second) // step 0\n", i)
	}
	return lines
}

// withDocument starts agent-ls, opens a saved document with these lines, and then calls use.
func (b *bench) withDocument(lines []string, settings object, handle handler, use func(c *client, docURI string)) {
	content := strings.Join(lines, "")
	dir := b.workspace(map[string]string{documentName: content})
	path := filepath.Join(dir, documentName)
	// The server does not trust a modification time within the last two seconds, and would keep rereading the file.
	saved := time.Now().Add(-time.Minute)
	check(os.Chtimes(path, saved, saved))
	c := b.serve(dir, settings, handle)
	defer c.close()
	c.open(fileURI(path), content)
	c.catchUp(fileURI(path))
	use(c, fileURI(path))
}

// wantLine checks that the server has the same text for one line as the editor.
func (c *client) wantLine(lines []string, line int) {
	result, _ := c.tool("file_read", object{"path": documentName, "offset": line + 1, "limit": 1})
	require(strings.HasPrefix(result.Content, lines[line]),
		"line %d is %q in the server, and %q in the editor", line+1, result.Content, lines[line])
}

func measureChange(b *bench) {
	lines := codeLines(b.size(5<<20, 5<<10) / len(codeLines(1)[0]))
	b.withDocument(lines, nil, nil, func(c *client, docURI string) {
		var times samples
		line := 0
		for i := range b.size(2000, 5) {
			line = i * 7919 % len(lines) // A prime step scatters the changes.
			at := text.Position{Line: line, Character: 3}
			lines[line] = lines[line][:3] + "x" + lines[line][3:]
			sent := c.change(docURI, i+2, []object{{"range": text.Range{Start: at, End: at}, "text": "x"}})
			times.add(c.catchUp(docURI).Sub(sent))
		}
		b.print(row{"didChange in 5 MB, and the next answer", times.median(), "ms", 1,
			fmt.Sprintf("p99 %.2f ms", times.percentile(99))})
		c.wantLine(lines, 0)
		c.wantLine(lines, line)
	})
}

type textEdit struct {
	Range   text.Range
	NewText string
}

// editor allows every call, and reports each workspace edit back as a change.
type editor struct {
	version int
	applied chan []textEdit
}

func (e *editor) handle(c *client, msg message) any {
	if msg.Method == agentproto.MethodApprove {
		return agentproto.Answer{Decision: agentproto.Allow}
	}
	var params struct {
		Edit struct {
			DocumentChanges []struct {
				TextDocument struct{ URI string }
				Edits        []textEdit
			}
		}
	}
	if msg.Method != "workspace/applyEdit" || json.Unmarshal(msg.Params, &params) != nil ||
		len(params.Edit.DocumentChanges) != 1 {
		return nil
	}
	document := params.Edit.DocumentChanges[0]
	var changes []object
	for _, edit := range slices.Backward(document.Edits) {
		changes = append(changes, object{"range": edit.Range, "text": edit.NewText})
	}
	select {
	case e.applied <- document.Edits:
	default:
		return object{"applied": false}
	}
	e.version++
	c.change(document.TextDocument.URI, e.version, changes)
	return object{"applied": true}
}

func measureEdit(b *bench) {
	b.edit("file_edit, 200 places in 50,000 lines", agentproto.RiskMedium, 50)
	// The approval request carries the whole text before and after, so this also times our own reading of 5 MB.
	b.edit("the same, with an approval given at once", agentproto.RiskLow, noTarget)
}

func (b *bench) edit(name string, auto agentproto.Risk, target float64) {
	const spacing = 250
	lines := codeLines(b.size(200, 4) * spacing)
	ed := &editor{version: 1, applied: make(chan []textEdit, 1)}
	b.withDocument(lines, autoApprove(auto), ed.handle, func(c *client, _ string) {
		round := 0
		times := interleave(b.size(15, 1), func() time.Duration {
			round++
			before := slices.Clone(lines)
			var edits []object
			for i := round; i < len(lines); i += spacing {
				lines[i] = strings.Replace(lines[i], "step 0", "step 1", 1)
				edits = append(edits, object{"old_text": strings.TrimSpace(before[i]), "new_text": strings.TrimSpace(lines[i])})
			}
			result, took := c.tool("file_edit", object{"path": documentName, "edits": edits})
			require(len(ed.applied) == 1 && len(result.Changes) == 1,
				"the edit did not come as one workspace edit and one change")
			check(checkEdits(before, lines, <-ed.applied, len(edits)))
			check(checkDiff(result.Changes[0].Diff, len(edits)))
			c.wantLine(lines, round)
			return took
		})
		b.print(row{name, times[0].median(), "ms", target, "edits and diff are no larger than the change"})
	})
}

// checkEdits expects one replaced character in each changed line.
func checkEdits(before, after []string, edits []textEdit, changed int) error {
	for _, edit := range edits {
		start, end := edit.Range.Start, edit.Range.End
		if end.Line != start.Line || end.Character != start.Character+1 || len(edit.NewText) != 1 {
			return fmt.Errorf("the edit %+v is larger than its change of one character", edit)
		}
		before[start.Line] = before[start.Line][:start.Character] + edit.NewText + before[start.Line][end.Character:]
	}
	if len(edits) != changed || !slices.Equal(before, after) {
		return fmt.Errorf("the %d edits do not make the %d changes", len(edits), changed)
	}
	return nil
}

func checkDiff(diff string, changed int) error {
	removed, added := strings.Count(diff, "\n-\t"), strings.Count(diff, "\n+\t")
	if removed != changed || added != changed {
		return fmt.Errorf("the diff removes %d lines and adds %d, for a change of %d", removed, added, changed)
	}
	return nil
}
