// Package chatfile is the front end for editors with no plugin, where a chat is a Markdown file that the user types in.
// docs/editors.md describes the format.
//
// A file is a series of exchanges. Each is the user's message under "## You", then the answer
// under an "## Agent" heading, whose comment ties it to a stored turn. The last has no answer yet: it is the draft.
//
// parse.go reads the format, transcript.go draws an answer, and place.go works out the edit that puts it in the file.
// Chats (chats.go) follows the open files. Start with its Send (send.go), which streams an answer through a writer.
package chatfile

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"agent-ls/internal/text/markdown"
)

const (
	formatVersion = 1
	userHeading   = "## You"
	agentHeading  = "## Agent"
	markerOpening = "<!-- agent-ls:"
	conflictMark  = "<<<<<<< "

	// Empty is a new chat.
	Empty = userHeading + "\n\n\n"
)

// File is a parsed chat. Offsets are in bytes of the text that was parsed.
type File struct {
	Exchanges []Exchange
	// Problem is the first place where the structure is ambiguous. Nothing may be sent while there is one.
	Problem *Problem
}

// Problem says what is unclear at a line, counted from 0, and how to fix it.
type Problem struct {
	Line    int
	Message string
}

// Exchange is a message and, unless it is the draft, its answer.
type Exchange struct {
	// Start is the offset of the "## You" heading, and Line is its line.
	Start, Line int
	Message     Body
	Answer      *Answer
	// unclosed is the fence that would end a code block that the message leaves open.
	unclosed string
}

// Body is a section's text, less the blank space around it.
type Body struct {
	Start, End int
	// Text has LF line ends.
	Text string
}

// Answer is the agent's section.
type Answer struct {
	Marker
	Body
	// Line is the line of the "## Agent" heading.
	Line int
	// The section runs from the end of its heading to the start of the next heading.
	sectionStart, sectionEnd int
	// isPlan says that the heading names plan mode. That only decides what the menu offers.
	isPlan bool
}

// Marker ties an answer to its turn, and holds the Sum of the message that it answered.
type Marker struct {
	Conversation, Turn, Sum string
}

// Sum identifies a message, however a formatter spaces and wraps it.
func Sum(message string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(message), " ")))
	return hex.EncodeToString(sum[:3])
}

// Draft returns the place where the user writes, or nil where the file ends in an answer.
func (f File) Draft() *Exchange {
	if last := &f.Exchanges[len(f.Exchanges)-1]; last.Answer == nil {
		return last
	}
	return nil
}

// hasAnswer reports whether the file holds the heading with this marker.
func (f File) hasAnswer(marker Marker) bool { return marker.Turn != "" && f.answerOf(marker) != nil }

// hasMessageOn reports whether a line lies in the message of an answered exchange.
func (e Exchange) hasMessageOn(line int) bool {
	return e.Answer != nil && line >= e.Line && line < e.Answer.Line
}

// LastAnswer returns the file's last answer, or nil.
func (f File) LastAnswer() *Answer {
	for _, exchange := range slices.Backward(f.Exchanges) {
		if exchange.Answer != nil {
			return exchange.Answer
		}
	}
	return nil
}

type parser struct {
	text string
	file File
	// bodyStart and fence are about the section that is being read.
	bodyStart int
	fence     markdown.Fence
	// fenceLine is where the current code block opened. swallowed says that the block holds a "## You" heading.
	fenceLine int
	swallowed bool
}

// Parse always gives at least one exchange.
func Parse(text string) File {
	offset := len(text) - len(strings.TrimPrefix(text, "\uFEFF"))
	p := parser{text: text, bodyStart: offset, file: File{Exchanges: []Exchange{{Start: offset}}}}
	number := 0
	for line := range strings.Lines(text[offset:]) {
		p.readLine(strings.TrimRight(line, " \t\r\n"), number, offset, offset+len(line))
		offset, number = offset+len(line), number+1
	}
	if p.swallowed {
		p.problem(p.fenceLine, "This code block is never closed, so it swallows the headings below it. Close it.")
	}
	p.endSection(len(text))
	if p.current().Answer != nil {
		p.problem(max(number-1, 0),
			`The file ends in an answer, so your next message cannot be told from it. Add a line "## You" above your message.`)
	}
	return p.file
}

