package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/mcp"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
)

// mcpTool wraps the tool of an MCP server. Harmless slips of type are corrected before the user is asked, and the server
// checks the rest.
func mcpTool(pool *mcp.Pool, remote mcp.Tool) *Tool {
	title := cmp.Or(remote.Title, remote.Name)
	return &Tool{
		name:        remote.Name,
		title:       title,
		description: remote.Description,
		category:    "mcp",
		tags:        []string{"mcp", remote.Server},
		action:      policy.CallServer,
		schema:      func() json.RawMessage { return remote.Schema },
		offered:     func() json.RawMessage { return remote.Schema },
		prepare: func(_ context.Context, _ *Env, object members, plan *Plan) error {
			arguments := remote.Convert(object)
			plan.Summary = fmt.Sprintf("Call '%s' of %s with %s", title, remote.Server, arguments)
			plan.Warnings = []string{"It runs outside the sandbox, and undo does not cover it."}
			plan.Run = func(ctx context.Context) (Result, error) {
				answer, err := pool.Call(ctx, remote.Name, arguments)
				return mcpResult(title, answer), err
			}
			return nil
		},
	}
}

func mcpResult(title string, answer mcp.Result) Result {
	result := success("Called "+oneLine(title), answer.Text, nil)
	if answer.IsError {
		cause, _, _ := strings.Cut(answer.Text, "\n")
		result.OK, result.Code, result.Message = false, agentproto.CodeFailed, oneLine(title+" failed: "+text.Cut(cause, 200))
		result.Summary = result.Message
	}
	result.Images = answer.Images
	if len(result.Images) > 0 {
		result.Data = map[string]any{"images": result.Images}
	}
	return result
}
