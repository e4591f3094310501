package acp

import (
	"context"
	"errors"

	"agent-ls/internal/workspace/fetched"
)

// editor is the client's file methods, which can be called only in the name of a conversation.
func (c *conversation) editor(warn func(string)) fetched.Editor {
	editor, offered := fetched.Editor{Warn: warn}, c.server.client.ClientCapabilities.FS
	if offered.ReadTextFile {
		editor.Read = c.readFile
	}
	if offered.WriteTextFile {
		editor.Write = c.writeFile
	}
	// Zed reads from its buffers, and merges a write into them. Seen in 0.226.
	editor.ShowsBuffers = c.server.client.ClientInfo.Name == "zed" && offered.ReadTextFile && offered.WriteTextFile
	return editor
}

func (c *conversation) readFile(ctx context.Context, path string) (string, error) {
	var reply struct{ Content *string }
	err := c.server.conn.Call(ctx, "fs/read_text_file", object{"sessionId": c.ID, "path": path}, &reply)
	if err != nil || reply.Content == nil {
		return "", errors.Join(err, errors.New("the editor showed no text"))
	}
	return *reply.Content, nil
}

func (c *conversation) writeFile(ctx context.Context, path, content string) error {
	return c.server.conn.Call(ctx, "fs/write_text_file", object{"sessionId": c.ID, "path": path, "content": content}, nil)
}
