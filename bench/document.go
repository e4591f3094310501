package main

import (
	"errors"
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

// withDocument runs use with a saved document open.
func (b *bench) withDocument(lines []string, settings object, handle handler, use func(c *client, docURI string) error) error {
	content := strings.Join(lines, "")
	dir, err := b.workspace(map[string]string{documentName: content})
	if err != nil {
		return err
	}
	// The server reads a file of the last two seconds at every look, as its time proves nothing yet.
	saved := time.Now().Add(-time.Minute)
	if err := os.Chtimes(filepath.Join(dir, documentName), saved, saved); err != nil {
		return err
	}
	c, err := b.serve(dir, settings, handle)
	if err != nil {
		return err
	}
	defer c.close()
	docURI := fileURI(filepath.Join(dir, documentName))
	c.open(docURI, content)
	if _, err := c.catchUp(docURI); err != nil {
		return err
	}
	return use(c, docURI)
}

func (c *client) wantLine(lines []string, line int) error {
	result, _, err := c.tool("file_read", object{"path": documentName, "offset": line + 1, "limit": 1})
	if err == nil && !strings.HasPrefix(result.Content, lines[line]) {
		err = fmt.Errorf("line %d is %q in the server, and %q in the editor", line+1, result.Content, lines[line])
	}
	return err
}

func measureChange(b *bench) error {
	lines := codeLines(b.size(5<<20, 5<<10) / len(codeLines(1)[0]))
	return b.withDocument(lines, nil, nil, func(c *client, docURI string) error {
		var times samples
		line := 0
		for i := range b.size(2000, 5) {
			line = i * 7919 % len(lines)
			at := text.Position{Line: line, Character: 3}
			lines[line] = lines[line][:3] + "x" + lines[line][3:]
			sent := c.change(docURI, i+2, []object{{"range": text.Range{Start: at, End: at}, "text": "x"}})
			handled, err := c.catchUp(docURI)
			if err != nil {
				return err
			}
			times.add(handled.Sub(sent))
		}
		b.print(row{"didChange in 5 MB, and the next answer", times.median(), "ms", 1, fmt.Sprintf("p99 %.2f ms", times.percentile(99))})
		return errors.Join(c.wantLine(lines, 0), c.wantLine(lines, line))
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
	if msg.Method != "workspace/applyEdit" || json.Unmarshal(msg.Params, &params) != nil || len(params.Edit.DocumentChanges) != 1 {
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

func measureEdit(b *bench) error {
	return errors.Join(
		b.edit("file_edit, 200 places in 50,000 lines", agentproto.RiskMedium, 50),
		// The question carries both whole texts, so this also times our own reading of 5 MB.
		b.edit("the same, with an approval given at once", agentproto.RiskLow, noTarget),
	)
}

func (b *bench) edit(name string, auto agentproto.Risk, target float64) error {
	const spacing = 250
	lines := codeLines(b.size(200, 4) * spacing)
	ed := &editor{version: 1, applied: make(chan []textEdit, 1)}
	return b.withDocument(lines, unasked(auto), ed.handle, func(c *client, _ string) error {
		round := 0
		times, err := inTurn(b.size(15, 1), func() (time.Duration, error) {
			round++
			before := slices.Clone(lines)
			var edits []object
			for i := round; i < len(lines); i += spacing {
				lines[i] = strings.Replace(lines[i], "step 0", "step 1", 1)
				edits = append(edits, object{"old_text": strings.TrimSpace(before[i]), "new_text": strings.TrimSpace(lines[i])})
			}
			result, took, err := c.tool("file_edit", object{"path": documentName, "edits": edits})
			if err != nil {
				return 0, err
			}
			if len(ed.applied) != 1 || len(result.Changes) != 1 {
				return 0, errors.New("the edit did not come as one workspace edit and one change")
			}
			return took, errors.Join(checkEdits(before, lines, <-ed.applied, len(edits)), checkDiff(result.Changes[0].Diff, len(edits)), c.wantLine(lines, round))
		})
		if err == nil {
			b.print(row{name, times[0].median(), "ms", target, "edits and diff are no larger than the change"})
		}
		return err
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
	if removed, added := strings.Count(diff, "\n-\t"), strings.Count(diff, "\n+\t"); removed != changed || added != changed {
		return fmt.Errorf("the diff removes %d lines and adds %d, for a change of %d", removed, added, changed)
	}
	return nil
}
