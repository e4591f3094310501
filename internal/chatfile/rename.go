package chatfile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// LSP does not reliably report a rename. An editor opens the new name and closes the old one, in either order,
// and a rename in a terminal is not reported at all. So an answer finds its file again by the file's content.

// maxChatsSearched bounds the search for a closed chat file that was renamed.
const maxChatsSearched = 1000

// followRenames moves each streaming answer whose file is now open under another URI.
func (c *Chats) followRenames() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for oldURI, old := range maps.Clone(c.byURI) {
		if old.writer == nil {
			continue
		}
		for newURI, candidate := range c.byURI {
			if candidate.writer == nil && c.hasMoved(old, oldURI, newURI, candidate.File) {
				candidate.writer, old.writer = old.writer, nil
				candidate.writer.moveTo(newURI)
				c.store(newURI, candidate)
				c.store(oldURI, old)
				break
			}
		}
	}
}

// hasMoved reports whether the open file at newURI is the chat that was being answered at oldURI.
func (c *Chats) hasMoved(old Chat, oldURI, newURI string, file File) bool {
	marker := old.writer.marker()
	if !old.Open && (file.hasAnswer(marker) || workspace.RealOf(oldURI, true) == workspace.RealOf(newURI, true)) {
		return true
	}
	return file.holdsExchange(marker) && isGone(oldURI)
}

// holdsExchange reports whether the file has an answer's heading, or was last saved with that answer's message as its draft.
func (f File) holdsExchange(marker Marker) bool {
	draft := f.Draft()
	return f.hasAnswer(marker) || draft != nil && Sum(draft.Message.Text) == marker.Sum
}

func isGone(uri string) bool {
	_, err := os.Lstat(workspace.RealOf(uri, false))
	return errors.Is(err, fs.ErrNotExist)
}

// findRenamed looks through the workspace for a chat file that was closed and then renamed.
// It returns uri itself where that still exists, or where no other file holds the exchange.
func (c *Chats) findRenamed(uri string, marker Marker) string {
	if !isGone(uri) {
		return uri
	}
	// The search leaves out ignored files, so the old folder, which may be our own ignored one, is listed apart.
	var candidates []workspace.Path
	if folder, err := c.ws.Resolve(filepath.Dir(workspace.RealOf(uri, false))); err == nil {
		candidates = c.filesIn(folder, workspace.ChatSuffix)
	}
	// This also has to work while the session is ending, to keep the answer.
	ctx := context.WithoutCancel(c.session.Context())
	for _, folder := range c.ws.Folders() {
		tree := search.Tree{Dir: folder.Real, Start: ".", Hidden: c.ws.PrivateIn(folder)}
		found, _, _ := search.Find(ctx, []search.Tree{tree}, "*"+workspace.ChatSuffix, false, maxChatsSearched)
		for _, file := range found {
			if p, err := c.ws.Resolve(filepath.Join(folder.Real, file.Path)); err == nil {
				candidates = append(candidates, p)
			}
		}
	}
	for _, p := range candidates {
		node, _ := c.ws.Load(p)
		if content, _, err := node.Text(); err == nil && Parse(content).holdsExchange(marker) {
			return c.ws.URI(p.Real)
		}
	}
	return uri
}
