package agent

import (
	"context"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// withinEditRange reports whether changes touch nothing but the range of an inline edit.
// If so, it also returns that range as it will be after them.
func (r *runner) withinEditRange(changes []workspace.Change) (workspace.Span, bool) {
	if r.editRange == nil || len(changes) != 1 {
		return workspace.Span{}, false
	}
	change := changes[0]
	if change.Path.Real != r.editRange.Path.Real || change.Kind() != agentproto.ChangeEdit {
		return workspace.Span{}, false
	}
	before, after, isText := change.Texts()
	span := r.editRange.In(before)
	head, tail := before[:span.Start], before[span.End:]
	span.Text, span.End = after, len(after)-len(tail)
	keepsTheRest := span.End >= span.Start && strings.HasPrefix(after, head) && strings.HasSuffix(after, tail)
	return span, isText && keepsTheRest
}

// removeInstruction deletes the ai: comment that the turn has carried out, if the model left it there.
// That is no tool call: the user asked for it by choosing the code action.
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
			t.warn(agentproto.NoticeInstructionKept, "The instruction comment could not be removed: "+err.Error())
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
	startsLine := edit.Start == 0 || content[edit.Start-1] == '\n'
	switch {
	case startsLine && strings.TrimSpace(rest) == "":
		// The comment is alone on its line, so the whole line goes.
		edit.End = min(edit.End+len(rest)+1, len(content))
	case startsLine:
		// Code follows the comment, and keeps the indentation.
		edit.Start = at
	}
	edits := []text.Edit{edit}
	after, err := node.WithText(text.Apply(content, edits), format)
	return workspace.Change{Path: span.Path, Before: node, After: after, Edits: edits}, err == nil
}
