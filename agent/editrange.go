package agent

import (
	"context"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// withinEditRange reports whether changes leave all but the inline edit's range as it is,
// and returns that range as it will be afterwards.
func (r *runner) withinEditRange(changes []workspace.Change) (workspace.Span, bool) {
	if r.editRange == nil || len(changes) != 1 || changes[0].Path.Real != r.editRange.Path.Real || changes[0].Kind() != agentproto.ChangeEdit {
		return workspace.Span{}, false
	}
	before, after, isText := changes[0].Texts()
	span := r.editRange.In(before)
	head, tail := before[:span.Start], before[span.End:]
	span.Text, span.End = after, len(after)-len(tail)
	return span, isText && span.End >= span.Start && strings.HasPrefix(after, head) && strings.HasSuffix(after, tail)
}

// removeInstruction takes out a comment that the turn has carried out, unless the model did.
func (t *turn) removeInstruction(ctx context.Context, instruction string) {
	for attempt := 1; t.editRange != nil; attempt++ {
		change, found := t.planRemoval(instruction)
		if !found {
			return
		}
		landed, err := t.apply(ctx, []workspace.Change{change})
		if err == nil {
			t.agent.opts.FilesChanged(t.ref.Turn, urisOf(t.agent.ws.Describe(landed, false)))
			return
		}
		if workspace.CodeOf(err) != agentproto.CodeConflict || attempt == editAttempts {
			t.notice(agentproto.LevelWarning, "The instruction comment could not be removed: "+err.Error())
			return
		}
	}
}

func (t *turn) planRemoval(instruction string) (workspace.Change, bool) {
	node, _ := t.agent.ws.Load(t.editRange.Path)
	content, format, _ := node.Text()
	span := t.editRange.In(content)
	at := strings.Index(content[span.Start:span.End], instruction)
	if at < 0 {
		return workspace.Change{}, false
	}
	at += span.Start
	edit := text.Edit{Start: len(strings.TrimRight(content[:at], " \t")), End: at + len(instruction)}
	rest, _, _ := strings.Cut(content[edit.End:], "\n")
	if (edit.Start == 0 || content[edit.Start-1] == '\n') && strings.TrimSpace(rest) == "" {
		edit.End = min(edit.End+len(rest)+1, len(content))
	} else if edit.Start == 0 || content[edit.Start-1] == '\n' {
		edit.Start = at
	}
	edits := []text.Edit{edit}
	after, err := node.WithText(text.Apply(content, edits), format)
	return workspace.Change{Path: span.Path, Before: node, After: after, Edits: edits}, err == nil
}
