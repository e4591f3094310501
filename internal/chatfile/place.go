package chatfile

import (
	"strings"
	"unicode/utf8"

	"agent-ls/internal/text"
)

// Place is where an answer goes in a text, and how much of it is there.
type Place struct {
	// Until the answer's heading is written, Start to End is the text that it will replace: the old answers, when
	// a message is sent again. After that, both are the offset at which the answer continues. -1 means unknown.
	Start, End int

	message string
	// lead is the text to write before the heading.
	lead string
	// replaced is what Start to End held when they were chosen. If the user has typed there since, it is not removed.
	replaced   string
	hasHeading bool
	// written is the part of the transcript that the text already has.
	written string
}

// PlaceAfter returns the place for a new answer to one exchange. The answer replaces everything between that message
// and the draft.
func PlaceAfter(content string, f File, index int) Place {
	e := f.Exchanges[index]
	p := Place{Start: e.Message.End, End: e.Message.End, message: e.Message.Text, lead: "\n" + e.unclosed + "\n"}
	if draft := f.Draft(); e.Answer != nil && draft != nil {
		p.End = draft.Message.Start
	}
	p.replaced = content[p.Start:p.End]
	return p
}

// Lose says that Start and End mean nothing any more, so that Edit looks for the answer's heading.
func (p *Place) Lose() { p.Start, p.End = -1, -1 }