func (p *parser) current() *Exchange { return &p.file.Exchanges[len(p.file.Exchanges)-1] }

func (p *parser) problem(line int, message string) {
	if p.file.Problem == nil {
		p.file.Problem = &Problem{line, message}
	}
}

func (p *parser) readLine(line string, number, start, end int) {
	isAgent := strings.HasPrefix(line, agentHeading) && strings.Contains(line, markerOpening)
	// Only the user's code blocks count. In an answer, lines like ours are escaped, so a model
	// that leaves a block open cannot hide what follows.
	if p.current().Answer == nil {
		wasOpen := p.fence.Closing() != ""
		if p.fence.Next(line) {
			if !wasOpen {
				p.fenceLine = number
			}
			stillOpen := p.fence.Closing() != ""
			p.swallowed = stillOpen && (p.swallowed || line == userHeading)
			if !isAgent {
				return
			}
			p.problem(p.fenceLine, "This code block runs into an answer's heading. Close it, or indent that heading if it is only quoted.")
		}
	}
	switch {
	case line == userHeading:
		p.startMessage(number, start, end)
	case isAgent:
		p.startAnswer(line, number, start, end)
	case strings.HasPrefix(line, conflictMark):
		p.problem(number, "The file has a merge conflict. Resolve it.")
	case strings.Contains(line, "\r"+userHeading), strings.HasPrefix(line, userHeading+"\r"):
		p.problem(number, "Lines here end in a lone CR, which hides their headings. Convert them to LF or CRLF.")
	}
}

func (p *parser) startMessage(number, start, end int) {
	p.endSection(start)
	if previous := p.current(); previous.Answer == nil {
		if !isOnlyTitle(previous.Message.Text) {
			p.problem(number,
				`Two messages follow each other with no answer between, so it is unclear which to send. Remove this "## You" to join them.`)
		}
		p.file.Exchanges = p.file.Exchanges[:len(p.file.Exchanges)-1]
	}
	p.file.Exchanges = append(p.file.Exchanges, Exchange{Start: start, Line: number})
	p.bodyStart = end
}

func isOnlyTitle(text string) bool {
	return text == "" || strings.HasPrefix(text, "# ") && !strings.Contains(text, "\n")
}

func (p *parser) startAnswer(line string, number, start, end int) {
	p.endSection(start)
	if p.current().Answer != nil {
		p.problem(number, `This answer has no message above it. Put back its "## You" section, or remove the answer.`)
		p.file.Exchanges = append(p.file.Exchanges, Exchange{Start: start, Line: number, Message: Body{Start: start, End: start}})
	}
	_, comment, _ := strings.Cut(line, markerOpening)
	fields := strings.Fields(comment)
	answer := &Answer{Line: number, sectionStart: end, isPlan: strings.Contains(line, ", plan) "+markerOpening)}
	version := 0
	if len(fields) > 0 {
		version, _ = strconv.Atoi(fields[0])
	}
	switch {
	case version > formatVersion:
		p.problem(number, "This answer was written by a newer agent-ls. Upgrade to go on with it.")
	// More fields may follow, so that one can be added without a new version.
	case version < 1 || slices.Index(fields, "-->") < 4:
		p.problem(number, "This heading's comment is damaged, so its turn cannot be found. Undo the change, or remove the answer.")
	default:
		answer.Marker = Marker{fields[1], fields[2], fields[3]}
	}
	p.current().Answer, p.bodyStart = answer, end
}

func (p *parser) endSection(end int) {
	raw := p.text[p.bodyStart:end]
	trimmed := strings.TrimRight(raw, " \t\r\n")
	// The first line keeps its indentation.
	leadingSpace := strings.TrimSuffix(trimmed, strings.TrimLeft(trimmed, " \t\r\n"))
	blank := strings.LastIndexByte(leadingSpace, '\n') + 1
	body := Body{p.bodyStart + blank, p.bodyStart + len(trimmed), strings.ReplaceAll(trimmed[blank:], "\r\n", "\n")}
	if e := p.current(); e.Answer != nil {
		e.Answer.Body, e.Answer.sectionEnd = body, end
	} else {
		e.Message, e.unclosed = body, p.fence.Closing()
	}
	p.fence, p.swallowed = markdown.Fence{}, false
}
