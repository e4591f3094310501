package session

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Finding is a finding of the latest /review that is neither fixed nor dismissed.
type Finding struct {
	ID, URI           string
	Severity, Message string
	// Range is the finding's line, less the space around it, in the editor's units.
	Range text.Range

	// span is Range in the text for which that was last worked out.
	span workspace.Span
}

type findings struct {
	mu     sync.Mutex
	open   []Finding
	lastID int
}

// setFindings replaces the findings with those of a new review.
func (s *Session) setFindings(found []agentproto.Finding) {
	var placed []Finding
	for _, f := range found {
		line := text.Range{Start: text.Position{Line: f.Line}, End: text.Position{Line: f.Line + 1}}
		if span, err := s.ws.SpanOf(s.ws.Select(f.URI, &line)); err == nil {
			span.End = len(withLF(span.Text[:span.End]))
			span.Text = withLF(span.Text)
			finding := Finding{URI: f.URI, Severity: f.Severity, Message: f.Message}
			finding.moveTo(withoutSpace(span), s.ws.Unit())
			placed = append(placed, finding)
		}
	}
	s.findings.mu.Lock()
	for i := range placed {
		s.findings.lastID++
		placed[i].ID = strconv.Itoa(s.findings.lastID)
	}
	s.findings.open = placed
	s.findings.mu.Unlock()
	s.frontend.StateChanged()
}

// withLF evens out what may differ between a file and its buffer, and would make every line look changed.
func withLF(content string) string { return text.WithEOL(strings.TrimPrefix(content, "\uFEFF"), "\n") }

// withoutSpace narrows a line to its text. For a blank line, or one past the end, it takes the last line before that has any.
func withoutSpace(span workspace.Span) workspace.Span {
	span.End = len(strings.TrimRight(span.Text[:span.End], " \t\r\n"))
	line := span.Text[strings.LastIndexByte(span.Text[:span.End], '\n')+1 : span.End]
	span.Start = span.End - len(strings.TrimLeft(line, " \t"))
	return span
}

func (f *Finding) moveTo(span workspace.Span, unit text.Unit) {
	rope := text.NewRope(span.Text, false)
	f.span, f.Range = span, text.Range{Start: rope.Position(span.Start, unit), End: rope.Position(span.End, unit)}
}

// Findings returns the open findings. Those in open documents have followed the edits since the review, and one
// whose line was deleted is gone. It does no I/O.
func (s *Session) Findings() []Finding {
	s.findings.mu.Lock()
	defer s.findings.mu.Unlock()
	var kept []Finding
	texts := map[string]string{}
	for _, f := range s.findings.open {
		if s.opts.Buffers != nil {
			f.URI = s.ws.URI(f.span.Path.Real)
			if rope, isOpen := s.opts.Buffers.Text(f.URI); isOpen && !rope.Equal(f.span.Text) {
				if _, known := texts[f.URI]; !known {
					texts[f.URI] = withLF(rope.String())
				}
				if now := texts[f.URI]; now != f.span.Text {
					f.moveTo(f.span.In(now), s.ws.Unit())
				}
			}
		}
		if f.span.Start < f.span.End {
			kept = append(kept, f)
		}
	}
	s.findings.open = kept
	return slices.Clone(kept)
}

// HasFindings reports whether any finding is open.
func (s *Session) HasFindings() bool {
	s.findings.mu.Lock()
	defer s.findings.mu.Unlock()
	return len(s.findings.open) > 0
}

// DismissFinding removes a finding, or all of them where id is "".
func (s *Session) DismissFinding(id string) {
	s.findings.mu.Lock()
	s.findings.open = slices.DeleteFunc(s.findings.open, func(f Finding) bool { return id == "" || f.ID == id })
	s.findings.mu.Unlock()
	s.frontend.StateChanged()
}
