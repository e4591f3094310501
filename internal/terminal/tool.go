package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// request is call for the request whose result is the output of a command. With --json it prints that result.
func request[T any](ctx context.Context, s *session, method string, params any) (result T, err error) {
	raw, err := call[json.RawMessage](ctx, s, method, params)
	if err != nil {
		return result, err
	}
	if s.JSON {
		s.printJSON(raw)
	}
	return result, json.Unmarshal(raw, &result)
}

// list runs a command that makes one request, and has show print its result unless --json is given.
func list[T any](ctx context.Context, c Client, method string, show func(*session, T)) error {
	return c.withServer(ctx, nil, func(ctx context.Context, s *session) error {
		listed, err := request[T](ctx, s, method, nil)
		if err == nil && !s.JSON {
			show(s, listed)
		}
		return err
	})
}

// ListTools prints the tools with their risks and arguments.
func (c Client) ListTools(ctx context.Context) error {
	return list(ctx, c, agentproto.MethodListTools, func(s *session, listed agentproto.ListToolsResult) {
		width := 0
		for _, tool := range listed.Tools {
			width = max(width, len(tool.Name))
		}
		for _, tool := range listed.Tools {
			look, line := normal, fmt.Sprintf("%-*s  %-6s  %s", width, tool.Name, tool.Risk, argumentNames(tool.InputSchema))
			if !tool.Available {
				look, line = dim, line+"  (not available here)"
			}
			s.print(look, oneLine(line))
		}
	})
}

// argumentNames lists the required arguments, then the others in brackets.
func argumentNames(inputSchema json.RawMessage) string {
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if json.Unmarshal(inputSchema, &schema) != nil {
		return ""
	}
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, "["+name+"]")
		}
	}
	return strings.Join(names, " ")
}

// CallTool calls one tool with no model. It fails where the result is not ok.
func (c Client) CallTool(ctx context.Context, params agentproto.CallToolParams) error {
	return c.withServer(ctx, nil, func(ctx context.Context, s *session) error {
		result, err := request[agentproto.ToolResult](ctx, s, agentproto.MethodCallTool, params)
		if err != nil {
			return err
		}
		if !s.JSON {
			s.showChanges(result.Changes)
			if result.OK {
				s.write(s.stdout, true, s.stdout.paint(normal, cmp.Or(result.Content, result.Message)))
			} else if result.Content != "" && result.Content != result.Message {
				s.note(normal, strings.TrimSpace(strings.TrimPrefix(result.Content, result.Message)))
			}
		}
		if result.OK {
			return nil
		}
		return cmp.Or(s.denial(), errors.New(result.Message))
	})
}
