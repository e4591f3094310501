package lsp

import (
	"context"
	"errors"
	"strings"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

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
	p, node, _ := s.loadChat(docURI)
	content, _, _ := node.Text()
	if s.showFile(docURI, &text.Position{Line: strings.Count(strings.TrimSuffix(content, "\n"), "\n")}) {
		opening, cancel := context.WithTimeout(s.life, openTimeout)
		defer cancel()
		s.ws.Await(opening, func() bool { return s.ws.Latest(s.ws.URI(p.Real)) != nil })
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
	writer, err := s.newChatWriter(docURI, nil, chatfile.Unplaced(req.Message), req.Message)
	if err != nil {
		return err
	}
	s.showChat(docURI)
	return writer.run(func(ctx context.Context) error { return writer.chat(ctx, req) })
}

func (s *server) createAnsweredChat(title, message string, transcript *chatfile.Transcript) (string, error) {
	content := chatfile.WithDraft(message)
	edit, _, _ := chatfile.Unplaced(message).Edit(content, transcript)
	return s.createChat(title, text.Apply(content, []text.Edit{edit}))
}
