package agent

import (
	"context"
	"fmt"
	"strings"

	"agent-ls/internal/mcp"
	"agent-ls/internal/workspace"
)

// MCP returns the workspace's MCP servers, which stay up until release is called.
func (a *Agent) MCP() (pool *mcp.Pool, release func()) {
	current, release := a.hold()
	return current.mcp.Pool, release
}

func resourceAttachment(server, uri string) Attachment {
	return Attachment{Server: server, Document: workspace.Selection{URI: uri}}
}

// findResource returns the resource of an MCP server that a mention names. One that the server does not list, such as
// a template filled in, is taken on trust: if it does not exist, the user hears so from the server.
func (t *turn) findResource(ctx context.Context, mention string) (Attachment, bool) {
	trimmed := strings.TrimRight(mention, closingPunctuation)
	for _, candidate := range []string{mention, trimmed} {
		if resource, found := t.setup.mcp.FindResource(ctx, candidate); found {
			return resourceAttachment(resource.Server, resource.URI), true
		}
	}
	server := t.setup.mcp.ServerIn(trimmed)
	uri := strings.TrimPrefix(trimmed, server+":")
	if strings.HasPrefix(uri, "//") {
		uri = trimmed // The server's name is also the scheme of its URIs.
	}
	return resourceAttachment(server, uri), server != ""
}

// attachResource reads a resource at the user's wish, so nobody is asked. One that is a file of the workspace is bound
// by the rules for reading that file.
func (t *turn) attachResource(ctx context.Context, b *bundle, a Attachment, room int) error {
	attach := func() error {
		resource, err := t.setup.mcp.ReadResource(ctx, a.Server, a.Document.URI)
		if err != nil {
			return err
		}
		if len(b.images)+len(resource.Images) > maxImages {
			return fmt.Errorf("the limit is %d images", maxImages)
		}
		b.images = append(b.images, resource.Images...)
		b.add("resource", fmt.Sprintf("server=%q uri=%q", a.Server, a.Document.URI), resource.Text, room)
		return nil
	}
	if p, err := t.agent.ws.ResolveDocument(a.Document.URI); err == nil && !t.agent.MayQuote(p) {
		return t.attachAsRead(ctx, p.Name, attach)
	}
	return attach()
}
