package session

import (
	"context"
	"slices"

	"agent-ls/internal/agentproto"
)

// Status describes the session and lists its problems. Those of MCP servers show only once the servers have been started.
func (s *Session) Status(ctx context.Context, startMCP bool) agentproto.Status {
	s.refreshSettings()
	status := s.agent.Status(ctx, startMCP)
	status.Version, status.WorkspaceFolders = s.opts.Version, s.folderDirs()
	status.CompletionModel = s.Settings().Completion.Model
	// The folders' and the settings' problems come first, as they may cause the agent's.
	ofAgent := status.Problems
	ofFolders, ofSettings := s.settingsProblems()
	status.AddProblems(agentproto.TopicFolder, ofFolders...)
	status.AddProblems(agentproto.TopicSettings, ofSettings...)
	status.Problems = slices.Concat(ofFolders, ofSettings, ofAgent)
	return status
}

// Models lists the models of every provider that is set up.
func (s *Session) Models(ctx context.Context) agentproto.ListModelsResult {
	s.refreshSettings()
	listed := s.agent.Models(ctx)
	s.models.Store(&listed.Models)
	return listed
}

func (s *Session) knownModels() []agentproto.Model {
	if models := s.models.Load(); models != nil {
		return *models
	}
	return nil
}

func (s *Session) effortsOf(id string) []string {
	for _, model := range s.knownModels() {
		if model.ID == id {
			return model.Efforts
		}
	}
	return nil
}

// Providers lists what a first run can offer.
func (s *Session) Providers() []agentproto.Provider {
	s.refreshSettings()
	return s.agent.Providers()
}

// CheckProvider tries an address and a key, and saves neither.
func (s *Session) CheckProvider(ctx context.Context, params agentproto.CheckProviderParams) agentproto.CheckProviderResult {
	s.refreshSettings()
	return s.agent.CheckProvider(ctx, params)
}

// Tools describes every tool, those of MCP servers included.
func (s *Session) Tools(ctx context.Context) []agentproto.Tool {
	s.refreshSettings()
	return s.agent.Tools(ctx)
}

// Approvals lists what the user has allowed for good in this workspace.
func (s *Session) Approvals() ([]agentproto.Approval, error) { return s.agent.Approvals() }

// RevokeApproval removes one of the Approvals.
func (s *Session) RevokeApproval(id string) error { return s.agent.Revoke(id) }
