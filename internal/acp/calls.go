package acp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

// An update replaces a call's whole content, so a command's output is sent only so often, and only its end.
const (
	outputInterval      = 100 * time.Millisecond
	maxShownOutputBytes = 16 << 10
)

// call is a tool call that the client shows. view.mu guards it.
type call struct {
	// id is minted here, as it must be unique in the conversation and providers reuse theirs.
	id   string
	kind agentproto.CallKind
	// asked holds the changes that a question showed, with their whole texts.
	asked  []agentproto.Change
	output string
	// outputIsDue says that a timer will send output.
	outputIsDue bool
}

func (v *view) startCall(event agentproto.Event) *call {
	c := &call{id: store.NewID(), kind: cmp.Or(event.Kind, agentproto.KindOther)}
	v.calls[event.CallID], v.inText = c, false
	fields := object{
		"toolCallId": c.id, "title": text.Printable(cmp.Or(event.Summary, event.Tool)), "kind": c.kind, "status": "pending",
		"locations": locations(event.Locations),
	}
	if len(event.Arguments) > 0 {
		fields["rawInput"] = event.Arguments
	}
	v.conversation.update("tool_call", fields)
	return c
}

func (v *view) updateCall(c *call, status string, content []object) {
	fields := object{"toolCallId": c.id, "status": status}
	if content != nil {
		fields["content"] = content
	}
	v.conversation.update("tool_call_update", fields)
}

func (v *view) addOutput(callID, output string) {
	c := v.calls[callID]
	if c == nil {
		return
	}
	c.output = tail(c.output + output)
	if c.outputIsDue {
		return
	}
	c.outputIsDue = true
	time.AfterFunc(outputInterval, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		c.outputIsDue = false
		if v.calls[callID] == c {
			v.updateCall(c, "in_progress", []object{code("", c.output)})
		}
	})
}

func (v *view) endCall(callID string, result *agentproto.ToolResult) {
	c := v.calls[callID]
	if c == nil || result == nil {
		return
	}
	delete(v.calls, callID)
	content := diffs(result.Changes, c.asked)
	switch {
	case !result.OK:
		v.updateCall(c, "failed", append(content, prose(cmp.Or(result.Summary, result.Message))))
		return
	case c.kind == agentproto.KindExecute:
		content = append(content, code("", tail(cmp.Or(result.Content, result.Message))))
	case len(content) == 0 && c.kind != agentproto.KindRead && result.Content != "":
		content = append(content, code("", text.Cut(result.Content, maxShownOutputBytes)))
	case len(content) == 0:
		content = append(content, prose(cmp.Or(result.Summary, result.Message)))
	}
	v.updateCall(c, "completed", content)
}

func tail(output string) string {
	if len(output) <= maxShownOutputBytes {
		return output
	}
	return "..." + strings.ToValidUTF8(output[len(output)-maxShownOutputBytes:], "")
}

func prose(s string) object {
	return object{"type": "content", "content": textBlock(markdown.Escape(text.Printable(s)))}
}

func code(language, s string) object {
	return object{"type": "content", "content": textBlock(markdown.Quote(language, text.Printable(s)))}
}

func locations(of []agentproto.CallLocation) []object {
	converted := []object{}
	for _, location := range of {
		path, isFile := workspace.FilePath(location.URI)
		switch {
		case isFile && location.Range != nil:
			converted = append(converted, object{"path": path, "line": location.Range.Start.Line + 1})
		case isFile:
			converted = append(converted, object{"path": path})
		}
	}
	return converted
}

// diffs shows changes as ACP wants them, as an old and a new text. It takes the whole texts where the change has them,
// or the same change among known does. Otherwise each hunk of its diff is shown by itself.
func diffs(changes, known []agentproto.Change) (content []object) {
	for _, change := range changes {
		if i := slices.IndexFunc(known, func(k agentproto.Change) bool { return k.URI == change.URI && k.Diff == change.Diff }); i >= 0 {
			change = known[i]
		}
		texts := text.HunksOf(change.Diff)
		if change.Before != nil && change.After != nil {
			texts = []text.Versions{{Before: *change.Before, After: *change.After}}
		}
		if len(texts) == 0 && change.Diff != "" {
			content = append(content, code("", change.Diff))
		}
		path, _ := workspace.FilePath(change.URI)
		for _, t := range texts {
			// Zed drops the CRs of one text only, and would show every line of a CRLF file as changed.
			t.Before, t.After = text.WithEOL(t.Before, "\n"), text.WithEOL(t.After, "\n")
			diff := object{"type": "diff", "path": path, "newText": t.After}
			if change.Kind != agentproto.ChangeCreate {
				diff["oldText"] = t.Before
			}
			content = append(content, diff)
		}
	}
	return content
}
