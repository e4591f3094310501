package session

import (
	"context"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/mcp"
)

// MCPPrompts lists the prompts of the workspace's MCP servers. It starts them, and waits a few seconds at most.
func (s *Session) MCPPrompts(ctx context.Context) []mcp.Prompt {
	s.refreshSettings()
	pool, release := s.agent.MCP()
	defer release()
	return pool.Prompts(ctx)
}

// ExpandMCPPrompt returns the request for a message "/NAME WORDS", with its Message and Attachments set. The error is
// mcp.ErrNoPrompt where no server has that prompt, and otherwise one to show the user.
func (s *Session) ExpandMCPPrompt(ctx context.Context, name, words string) (Request, error) {
	s.refreshSettings()
	pool, release := s.agent.MCP()
	defer release()
	prompt, err := pool.ExpandPrompt(ctx, name, words)
	req := Request{Message: prompt.Text}
	for _, image := range prompt.Images {
		req.Attachments = append(req.Attachments, Attachment{Image: image})
	}
	return req, err
}

// Resources lists the resources of MCP servers whose mention or name holds query, in any letter case. It starts the
// servers: only one, where query begins with its name and a colon.
func (s *Session) Resources(ctx context.Context, query string) (listed []agentproto.Resource) {
	s.refreshSettings()
	pool, release := s.agent.MCP()
	defer release()
	server := pool.ServerIn(query)
	if server != "" {
		query = query[len(server+":"):]
	}
	for _, r := range pool.Resources(ctx, server) {
		if strings.Contains(strings.ToLower(r.Mention()+"\n"+r.Name), strings.ToLower(query)) {
			listed = append(listed, agentproto.Resource{
				Server: r.Server, URI: r.URI, Mention: r.Mention(), Name: r.Name, Description: r.Description,
				MediaType: r.MediaType, Template: r.IsTemplate,
			})
		}
	}
	return listed
}

// completeResource returns the mentions for a query that begins with a server's name and a colon. Any other query
// starts no server, so that completing a path stays quick.
func (s *Session) completeResource(ctx context.Context, query string) (mentions []string) {
	pool, release := s.agent.MCP()
	defer release()
	if pool.ServerIn(query) == "" {
		return nil
	}
	for _, resource := range s.Resources(ctx, query) {
		mentions = append(mentions, resource.Mention)
	}
	return mentions[:min(len(mentions), maxCompletions)]
}
