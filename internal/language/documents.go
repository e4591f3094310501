package language

import (
	"context"
	"maps"
	"slices"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

const (
	maxDocumentBytes = 4 << 20
	// maxOpenDocuments is how many stay open in a server after they were needed. Many servers check them all after each change.
	maxOpenDocuments = 50
)

// documents is what a server has been told about files.
type documents struct {
	// open and onDisk are by Path.Real. onDisk is nil before the first question.
	open   map[string]*document
	onDisk map[string]search.Info
	// clock ticks with each question and each message about a document, and gives the versions.
	clock int
	// lastChange is the time at which the server last learnt that some file had changed.
	lastChange int
}

type document struct {
	text              string
	version, lastUsed int
}

// LSP's FileChangeType.
const (
	fileCreated = iota + 1
	fileChanged
	fileDeleted
)

func identify(real string) map[string]any {
	return map[string]any{"textDocument": map[string]any{"uri": workspace.FileURI(real)}}
}

// sync tells the server of every change since the last question, on disk and in the editor, and opens the wanted files.
// Comparing now, in place of watching, also catches what commands, undo and other programs have changed.
func (s *server) sync(ctx context.Context, h *Host, wanted []string) error {
	changed, err := s.syncDisk(ctx, h)
	if err != nil {
		return err
	}
	needed := slices.Clone(wanted)
	for _, buffer := range s.ws.Unsaved() {
		if s.covers(buffer.Real) {
			needed = append(needed, buffer.Real)
		}
	}
	// tsserver ignores what it is told of the disk, and its own watcher is late. An open file it must take as given.
	if !s.checksClosedFiles {
		needed = append(needed, changed[:min(len(changed), maxOpenDocuments)]...)
	}
	s.clock++
	now := s.clock
	leastUsedFirst := slices.SortedFunc(maps.Keys(s.open), func(a, b string) int { return s.open[a].lastUsed - s.open[b].lastUsed })
	for _, real := range leastUsedFirst {
		content, found := h.load(real)
		s.update(real, content, found)
		if len(s.open) > maxOpenDocuments && !slices.Contains(needed, real) {
			s.close(real)
		}
	}
	for _, real := range needed {
		if s.open[real] == nil {
			s.openIfFound(h, real)
		}
		if doc := s.open[real]; doc != nil {
			doc.lastUsed = now
		}
	}
	return s.catchUp(ctx)
}

// syncDisk reports the files that have changed on disk, and returns those of them that can be opened.
func (s *server) syncDisk(ctx context.Context, h *Host) (changed []string, err error) {
	now, err := h.scan(ctx, func(name string) bool { return s.covers(name) || slices.Contains(s.projectFiles, name) })
	if err != nil {
		return nil, err
	}
	before := s.onDisk
	s.onDisk = now
	if before == nil {
		return nil, nil
	}
	var events []map[string]any
	report := func(real string, change int) {
		events = append(events, map[string]any{"uri": workspace.FileURI(real), "type": change})
		if change != fileDeleted && s.covers(real) {
			changed = append(changed, real)
		}
	}
	for real, info := range now {
		if old, existed := before[real]; !existed {
			report(real, fileCreated)
		} else if old != info {
			report(real, fileChanged)
		}
	}
	for real := range before {
		if _, remains := now[real]; !remains {
			report(real, fileDeleted)
		}
	}
	if len(events) > 0 {
		s.clock++
		s.lastChange = s.clock
		s.conn.Notify("workspace/didChangeWatchedFiles", map[string]any{"changes": events})
	}
	return changed, nil
}

// update brings an open document up to date.
func (s *server) update(real, content string, found bool) {
	doc := s.open[real]
	if found && doc.text == content {
		return
	}
	s.clock++
	s.lastChange = s.clock
	if !found {
		s.close(real)
		return
	}
	doc.text, doc.version = content, s.clock
	s.inbox.forget(real)
	s.conn.Notify("textDocument/didChange", map[string]any{
		"textDocument":   map[string]any{"uri": workspace.FileURI(real), "version": doc.version},
		"contentChanges": []map[string]string{{"text": content}},
	})
}

func (s *server) openIfFound(h *Host, real string) {
	content, found := h.load(real)
	if !found {
		return
	}
	s.clock++
	s.open[real] = &document{text: content, version: s.clock, lastUsed: s.clock}
	s.inbox.forget(real)
	s.conn.Notify("textDocument/didOpen", map[string]any{"textDocument": map[string]any{
		"uri": workspace.FileURI(real), "languageId": languageID(real), "version": s.clock, "text": content,
	}})
}

func (s *server) close(real string) {
	delete(s.open, real)
	s.conn.Notify("textDocument/didClose", identify(real))
}

// catchUp returns once the server has read all that it was sent. LSP has no request for that, but any request is
// answered in its turn, and one that starts with "$/" must be refused if it is unknown.
func (s *server) catchUp(ctx context.Context) error {
	var ignored any
	_ = s.conn.Call(ctx, "$/agent-ls/catchUp", map[string]any{}, &ignored)
	return ctx.Err()
}