// Edit returns the edit that brings content up to date with the transcript, and the place after it.
// It removes only text that it wrote itself.
func (p Place) Edit(content string, t *Transcript) (edit text.Edit, after Place, needed bool) {
	file, target := Parse(content), t.Text()
	answer := file.answerOf(t.Marker)
	switch {
	case !p.hasHeading && p.Start >= 0:
		if content[p.Start:p.End] != p.replaced {
			p.End = p.Start
		}
	case answer == nil:
		p = p.anew(content, file)
	case !answer.contains(p.Start, len(content)):
		p = p.within(content, answer, target)
	default:
		// The editor's undo, or a reload, may have taken back the end of what we wrote.
		shown := strings.TrimLeft(text.WithEOL(content[answer.sectionStart:p.Start], "\n"), "\n")
		if strings.HasPrefix(p.written, shown) {
			p.written = shown
		}
	}
	eol := text.EOL(content)
	edit, tail := text.Edit{Start: p.Start, End: p.End}, ""
	if p.hasHeading {
		kept := commonPrefix(p.written, target)
		if obsolete := text.WithEOL(p.written[kept:], eol); strings.HasSuffix(content[:p.Start], obsolete) {
			edit.Start -= len(obsolete)
		} else if inWritten, inContent, found := findReformatted(p.written, kept, content[:p.Start]); found {
			kept, edit.Start = inWritten, inContent
		} else if kept < len(target) {
			// The user typed into it, so it stays, and the new text starts on a line of its own.
			kept = strings.LastIndexByte(target[:kept], '\n') + 1
			edit.New = "\n\n"
		}
		edit.New += target[kept:]
	} else {
		edit.New, tail = p.lead+t.Heading+"\n\n"+target, "\n\n"+userHeading+"\n\n"
		// The draft's own blank line may follow.
		if rest := strings.ReplaceAll(text.Cut(content[p.End:], 4), "\r", ""); strings.HasPrefix(rest, "\n\n") {
			tail = strings.TrimSuffix(tail, "\n")
		}
	}
	edit.New, tail = text.WithEOL(edit.New, eol), text.WithEOL(tail, eol)
	// If the user has broken the line at our place, text that was harmless within a line could now start a heading.
	if p.hasHeading && len(Parse(text.Apply(content, []text.Edit{edit})).Exchanges) > len(file.Exchanges) {
		edit.New = `\` + edit.New
	}
	p.Start = edit.Start + len(edit.New)
	p.End, p.hasHeading, p.written = p.Start, true, target
	edit.New += tail
	return edit, p, edit.Start < edit.End || edit.New != ""
}

// formatting holds the characters that a Markdown formatter adds, removes or swaps.
const formatting = " \t\r\n*_\\>"

// findReformatted finds the lines of written from an offset on, at the end of content, where a formatter has rewritten them.
// It returns the start of the first of those lines in both texts. Saving during a question often runs a formatter.
func findReformatted(written string, offset int, content string) (inWritten, inContent int, found bool) {
	inWritten = strings.LastIndexByte(written[:offset], '\n') + 1
	if strings.HasPrefix(written[inWritten:], "\n") {
		inWritten = strings.LastIndexByte(strings.TrimRight(written[:inWritten], "\n"), '\n') + 1
	}
	for wanted := strings.TrimRight(written[inWritten:], formatting); wanted != ""; {
		content = strings.TrimRight(content, formatting)
		if !strings.HasSuffix(content, wanted[len(wanted)-1:]) {
			return 0, 0, false
		}
		content, wanted = content[:len(content)-1], strings.TrimRight(wanted[:len(wanted)-1], formatting)
		found = true
	}
	inContent = strings.LastIndexByte(content, '\n') + 1
	return inWritten, inContent, found && strings.Trim(content[inContent:], formatting) == ""
}

// contains reports whether an offset lies in the answer's section, in a text of the given length.
func (a *Answer) contains(offset, textLength int) bool {
	isLastSection := a.sectionEnd >= textLength
	return offset == a.sectionStart || offset > a.sectionStart && (offset < a.sectionEnd || isLastSection)
}

// answerOf finds the last answer with a marker. There can be two, as the answer to /compact repeats the turn before it.
func (f File) answerOf(marker Marker) (answer *Answer) {
	for _, e := range f.Exchanges {
		if e.Answer != nil && e.Answer.Marker == marker {
			answer = e.Answer
		}
	}
	return answer
}

// anew returns the place for the whole answer in a text that lacks its heading. If the message is gone too, it is
// written again.
func (p Place) anew(content string, f File) Place {
	message, draft := p.message, f.Draft()
	if draft != nil && Sum(draft.Message.Text) == Sum(message) {
		return PlaceAfter(content, f, len(f.Exchanges)-1)
	}
	p = Place{Start: len(content), End: len(content), message: message}
	p.lead = WithDraft(message) + Parse(message).Exchanges[0].unclosed + "\n"
	if draft == nil {
		p.lead = "\n\n" + p.lead
	} else {
		// The draft gets its heading back after the answer.
		p.Start, p.End = draft.Start, draft.Message.Start
	}
	return p
}

// within finds, under an answer's heading, the offset at which that answer continues.
func (p Place) within(content string, answer *Answer, target string) Place {
	p.Start, p.hasHeading = answer.End, true
	if answer.Text == "" {
		p.Start, p.written = answer.sectionStart+strings.IndexByte(content[answer.sectionStart:answer.sectionEnd], '\n')+1, ""
		if p.Start == answer.sectionEnd {
			p.Start = answer.sectionStart
		}
	} else if strings.HasPrefix(target, answer.Text) || strings.HasPrefix(p.written, answer.Text) {
		// An earlier save, or the editor's undo, may have left less than we wrote.
		p.written = answer.Text
	}
	p.End = p.Start
	return p
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	if n == len(a) {
		return n
	}
	for n > 0 && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

// Unplaced is the place of an answer whose message Edit must first find in the text, or else add.
func Unplaced(message string) Place { return Place{Start: -1, End: -1, message: message} }

// WithDraft is a new chat whose first message is not yet answered.
func WithDraft(message string) string { return userHeading + "\n\n" + message + "\n" }

// AddToDraft returns the edit that adds text at the end of the user's next message, and a blank line after it.
func AddToDraft(content, addition string) text.Edit {
	return appendToDraft(content, Inert(addition)+"\n\n")
}

func appendToDraft(content, lines string) text.Edit {
	end := len(strings.TrimRight(content, " \t\r\n"))
	lead := ""
	if draft := Parse(content).Draft(); draft == nil {
		lead = "\n\n" + userHeading + "\n\n"
	} else if end > 0 {
		lead = "\n" + draft.unclosed + "\n"
	}
	return text.Edit{Start: end, End: len(content), New: text.WithEOL(lead+lines+"\n", text.EOL(content))}
}
