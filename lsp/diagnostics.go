package lsp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agent-ls/internal/session"
	"agent-ls/internal/workspace"
)

const diagnosticSource = "agent-ls"

// diagnostics remembers, by URI, what was last published, so that only changes are sent.
type diagnostics struct {
	mu   sync.Mutex
	sent map[string]string
	// isDue says that an edit has already asked for the findings to be published again.
	isDue atomic.Bool
}

// publishDiagnostics shows the pending questions, the problems of chat files and the findings of a review.
func (s *server) publishDiagnostics() {
	s.diagnostics.mu.Lock()
	defer s.diagnostics.mu.Unlock()
	wanted := map[string][]protocol.Diagnostic{}
	add := func(docURI string, line int, severity protocol.DiagnosticSeverity, message string) {
		diagnostic := protocol.Diagnostic{
			Severity: severity, Source: protocol.NewOptional(diagnosticSource), Message: protocol.String(plain(message)),
		}
		if doc := s.docs.Latest(docURI); doc != nil {
			diagnostic.Range = s.client.lineRange(doc.Text, line)
		}
		wanted[docURI] = append(wanted[docURI], diagnostic)
	}
	for _, q := range s.session.Questions() {
		for docURI, line := range s.placesOf(q) {
			message := describe(q)
			if q.IsShownIn(docURI) {
				message = headline(q)
			}
			add(docURI, line, protocol.DiagnosticSeverityWarning, message)
		}
	}
	for docURI, problem := range s.chats.Problems() {
		add(docURI, problem.Line, protocol.DiagnosticSeverityError, problem.Message)
	}
	for _, finding := range s.session.Findings() {
		wanted[finding.URI] = append(wanted[finding.URI], asDiagnostic(finding))
	}
	// A document whose diagnostics are all gone is sent an empty list.
	for docURI := range s.diagnostics.sent {
		if _, still := wanted[docURI]; !still {
			wanted[docURI] = nil
		}
	}
	sent := map[string]string{}
	for docURI, list := range wanted {
		params := encode(&protocol.PublishDiagnosticsParams{URI: uri.URI(docURI), Diagnostics: append([]protocol.Diagnostic{}, list...)})
		if string(params) != s.diagnostics.sent[docURI] {
			s.conn.Notify(protocol.MethodTextDocumentPublishDiagnostics, params)
		}
		if len(list) > 0 {
			sent[docURI] = string(params)
		}
	}
	s.diagnostics.sent = sent
}

// placesOf says on which line of which documents a question shows: its chat file and the open
// documents that it would change, else every open document, else the files that it is about.
func (s *server) placesOf(q *session.Question) map[string]int {
	places, open := map[string]int{}, s.docs.OpenURIs()
	if q.Place != nil && slices.Contains(open, q.Place.URI()) {
		places[q.Place.URI()] = q.Place.Line()
	}
	for _, change := range q.Changes {
		if slices.Contains(open, change.URI) {
			places[change.URI] = firstChangedLine(change.Diff)
		}
	}
	switch {
	case len(places) > 0:
	case len(open) > 0:
		for _, docURI := range open {
			places[docURI] = 0
		}
	case len(q.Changes) > 0:
		places[q.Changes[0].URI] = 0
	case len(s.ws.Folders()) > 0:
		places[workspace.FileURI(s.ws.Folders()[0].Dir)] = 0
	}
	return places
}

// firstHunk matches the start line of a diff's first hunk, and the unchanged lines that open it.
var firstHunk = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^@@ -(\d+).*\n((?: .*\n)*)`) })

func firstChangedLine(diff string) int {
	match := firstHunk().FindStringSubmatch(diff)
	if match == nil {
		return 0
	}
	start, _ := strconv.Atoi(match[1])
	return max(start-1, 0) + strings.Count(match[2], "\n")
}
