// Package patch reads the format of apply_patch, on which OpenAI trains its models, and finds its chunks in a text.
// It follows Codex where the format is loose, since that is what those models expect. Start at Parse; chunks.go has the matching.
//
//	*** Begin Patch
//	*** Update File: PATH
//	@@ an earlier line
//	 context
//	-old
//	+new
//	*** End Patch
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// Kind is the marker that starts a section.
type Kind string

// The kinds of section.
const (
	Add    Kind = "*** Add File:"
	Delete Kind = "*** Delete File:"
	Update Kind = "*** Update File:"
)

const (
	beginMarker = "*** Begin Patch"
	endMarker   = "*** End Patch"
	moveMarker  = "*** Move to:"
	eofMarker   = "*** End of File"
)

// Section is what a patch does to one file.
type Section struct {
	Kind Kind
	Path string
	// Content is for Add. MoveTo and Chunks are for Update.
	Content string
	MoveTo  string
	Chunks  []Chunk
}

// Chunk is one place of an update.
type Chunk struct {
	// anchors are the lines after "@@", which come before the place.
	anchors []string
	// lines each start with ' ', '-' or '+'.
	lines []string
	atEnd bool
	// restarts says that the chunk is from a further section on the same file, so it may lie before the chunks above it.
	restarts bool
}

// Parse splits a patch into sections. Its errors tell the model what to send instead.
func Parse(patch string) ([]Section, error) {
	lines := strings.Split(strings.TrimSpace(text.WithEOL(patch, "\n")), "\n")
	// A model may wrap the patch in a here-document, as it would for a shell.
	if len(lines) > 2 && strings.Contains(lines[0], "<<") {
		lines = lines[1 : len(lines)-1]
	}
	switch {
	case strings.TrimSpace(lines[0]) != beginMarker:
		return nil, errors.New("it must start with the line " + beginMarker)
	case strings.TrimSpace(lines[len(lines)-1]) != endMarker:
		return nil, errors.New("it must end with the line " + endMarker)
	}
	var sections []Section
	for next, end := 1, len(lines)-1; next < end; {
		section, isHeader := parseHeader(strings.TrimSpace(lines[next]))
		next++
		if !isHeader && strings.TrimSpace(lines[next-1]) == "" {
			continue
		} else if !isHeader {
			return nil, fmt.Errorf("line %d must be %s, %s or %s and a path", next, Add, Update, Delete)
		}
		first := next
		for next < end && !section.endsAt(lines[next]) {
			next++
		}
		if err := section.parseBody(withoutBlankEnd(lines[first:next]), first+1); err != nil {
			return nil, err
		}
		sections = join(sections, section)
	}
	if len(sections) == 0 {
		return nil, errors.New("it names no file")
	}
	return sections, nil
}

func parseHeader(line string) (Section, bool) {
	for _, kind := range []Kind{Add, Delete, Update} {
		if path, found := strings.CutPrefix(line, string(kind)); found && strings.TrimSpace(path) != "" {
			return Section{Kind: kind, Path: strings.TrimSpace(path)}, true
		}
	}
	return Section{}, false
}

// endsAt reports whether a line starts the next section. In an update, a header after a space is a line of context.
func (s Section) endsAt(line string) bool {
	if s.Kind != Update {
		line = strings.TrimSpace(line)
	}
	_, isHeader := parseHeader(line)
	return isHeader
}

func withoutBlankEnd(lines []string) []string {
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// parseBody reads the lines below a header. number is that of the first of them in the patch.
func (s *Section) parseBody(body []string, number int) error {
	if s.Kind == Update {
		return s.parseUpdate(body, number)
	}
	var content strings.Builder
	for i, line := range body {
		added, hasPlus := strings.CutPrefix(line, "+")
		switch {
		case s.Kind == Delete:
			return fmt.Errorf("line %d must start the next file, as %s takes no lines", number+i, Delete)
		case !hasPlus && line != "":
			return fmt.Errorf("line %d must start with +, as each line of a new file does", number+i)
		}
		content.WriteString(added + "\n")
	}
	s.Content = content.String()
	return nil
}

func (s *Section) parseUpdate(body []string, number int) error {
	var chunk Chunk
	finishChunk := func() {
		if len(chunk.lines) > 0 {
			s.Chunks, chunk = append(s.Chunks, chunk), Chunk{}
		}
	}
	for i, line := range body {
		switch {
		case i == 0 && strings.HasPrefix(line, moveMarker):
			s.MoveTo = strings.TrimSpace(line[len(moveMarker):])
		case strings.HasPrefix(line, "@@"):
			finishChunk()
			if anchor := anchorOf(line); anchor != "" {
				chunk.anchors = append(chunk.anchors, anchor)
			}
		case strings.TrimRight(line, " \t") == eofMarker:
			chunk.atEnd = len(chunk.lines) > 0
			finishChunk()
		case line == "" && len(chunk.lines) == 0:
		case line == "":
			chunk.lines = append(chunk.lines, " ")
		case strings.ContainsAny(line[:1], " +-"):
			chunk.lines = append(chunk.lines, line)
		default:
			return fmt.Errorf("line %d must start with a space, - or +", number+i)
		}
	}
	finishChunk()
	if len(s.Chunks) == 0 && s.MoveTo == "" {
		return fmt.Errorf("line %d is an update with no lines to change", number-1)
	}
	return nil
}

// anchorOf returns the text after "@@". It drops the line numbers of a unified diff, which a model cannot get right.
func anchorOf(line string) string {
	anchor := strings.TrimPrefix(line[len("@@"):], " ")
	if strings.TrimSpace(anchor) == "" || strings.HasPrefix(anchor, "-") && strings.Contains(anchor, " @@") {
		return ""
	}
	return anchor
}

// join adds a section. Models update one file in several sections, and rewrite a file by deleting and adding it.
// Both become one section.
func join(sections []Section, next Section) []Section {
	i := slices.IndexFunc(sections, func(s Section) bool { return s.Path == next.Path })
	switch {
	case i >= 0 && sections[i].Kind == Delete && next.Kind == Add:
		sections[i] = next
	case i >= 0 && sections[i].Kind == Update && sections[i].MoveTo == "" && next.Kind == Update:
		if len(next.Chunks) > 0 {
			next.Chunks[0].restarts = true
		}
		sections[i].Chunks, sections[i].MoveTo = append(sections[i].Chunks, next.Chunks...), next.MoveTo
	default:
		return append(sections, next)
	}
	return sections
}
