package language

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// maxAliasHops bounds the imports and exports that one rename follows.
const maxAliasHops = 50

// rename returns the edits of a rename, with their columns in the workspace's unit. at is in the server's unit.
func (s *server) rename(ctx context.Context, h *Host, real string, at text.Position, newName string) ([]FileEdit, error) {
	files, err := s.renameThroughAliases(ctx, h, real, at, newName)
	if err != nil {
		return nil, err
	}
	// A server may count a closed file's BOM, or misread its encoding. Given our text, it counts as we do.
	var misread []string
	for _, file := range files {
		if edited := workspace.RealOf(file.URI, true); s.open[edited] == nil && !s.isPlainUTF8(edited) {
			misread = append(misread, edited)
		}
	}
	if len(misread) > 0 {
		if err := s.sync(ctx, h, append(misread, real)); err != nil {
			return nil, err
		}
		files, err = s.renameThroughAliases(ctx, h, real, at, newName)
	}
	for _, file := range files {
		if len(file.Edits) == 0 {
			continue
		}
		edited := workspace.RealOf(file.URI, true)
		content, found := s.textOf(h, edited)
		if !found {
			return nil, fmt.Errorf("the rename would change %s, which is secret, too large or outside the workspace", workspace.BaseName(file.URI))
		}
		rope := text.NewRope(content, false)
		for i := range file.Edits {
			r := &file.Edits[i].Range
			r.Start, r.End = convert(rope, r.Start, s.unit, s.ws.Unit()), convert(rope, r.End, s.unit, s.ws.Unit())
		}
	}
	return files, err
}

func convert(rope text.Rope, at text.Position, from, to text.Unit) text.Position {
	return rope.Position(rope.Offset(at, from), to)
}

// textOf returns a file's text as the server knows it.
func (s *server) textOf(h *Host, real string) (content string, found bool) {
	if doc := s.open[real]; doc != nil {
		return doc.text, true
	}
	return h.load(real)
}

func (s *server) isPlainUTF8(real string) bool {
	p, err := s.ws.Resolve(real)
	if err != nil {
		return true // The rename will be refused.
	}
	node, _ := s.ws.LoadSaved(p)
	return utf8.Valid(node.Data) && !bytes.HasPrefix(node.Data, []byte("\uFEFF"))
}

// renameThroughAliases renames a symbol everywhere. TypeScript stops at an import or an export, where it writes
// "old as new" or "new as old". That suits a person who renames a local name, so here the rename goes on from that place.
func (s *server) renameThroughAliases(ctx context.Context, h *Host, real string, at text.Position, newName string) ([]FileEdit, error) {
	send := requester(s.request)
	if !s.covers(".ts") {
		return send.Rename(ctx, workspace.FileURI(real), at, newName)
	}
	type spot struct {
		real string
		at   text.Position
	}
	var merged []FileEdit
	queue, edited := []spot{{real, at}}, map[spot]bool{}
	for hop := 0; hop < len(queue); hop++ {
		from := queue[hop]
		if hop == maxAliasHops {
			return nil, fmt.Errorf("the name is passed on by more than %d imports and exports", maxAliasHops)
		}
		if s.open[from.real] == nil {
			s.openIfFound(h, from.real)
		}
		files, err := send.Rename(ctx, workspace.FileURI(from.real), from.at, newName)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			edits := file.Edits
			file.Edits = nil
			for _, edit := range edits {
				here := spot{workspace.RealOf(file.URI, true), edit.Range.Start}
				if edited[here] {
					continue
				}
				edited[here] = true
				if strings.HasPrefix(edit.NewText, newName+" as ") {
					edit.NewText, queue = newName, append(queue, here)
				} else if strings.HasSuffix(edit.NewText, " as "+newName) {
					if origin, at, isOurs := s.definitionOf(ctx, h, here.real, here.at, strings.TrimSuffix(edit.NewText, " as "+newName)); isOurs {
						edit.NewText, queue = newName, append(queue, spot{origin, at})
					}
				}
				file.Edits = append(file.Edits, edit)
			}
			merged = append(merged, file)
		}
	}
	return merged, nil
}

// definitionOf finds where an imported name is declared. It returns false unless that is in the project's own code, under the same name.
func (s *server) definitionOf(ctx context.Context, h *Host, real string, at text.Position, name string) (origin string, start text.Position, isOurs bool) {
	if s.open[real] == nil {
		s.openIfFound(h, real)
	}
	var places []place
	if err := s.request(ctx, "textDocument/definition", atPosition(workspace.FileURI(real), at), &places); err != nil || len(places) == 0 {
		return "", start, false
	}
	origin, start = workspace.RealOf(places[0].URI, true), places[0].Range.Start
	content, _ := s.textOf(h, origin)
	rope := text.NewRope(content, false)
	_, isOurs = s.onDisk[origin]
	return origin, start, isOurs && rope.Slice(rope.Offset(start, s.unit), rope.Offset(places[0].Range.End, s.unit)) == name
}
