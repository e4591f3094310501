package terminal

import (
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// paintChange draws a change as its diff, under a line that says what happens to which path.
func (s *session) paintChange(to *output, change agentproto.Change) string {
	name := s.nameOf(change.URI)
	if change.OldURI != "" {
		name = s.nameOf(change.OldURI) + " → " + name
	}
	if change.Directory {
		name += "/"
	}
	var painted strings.Builder
	painted.WriteString("  " + to.paint(bold, change.Kind+" "+name) + "\n")
	inHunks := false
	for line := range strings.Lines(text.Printable(change.Diff)) {
		look := normal
		switch {
		case strings.HasPrefix(line, "@@"):
			look, inHunks = cyan, true
		case !inHunks && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case line[0] == '+':
			look = green
		case line[0] == '-':
			look = red
		}
		painted.WriteString("  " + to.paint(look, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return painted.String()
}

type shownDiff struct{ uri, diff string }

// showChanges prints the diffs of a finished call, except those that its permission prompt has shown.
func (s *session) showChanges(changes []agentproto.Change) {
	for _, change := range changes {
		if _, shown := s.shownDiffs.LoadAndDelete(shownDiff{change.URI, change.Diff}); !shown {
			s.write(s.stderr, true, s.paintChange(s.stderr, change))
		}
	}
}
