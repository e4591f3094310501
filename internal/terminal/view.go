package terminal

import (
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

const outputGutter = "  │ "

// turnView draws a turn's events.
type turnView struct {
	*session
	// unwritten is text of the answer that is not yet printed. On a terminal that is only a final CR, which may be
	// half of a CRLF. For a pipe or a file it is the step's whole text, because a retry would discard it.
	unwritten strings.Builder
	// These say whether the current step has printed text, and "Thinking...".
	spoke, thinking bool
	// inOutputLine is set while a command's last line is unfinished.
	inOutputLine bool
	isPlan       bool
	turnID       string
}

func (v *turnView) show(raw json.RawMessage) {
	var event agentproto.Event
	if json.Unmarshal(raw, &event) != nil || event.Type == agentproto.EventUsage {
		return
	}
	if event.Type != agentproto.EventToolOutput {
		v.inOutputLine = false
	}
	v.lastCall.Store("")
	switch event.Type {
	case agentproto.EventStart:
		v.turnID = event.TurnID
		v.isPlan = event.Mode == agentproto.ModePlan && !event.Local
		v.note(dim, "Model: "+oneLine(event.Model))
	case agentproto.EventReasoning:
		if !v.thinking {
			v.note(dim, "Thinking...")
		}
		v.thinking = true
	case agentproto.EventText:
		v.showText(event.Text)
	case agentproto.EventReset:
		if v.spoke && v.stdout.terminal {
			v.note(yellow, "(That answer broke off, and starts again.)")
		}
		v.unwritten.Reset()
		v.endStep()
	case agentproto.EventToolCall:
		v.endStep()
		v.note(cyan, "• "+oneLine(event.Summary))
		v.lastCall.Store(event.Summary)
	case agentproto.EventToolOutput:
		v.showOutput(event.Text)
	case agentproto.EventToolResult:
		v.showResult(event.Result)
	case agentproto.EventNotice:
		if event.Code == agentproto.NoticeInstructions {
			// The status may have named it already.
			v.warnOnce(event.Message)
		} else {
			v.note(yellow, event.Message)
		}
	case agentproto.EventSteered:
		v.endStep()
	case agentproto.EventDone:
		v.endStep()
		hasNoSummary := event.StopReason == agentproto.StopError || event.StopReason == agentproto.StopCancelled
		if hasNoSummary && event.ChangedFiles > 0 {
			v.note(dim, wayBack(event.ChangedFiles, v.turnID))
		}
	}
}

func (v *turnView) showText(delta string) {
	if !v.spoke {
		delta = strings.TrimLeft(delta, "\r\n")
	}
	v.spoke = v.spoke || delta != ""
	v.unwritten.WriteString(delta)
	if !v.stdout.terminal {
		return
	}
	ready, split := strings.CutSuffix(v.unwritten.String(), "\r")
	v.unwritten.Reset()
	if split {
		v.unwritten.WriteByte('\r')
	}
	v.write(v.stdout, false, v.stdout.paint(normal, ready))
}

func (v *turnView) endStep() {
	v.write(v.stdout, false, v.stdout.paint(normal, v.unwritten.String()))
	v.endLine()
	v.unwritten.Reset()
	v.spoke, v.thinking = false, false
}

func (v *turnView) showOutput(delta string) {
	var painted strings.Builder
	for line := range strings.Lines(delta) {
		if !v.inOutputLine {
			painted.WriteString(v.stderr.paint(dim, outputGutter))
		}
		painted.WriteString(v.stderr.paint(normal, line))
		v.inOutputLine = !strings.HasSuffix(line, "\n")
	}
	v.write(v.stderr, false, painted.String())
}

func (v *turnView) showResult(result *agentproto.ToolResult) {
	if result == nil {
		return
	}
	v.showChanges(result.Changes)
	switch {
	case result.OK:
		v.note(dim, "  "+oneLine(result.Summary))
	case result.Code == agentproto.CodeDenied && v.denial() != nil:
		// The summary would say that the user denied it.
		v.note(red, "  Not run")
	default:
		v.note(red, "  Failed: "+oneLine(result.Summary))
	}
}
