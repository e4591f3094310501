package lsp

import (
	"context"
	"slices"

	"agent-ls/internal/agentproto"
)

func (s *server) status(ctx context.Context, params agentproto.StatusParams) (any, error) {
	s.refreshSettings()
	status := s.agent.Status(ctx, params.CheckMCP)
	_, problems := s.currentSettings()
	status.Version, status.Problems = s.opts.Version, slices.Concat(problems, status.Problems)
	for _, f := range s.ws.Folders() {
		status.WorkspaceFolders = append(status.WorkspaceFolders, f.Dir)
	}
	return status, nil
}

func (s *server) listModels(ctx context.Context, _ none) (any, error) {
	s.refreshSettings()
	return s.agent.Models(ctx), nil
}
