package openaichat

import (
	"strings"

	"agent-ls/internal/llm/wire"
)

const (
	openTag, closeTag = "<think>", "</think>"
	spaces            = " \t\r\n"
	// After this much leading white space we stop waiting for an opening tag.
	maxLeadingSpace = 64
)

// thinkTags turns a <think> section at the start of a reply into reasoning, for servers that leave
// it in the text. A tag further on is the model quoting one, and stays text.
type thinkTags struct {
	reply *wire.Builder
	state int
	// held is the end of the text so far, kept back because it may be the start of a tag.
	held string
}

const (
	atStart = iota
	inThinking
	afterThinking
	inText
)

func (t *thinkTags) add(delta string) {
	delta, t.held = t.held+delta, ""
	switch t.state {
	case atStart:
		start := strings.TrimLeft(delta, spaces)
		if rest, found := strings.CutPrefix(start, openTag); found {
			t.enter(inThinking, rest)
		} else if strings.HasPrefix(openTag, start) && len(delta) < maxLeadingSpace {
			t.held = delta
		} else {
			t.enter(inText, delta)
		}
	case inThinking:
		thought, rest, closed := strings.Cut(delta, closeTag)
		if at := strings.LastIndexByte(thought, '<'); !closed && at >= 0 && strings.HasPrefix(closeTag, thought[at:]) {
			thought, t.held = thought[:at], thought[at:]
		}
		t.reply.Reasoning(thought)
		if closed {
			t.enter(afterThinking, rest)
		}
	case afterThinking:
		if text := strings.TrimLeft(delta, "\r\n"); text != "" {
			t.enter(inText, text)
		}
	default:
		t.reply.Text(delta)
	}
}

func (t *thinkTags) enter(state int, rest string) {
	t.state = state
	t.add(rest)
}

func (t *thinkTags) flush() {
	if t.state == inThinking {
		t.reply.Reasoning(t.held)
	} else {
		t.reply.Text(t.held)
	}
}
