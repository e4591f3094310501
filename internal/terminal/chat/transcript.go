package chat

import (
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/answer"
	"agent-ls/internal/terminal/paint"
)

// How much is shown unasked. Ctrl-O and /diff show the rest.
const (
	outputRows  = 5
	diffRows    = 40
	messageRows = 20
	// keptOutputBytes is how much of the end of a command's output is kept for Ctrl-O.
	keptOutputBytes = 256 << 10
	// tailBytes is as much of an output or a thought as its last rows can show.
	tailBytes = 2 << 10
)

// transcript is the part of a conversation that is not yet printed.
type transcript struct {
	answer answer.Stream
	// inAnswer says that some of the step's text is printed, and owesGap that an empty line of it is held back.
	inAnswer, owesGap bool
	thought           string
	// calls have no result yet.
	calls []*call
	// inCalls says that the last paragraph is a run of calls, and lastCall is the one at its end.
	inCalls  bool
	lastCall *call
	// lastOutput is that of the last command that printed anything.
	lastOutput []byte
}

type call struct {
	id, summary string
	kind        agentproto.CallKind
	output      []byte
	// printed says that a question has printed the call, with shownChanges.
	printed      bool
	shownChanges []agentproto.Change
}

func (t *transcript) call(id string) *call {
	if i := slices.IndexFunc(t.calls, func(c *call) bool { return c.id == id }); i >= 0 {
		return t.calls[i]
	}
	return nil
}

// show draws an event, live or stored.
func (a *app) show(event agentproto.Event) {
	t := &a.transcript
	switch event.Type {
	case agentproto.EventReasoning:
		t.thought = string(last([]byte(t.thought+event.Text), tailBytes))
	case agentproto.EventText:
		a.showText(event.Text)
	case agentproto.EventReset:
		if t.inAnswer {
			a.say(paint.Yellow, "That answer broke off, and starts again.")
		}
		t.answer.End(a.textWidth())
		a.endAnswer()
	case agentproto.EventToolCall:
		a.endAnswer()
		t.calls = append(t.calls, &call{id: event.CallID, summary: event.Summary, kind: event.Kind})
	case agentproto.EventToolOutput:
		if c := t.call(event.CallID); c != nil {
			c.output = last(append(c.output, event.Text...), keptOutputBytes)
		}
	case agentproto.EventToolResult:
		if c := t.call(event.CallID); c != nil && event.Result != nil {
			a.endCall(c, *event.Result)
		}
	case agentproto.EventSteered:
		a.endAnswer()
		a.printMessage(event.Message)
	case agentproto.EventNotice:
		a.showNotice(event)
	case agentproto.EventDone:
		a.endStep()
	}
	if event.Usage != nil {
		a.usage = *event.Usage
	}
}

func (a *app) showNotice(event agentproto.Event) {
	if event.Code != agentproto.NoticeRetry { // A reset follows that one, and drops the unfinished text.
		a.endAnswer()
	}
	if event.Level == agentproto.LevelInfo {
		a.say(paint.Dim, event.Message)
	} else {
		a.say(paint.Yellow, event.Message)
	}
}

func (a *app) showText(delta string) {
	a.transcript.thought = ""
	a.printAnswer(a.transcript.answer.Write(delta, a.textWidth()))
}

// printAnswer leaves out the empty lines at both ends of an answer.
func (a *app) printAnswer(lines []string) {
	t := &a.transcript
	for _, line := range lines {
		if line == "" && !t.owesGap {
			t.owesGap = true
			continue
		}
		if t.owesGap || !t.inAnswer {
			a.gap()
		}
		if line != "" || t.inAnswer {
			a.print(line)
			t.inAnswer, t.owesGap = true, line == ""
		}
	}
}

func (a *app) endAnswer() {
	t := &a.transcript
	a.printAnswer(t.answer.End(a.textWidth()))
	t.inAnswer, t.owesGap, t.thought = false, false, ""
}

// endStep prints all that is unfinished.
func (a *app) endStep() {
	a.endAnswer()
	for len(a.transcript.calls) > 0 {
		a.endCall(a.transcript.calls[0], agentproto.ToolResult{Summary: "Stopped"})
	}
}

func (a *app) printMessage(text string) {
	a.gap()
	lines := a.Block(paint.Bold, a.Paint(paint.Bold.With(paint.Magenta), "> "), text, a.textWidth())
	a.print(a.abridge(lines, messageRows, "")...)
}

func (a *app) abridge(lines []string, rows int, advice string) []string {
	if len(lines) <= rows+1 {
		return lines
	}
	return append(lines[:rows], a.Paint(paint.Dim, "  … "+count(len(lines)-rows, "more line")+advice))
}

// drawUnfinished is the top of the frame: the answer's last line, the model's thought, and the running calls.
func (a *app) drawUnfinished() (lines []string) {
	t := &a.transcript
	lines = t.answer.Preview(a.textWidth())
	if thought := strings.TrimSpace(strings.ToValidUTF8(t.thought, "")); thought != "" {
		lines = append(lines, last(a.Block(paint.Dim.With(paint.Italic), "", thought, a.textWidth()), 2)...)
	}
	startsParagraph := len(lines) > 0 && (t.owesGap || !t.inAnswer)
	for _, c := range t.calls {
		// Right above a question, another call would look like its subject.
		if !c.printed && len(a.questions) == 0 {
			startsParagraph = startsParagraph || !t.inCalls
			lines = append(lines, paint.Fit(a.Paint(paint.Dim, "• ")+a.Row(paint.Normal, c.summary), a.textWidth()))
		}
		if len(c.output) > 0 {
			lines = append(lines, a.drawOutput(c.output)...)
		}
	}
	if startsParagraph && !a.scrollback.endsInGap {
		return slices.Insert(lines, 0, "")
	}
	return lines
}
