package chatfile

import (
	"context"
	"errors"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// openTimeout is how long the editor gets to open a chat file that it was asked to show.
const openTimeout = 2 * time.Second

// OpenNew makes an empty chat file and shows it.
func (c *Chats) OpenNew() error {
	uri, err := c.create("", Empty)
	if err == nil {
		c.show(uri)
	}
	return err
}

// OpenLast shows the chat file that the user last used, or a new one.
func (c *Chats) OpenLast() error {
	uri, err := c.last()
	if err == nil {
		c.show(uri)
	}
	return err
}

// AddSelection puts a selection into the draft of the last chat, and shows that chat.
func (c *Chats) AddSelection(selection workspace.Selection) error {
	reference, err := c.reference(selection)
	if err != nil {
		return err
	}
	uri, err := c.last()
	if err != nil {
		return err
	}
	if err := c.edit(uri, func(content string) text.Edit { return AddToDraft(content, reference) }); err != nil {
		return err
	}
	c.show(uri)
	return nil
}

func (c *Chats) create(title, content string) (uri string, err error) {
	p, err := c.createOwnFile(chatsDir, title, workspace.ChatSuffix, content)
	if err != nil {
		return "", err
	}
	uri = c.ws.URI(p.Real)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastURI = uri
	return uri, nil
}

// createAnswered makes a chat file that holds a message and its finished answer.
func (c *Chats) createAnswered(title, message string, transcript *Transcript) (uri string, err error) {
	content := WithDraft(message)
	edit, _, _ := Unplaced(message).Edit(content, transcript)
	return c.create(title, text.Apply(content, []text.Edit{edit}))
}

// askInNew makes a chat file with the request's message, shows it, and streams the answer into it.
func (c *Chats) askInNew(title string, req session.Request) error {
	uri, err := c.create(title, WithDraft(req.Message))
	if err != nil {
		return err
	}
	w, err := c.newWriter(uri, nil, Unplaced(req.Message), req.Message)
	if err != nil {
		return err
	}
	c.show(uri)
	return w.run(func() error { return w.chat(req) })
}

// last returns the chat that the user last used, else the newest in our folder, else a new one.
func (c *Chats) last() (uri string, err error) {
	c.mu.Lock()
	uri = c.lastURI
	c.mu.Unlock()
	if _, node, _ := c.load(uri); node.Kind == workspace.File {
		return uri, nil
	}
	if files := c.ownFiles(chatsDir, workspace.ChatSuffix); len(files) > 0 {
		return c.ws.URI(files[0].Real), nil
	}
	return c.create("", Empty)
}

// show puts the cursor on the chat's last line, and gives the editor a moment to open the file.
func (c *Chats) show(uri string) {
	p, node, _ := c.load(uri)
	content, _, _ := node.Text()
	lastLine := strings.Count(strings.TrimSuffix(content, "\n"), "\n")
	if c.showFile(uri, &text.Position{Line: lastLine}) {
		ctx, cancel := context.WithTimeout(c.session.Context(), openTimeout)
		defer cancel()
		c.ws.Await(ctx, func() bool { return c.docs.Latest(c.ws.URI(p.Real)) != nil })
	}
}

func (c *Chats) load(uri string) (workspace.Path, workspace.Node, error) {
	p, err := c.ws.ResolveDocument(uri)
	if err != nil {
		return p, workspace.Node{}, err
	}
	node, err := c.ws.Load(p)
	return p, node, err
}

// edit makes one edit of a chat file, open or not. If the file changes meanwhile, the edit is planned again.
func (c *Chats) edit(uri string, plan func(content string) text.Edit) (err error) {
	const attempts = 5
	for range attempts {
		err = c.tryEdit(uri, plan)
		if workspace.CodeOf(err) != agentproto.CodeConflict {
			break
		}
	}
	return err
}

func (c *Chats) tryEdit(uri string, plan func(content string) text.Edit) error {
	p, node, errLoad := c.load(uri)
	content, format, errText := node.Text()
	if err := errors.Join(errLoad, errText); err != nil {
		return err
	}
	template, edits := node, []text.Edit{plan(content)}
	if node.Kind == workspace.Absent {
		template = workspace.NewFile("")
	}
	after, err := template.WithText(text.Apply(content, edits), format)
	if err != nil {
		return err
	}
	// A write to the disk goes ahead even while the session is ending, to keep an answer whose file was closed.
	ctx := c.session.Context()
	if !node.InBuffer {
		ctx = context.WithoutCancel(ctx)
	}
	_, err = c.ws.Apply(ctx, []workspace.Change{{Path: p, Before: node, After: after, Edits: edits}}, workspace.ApplyOptions{})
	return err
}
