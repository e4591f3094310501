package chatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
)

const (
	maxCodeBlockBytes = 64 << 10
	// The end of a failed command's output is shown, up to so many lines.
	maxOutputLines = 12
)

// Transcript draws a turn's events as Markdown. Its text grows at the end, which keeps the edits to the
// file small. Only a retried reply and the closing status line are ever taken away.
type Transcript struct {
	// Heading is set by the start event. It ends in Marker, a comment that ties the answer to its stored turn:
	//	## Agent (MODEL) <!-- agent-ls:VERSION CONVERSATION TURN HASH -->
	Heading string
	Marker  Marker

	finished []byte // whole lines
	line     string // the line in progress
	// checkpoint is the length of finished to go back to when the provider's reply is retried.
	checkpoint int
	fence      markdown.Fence
	inProse    bool
	// open holds the calls that have no result yet. asked holds the ids of those whose diff a question has already shown.
	open     []agentproto.Event
	asked    map[string]bool
	question *agentproto.Question
	thinking bool
	ended    bool
}

// NewTranscript starts an answer. message is the user's text exactly as the file has it: its hash
// later tells whether the user has edited that text.
func NewTranscript(message string) *Transcript {
	return &Transcript{Marker: Marker{Sum: Sum(message)}, asked: map[string]bool{}}
}

// Add takes in the next event.
func (t *Transcript) Add(e agentproto.Event) {
	t.thinking = e.Type == agentproto.EventReasoning
	switch e.Type {
	case agentproto.EventStart:
		t.start(e)
	case agentproto.EventText:
		t.prose(e.Text)
	case agentproto.EventReset:
		t.finished, t.line, t.fence, t.inProse = t.finished[:t.checkpoint], "", markdown.Fence{}, false
	case agentproto.EventToolCall:
		t.endProse()
		t.open = append(t.open, e)
	case agentproto.EventToolResult:
		t.result(e)
	case agentproto.EventSteered:
		t.block("> **You added:** " + inline(e.Message) + "\n")
	case agentproto.EventNotice:
		t.block("> " + inline(e.Message) + "\n")
	case agentproto.EventDone:
		t.endProse()
		if ending := cmp.Or(e.Message, endings[e.StopReason]); ending != "" {
			t.block("> " + inline(ending) + "\n")
		}
		t.ended = true
	}
}

var endings = map[agentproto.StopReason]string{
	agentproto.StopCancelled: "Stopped.",
	agentproto.StopLength:    "The answer was cut off at the model's output limit. Send a message to go on.",
	agentproto.StopRefusal:   "The model refused to answer.",
}

func (t *Transcript) start(e agentproto.Event) {
	t.Marker.Conversation, t.Marker.Turn = e.ConversationID, e.TurnID
	// With no "<", a model's name cannot forge a marker.
	about := strings.ReplaceAll(inline(e.Model), "<", "")
	if e.Mode != agentproto.ModeAgent && e.Mode != "" {
		about += ", " + slash.ModeName(e.Mode)
	}
	t.Heading = fmt.Sprintf("%s (%s) %s%d %s %s %s -->", agentHeading, about, markerOpening, formatVersion, e.ConversationID, e.TurnID, t.Marker.Sum)
}

func (t *Transcript) prose(delta string) {
	if !t.inProse {
		delta = strings.TrimLeft(delta, " \r\n")
		if delta == "" {
			return
		}
		t.separate()
		t.inProse = true
	}
	for piece := range strings.Lines(text.Printable(strings.ReplaceAll(delta, "\r", ""))) {
		t.line += piece
		if strings.HasSuffix(piece, "\n") {
			t.write(t.line)
			t.line = ""
		}
	}
}

func (t *Transcript) write(lines string) {
	for line := range strings.Lines(lines) {
		t.finished = append(t.finished, escapeLine(line, t.fence.Next(line))...)
	}
}

// endProse finishes the model's text, and closes any code block that it left open.
func (t *Transcript) endProse() {
	if t.line != "" {
		t.write(t.line + "\n")
	}
	t.write(t.fence.Closing())
	t.line, t.inProse, t.checkpoint = "", false, len(t.finished)
}

// separate ends the text so far with a blank line.
func (t *Transcript) separate() {
	if len(t.finished) > 0 && !strings.HasSuffix(string(t.finished[max(0, len(t.finished)-2):]), "\n\n") {
		t.finished = append(t.finished, '\n')
	}
}

// block adds whole lines as a paragraph of their own. Consecutive tool calls stay in one list.
func (t *Transcript) block(lines string) {
	t.endProse()
	if !strings.HasPrefix(lines, "- ") || !t.endsInCall() {
		t.separate()
	}
	t.write(lines)
	t.checkpoint = len(t.finished)
}

