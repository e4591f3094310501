package lsp

import (
	"sync"

	"agent-ls/internal/chatfile"
	"agent-ls/internal/workspace"
)

// chats holds the chat files that are open or being answered, by URI.
type chats struct {
	mu    sync.Mutex
	files map[string]*chatState
	// last is the one that the user last opened or sent from.
	last string
}

type chatState struct {
	open     bool
	revision *workspace.Revision
	file     chatfile.File
	// inherited is how many /auto-edit commands came with the file. Only one more than that is the user's.
	inherited int
	writer    *chatWriter
}

func (c *chats) update(docURI string, change func(*chatState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files == nil {
		c.files = map[string]*chatState{}
	}
	if c.files[docURI] == nil {
		c.files[docURI] = &chatState{}
	}
	state := c.files[docURI]
	if change(state); !state.open && state.writer == nil {
		delete(c.files, docURI)
	}
}

func (c *chats) state(docURI string) chatState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.files[docURI]; state != nil {
		return *state
	}
	return chatState{}
}

func (c *chats) problems() map[string]chatfile.Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	problems := map[string]chatfile.Problem{}
	for docURI, state := range c.files {
		if state.open && state.file.Problem != nil {
			problems[docURI] = *state.file.Problem
		}
	}
	return problems
}

func (s *server) chatOpened(docURI string) {
	revision := s.ws.Latest(docURI)
	file, inherited := chatfile.Parse(revision.Text.String()), 0
	if file.Grants() > 0 {
		inherited = min(file.Grants(), chatfile.GrantsOnDisk(s.ws.SavedText(docURI)))
	}
	s.chats.update(docURI, func(state *chatState) {
		state.open, state.revision, state.file, state.inherited = true, revision, file, inherited
		s.chats.last = docURI
		if state.writer == nil {
			state.writer = s.chats.takeWriter(docURI, file)
		}
		if state.writer != nil {
			state.writer.moveTo(docURI)
		}
	})
}

// takeWriter finds the answer that was going into a file which is now open under another URI:
// it was renamed, or the editor spells it differently. The caller holds mu.
func (c *chats) takeWriter(docURI string, file chatfile.File) *chatWriter {
	for other, state := range c.files {
		if !state.open && state.writer != nil && (file.HasAnswer(state.writer.marker()) || workspace.RealOf(other, true) == workspace.RealOf(docURI, true)) {
			delete(c.files, other)
			return state.writer
		}
	}
	return nil
}

func (c *chats) release(writer *chatWriter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for docURI, state := range c.files {
		if state.writer != writer {
			continue
		}
		if state.writer = nil; !state.open {
			delete(c.files, docURI)
		}
	}
}

func (s *server) chatChanged(docURI string) {
	revision, before := s.ws.Latest(docURI), s.chats.state(docURI)
	file := chatfile.Parse(revision.Text.String())
	inherited := min(before.inherited, file.Grants())
	// A reload brings the file's text as if it were typed, but then the disk has it first.
	if file.Grants() > before.file.Grants() {
		inherited = max(inherited, min(file.Grants(), chatfile.GrantsOnDisk(s.ws.SavedText(docURI)))-(before.file.Grants()-before.inherited))
	}
	s.chats.update(docURI, func(state *chatState) { state.revision, state.file, state.inherited = revision, file, inherited })
}

func (s *server) chatClosed(docURI string) {
	s.chats.update(docURI, func(state *chatState) { state.open = false })
}

func (s *server) conversationOf(docURI string) string {
	file := s.chats.state(docURI).file
	if last := file.LastAnswered(len(file.Exchanges)); last >= 0 {
		return file.Exchanges[last].Answer.Conversation
	}
	return ""
}
