package chatfile

import (
	"context"
	"maps"
	"sync"

	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

// Editor is what chat files need of the editor, beside its documents.
type Editor interface {
	// Show brings a document into view, with the cursor at a place if one is given. It reports whether that worked.
	Show(ctx context.Context, uri string, cursor *text.Position) bool
	// NoteTyping says that the user has just typed in a chat file into which an answer is streaming.
	NoteTyping(uri string)
	// StateChanged says that an answer has begun or ended.
	StateChanged()
	// AnswerMoved says that the line on which an answer ends, and so its question, may have moved.
	AnswerMoved()
}

// Chats follows the chat files that are open or being answered. It is safe for concurrent use.
type Chats struct {
	session *session.Session
	ws      *workspace.Workspace
	docs    *mirror.Mirror
	editor  Editor

	mu    sync.Mutex
	byURI map[string]Chat
	// lastURI is the chat that the user last opened or sent from.
	lastURI string
}

// Chat is the state of one chat file at one moment.
type Chat struct {
	Open     bool
	Revision *mirror.Revision
	File     File
	// inherited counts the grants that came with the file; see grants.go.
	inherited grants
	// writer is set while an answer streams into the file.
	writer *writer
}

// New returns a Chats with no file open. docs must be the buffers of the session's workspace.
func New(s *session.Session, docs *mirror.Mirror, editor Editor) *Chats {
	return &Chats{session: s, ws: s.Workspace(), docs: docs, editor: editor, byURI: map[string]Chat{}}
}

// Get returns the state of a chat file. For any other document it returns the zero Chat.
func (c *Chats) Get(uri string) Chat {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byURI[uri]
}

// Job returns the job that is answering the chat, or nil.
func (chat Chat) Job() *session.Job {
	if chat.writer == nil {
		return nil
	}
	return chat.writer.job
}

// ConversationID names the conversation of the chat's last answer, or is "".
func (chat Chat) ConversationID() string {
	if answer := chat.File.LastAnswer(); answer != nil {
		return answer.Conversation
	}
	return ""
}

// Problems returns, by URI, what keeps an open chat file from being sent.
func (c *Chats) Problems() map[string]Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	problems := map[string]Problem{}
	for uri, chat := range c.byURI {
		if chat.Open && chat.File.Problem != nil {
			problems[uri] = *chat.File.Problem
		}
	}
	return problems
}

// DidOpen must be called once the mirror has a chat file that the editor opened.
func (c *Chats) DidOpen(uri string) {
	revision := c.docs.Latest(uri)
	file := Parse(revision.Text.String())
	inherited := Chat{}.inheritedAfter(uri, file)
	c.update(uri, func(chat *Chat) {
		chat.Open, chat.Revision, chat.File, chat.inherited = true, revision, file, inherited
		c.lastURI = uri
	})
	c.followRenames()
}

// DidChange must be called once the mirror has a change of an open chat file.
func (c *Chats) DidChange(uri string) {
	revision, before := c.docs.Latest(uri), c.Get(uri)
	file := Parse(revision.Text.String())
	inherited := before.inheritedAfter(uri, file)
	c.update(uri, func(chat *Chat) { chat.Revision, chat.File, chat.inherited = revision, file, inherited })
}

// DidClose may be called for any document.
func (c *Chats) DidClose(uri string) {
	c.update(uri, func(chat *Chat) { chat.Open = false })
	c.followRenames()
}

// update changes a chat under the lock.
func (c *Chats) update(uri string, change func(*Chat)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	chat := c.byURI[uri]
	change(&chat)
	c.store(uri, chat)
}

// store keeps a chat while it is open or being answered. The caller holds c.mu.
func (c *Chats) store(uri string, chat Chat) {
	if chat.Open || chat.writer != nil {
		c.byURI[uri] = chat
	} else {
		delete(c.byURI, uri)
	}
}

// release says that a writer has finished, under whichever URI its chat now has.
func (c *Chats) release(w *writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for uri, chat := range maps.Clone(c.byURI) {
		if chat.writer == w {
			chat.writer = nil
			c.store(uri, chat)
		}
	}
}