func (t *Transcript) endsInCall() bool {
	lines := bytes.TrimSuffix(t.finished, []byte("\n"))
	last := lines[bytes.LastIndexByte(lines, '\n')+1:]
	return bytes.HasPrefix(last, []byte("- ✓ ")) || bytes.HasPrefix(last, []byte("- ✗ "))
}

func (t *Transcript) result(e agentproto.Event) {
	call := agentproto.Event{}
	for i, open := range t.open {
		if open.CallID == e.CallID {
			call, t.open = open, append(t.open[:i], t.open[i+1:]...)
			break
		}
	}
	exitCode, isCommand := e.Result.Data["exitCode"]
	failed := !e.Result.OK || isCommand && fmt.Sprint(exitCode) != "0"
	line := cmp.Or(e.Result.Summary, e.Result.Message)
	// A summary such as "Exit code 1" or "3 matches" means little without its call.
	if failed || isCommand || call.Kind == agentproto.KindSearch {
		line = call.Summary + ": " + line
	}
	mark := "- ✓ "
	if failed {
		mark = "- ✗ "
	}
	t.block(mark + inline(line) + "\n")
	// The first line of a command's result is its summary, and the output follows.
	if lines := strings.Split(e.Result.Content, "\n"); isCommand && failed && len(lines) > 1 {
		t.block(codeBlock("text", strings.Join(lines[max(0, len(lines)-maxOutputLines):], "\n")))
	}
	// A command's changes are known only now, so no question has shown them.
	if diff := Diff(e.Result.Changes); diff != "" && (!t.asked[e.CallID] || isCommand) {
		t.block(codeBlock("diff", diff))
	}
	delete(t.asked, e.CallID)
}

// Ask shows a question until Answered. Its diff stays, so the result need not repeat it.
func (t *Transcript) Ask(q agentproto.Question) {
	if diff := Diff(q.Changes); diff != "" {
		t.block(codeBlock("diff", diff))
		t.asked[q.CallID] = true
	}
	t.question = &q
}

// Answered takes the question away.
func (t *Transcript) Answered() { t.question = nil }

// Diff joins the diffs of changes.
func Diff(changes []agentproto.Change) string {
	var diff strings.Builder
	for _, c := range changes {
		diff.WriteString(c.Diff)
	}
	return diff.String()
}

// Text is the answer so far, with a last part that says what is going on. It ends in no newline.
func (t *Transcript) Text() string {
	shown := string(t.finished)
	if !mayNeedEscaping(t.line) {
		shown += strings.ReplaceAll(t.line, markerOpening, brokenMarker)
	}
	// Trailing space is held back until text follows it. If the user saved now, a formatter would
	// remove that space, and the next word would be joined to the last.
	shown = strings.TrimRight(shown, " \t\n")
	if status := t.status(); status != "" {
		return strings.TrimLeft(shown+"\n\n"+status, "\n")
	}
	return shown
}

// mayNeedEscaping reports whether an unfinished line could still become a heading or git's "<<<<<<< ", which
// the parser would take for the file's structure. Such a line is not shown until it is whole.
func mayNeedEscaping(line string) bool {
	start := strings.TrimLeft(line, " \t\uFEFF")
	return strings.HasPrefix(conflictMark, start) || strings.HasPrefix(start, conflictMark) || strings.HasPrefix(start, "#")
}

func (t *Transcript) status() string {
	switch {
	case t.question != nil:
		return describeQuestion(*t.question) + "Answer with the code action *Allow* or *Deny*."
	case t.ended || t.inProse:
		return ""
	case len(t.open) > 0:
		return "- … " + inline(t.open[0].Summary)
	case t.thinking:
		return "*Thinking…*"
	}
	return ""
}

// describeQuestion is a question as Markdown, less its diff.
func describeQuestion(q agentproto.Question) string {
	description := fmt.Sprintf("**Allow?** %s (%s risk)\n\n", inline(q.Summary), q.Risk)
	if q.Command != "" {
		description += Inert(markdown.Quote("sh", text.Printable(q.Command))) + "\n\n"
	}
	for line := range strings.Lines(q.Detail) {
		description += "> " + inline(line) + "\n"
	}
	if q.Detail != "" {
		description += "\n"
	}
	return description
}

func codeBlock(language, content string) string {
	if len(content) > maxCodeBlockBytes {
		content = text.Cut(content, maxCodeBlockBytes) + "\n[The rest is too long to show here.]"
	}
	return markdown.Quote(language, text.Printable(content))
}

// inline makes text safe within one line of Markdown: it can hide no address behind a link's text, load no
// image, and start no comment.
func inline(s string) string {
	return strings.NewReplacer("\n", " ", "](", `]\(`, "<!--", `\<!--`).Replace(strings.TrimSpace(text.Printable(s)))
}
