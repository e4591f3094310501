package lsp

import (
	"context"
	"errors"
	"strings"
	"sync"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/text"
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
		inherited = chatfile.Parse(s.ws.SavedText(docURI)).Grants()
	}
	s.chats.update(docURI, func(state *chatState) {
		state.open, state.revision, state.file, state.inherited = true, revision, file, inherited
		s.chats.last = docURI
	})
}

func (s *server) chatChanged(docURI string) {
	revision, before := s.ws.Latest(docURI), s.chats.state(docURI)
	file := chatfile.Parse(revision.Text.String())
	inherited := min(before.inherited, file.Grants())
	// A reload brings the file's text as if it were typed, but then the disk has it first.
	if file.Grants() > before.file.Grants() {
		inherited = max(inherited, min(file.Grants(), chatfile.Parse(s.ws.SavedText(docURI)).Grants())-(before.file.Grants()-before.inherited))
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

func (s *server) createChat(title, content string) (string, error) {
	p, err := s.createOwnFile(chatsDir, title, workspace.ChatSuffix, content)
	if err != nil {
		return "", err
	}
	docURI := s.ws.URI(p.Real)
	s.chats.update(docURI, func(*chatState) { s.chats.last = docURI })
	return docURI, nil
}

func (s *server) newChat() error {
	docURI, err := s.createChat("", chatfile.Empty)
	if err == nil {
		s.showChat(docURI)
	}
	return err
}

// showChat puts the cursor on the chat's last line, and gives the editor a moment to open it.
func (s *server) showChat(docURI string) {
	_, node, _ := s.loadChat(docURI)
	content, _, _ := node.Text()
	if s.showFile(docURI, &text.Position{Line: strings.Count(strings.TrimSuffix(content, "\n"), "\n")}) {
		opening, cancel := context.WithTimeout(s.life, openTimeout)
		defer cancel()
		s.ws.Await(opening, func() bool { return s.ws.Latest(docURI) != nil })
	}
}

func (s *server) loadChat(docURI string) (workspace.Path, workspace.Node, error) {
	p, err := s.ws.ResolveDocument(docURI)
	if err != nil {
		return p, workspace.Node{}, err
	}
	node, err := s.ws.Load(p)
	return p, node, err
}

func (s *server) lastChat() (string, error) {
	s.chats.mu.Lock()
	last := s.chats.last
	s.chats.mu.Unlock()
	if _, node, _ := s.loadChat(last); node.Kind == workspace.File {
		return last, nil
	}
	if files := s.ownFiles(chatsDir, workspace.ChatSuffix); len(files) > 0 {
		return s.ws.URI(files[0].Real), nil
	}
	return s.createChat("", chatfile.Empty)
}

func (s *server) openLastChat() error {
	docURI, err := s.lastChat()
	if err == nil {
		s.showChat(docURI)
	}
	return err
}

func (s *server) addToChat(selection workspace.Selection) error {
	reference, err := s.reference(selection)
	if err != nil {
		return err
	}
	docURI, err := s.lastChat()
	if err != nil {
		return err
	}
	if err := s.changeChat(docURI, func(content string) text.Edit { return chatfile.AddToDraft(content, reference) }); err != nil {
		return err
	}
	s.showChat(docURI)
	return nil
}

// changeChat makes one edit of a chat file, open or not, and plans it again where the file changed meanwhile.
func (s *server) changeChat(docURI string, plan func(content string) text.Edit) (err error) {
	const attempts = 5
	for range attempts {
		p, node, errLoad := s.loadChat(docURI)
		content, format, errText := node.Text()
		if err := errors.Join(errLoad, errText); err != nil {
			return err
		}
		change := workspace.Change{Path: p, Before: node, After: node, Edits: []text.Edit{plan(content)}}
		if node.Kind == workspace.Absent {
			change.After = workspace.NewFile("")
		}
		if change.After, err = change.After.WithText(text.Apply(content, change.Edits), format); err != nil {
			return err
		}
		// It also has to work while the server is ending, to keep an answer whose file was closed.
		ctx := s.life
		if !node.InBuffer {
			ctx = context.WithoutCancel(ctx)
		}
		if _, err = s.ws.Apply(ctx, []workspace.Change{change}, workspace.ApplyOptions{}); workspace.CodeOf(err) != agentproto.CodeConflict {
			break
		}
	}
	return err
}

func (s *server) askInNewChat(title string, req agent.Request) error {
	content := chatfile.WithDraft(req.Message)
	docURI, err := s.createChat(title, content)
	if err != nil {
		return err
	}
	s.showChat(docURI)
	writer, err := s.newChatWriter(docURI, nil, chatfile.Unplaced(req.Message), req.Message)
	if err != nil {
		return err
	}
	return writer.run(func(ctx context.Context) error { return writer.chat(ctx, req) })
}

func (s *server) showInNewChat(title, message string, transcript *chatfile.Transcript) error {
	content := chatfile.WithDraft(message)
	edit, _, _ := chatfile.Unplaced(message).Edit(content, transcript)
	docURI, err := s.createChat(title, text.Apply(content, []text.Edit{edit}))
	if err == nil {
		s.showChat(docURI)
	}
	return err
}
