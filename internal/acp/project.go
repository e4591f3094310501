package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
)

// project is one session of ours, and its Frontend. Conversations with the same folders and MCP servers share one, so that
// a new conversation starts no further servers.
type project struct {
	dirs     []string
	settings json.RawMessage
	session  *session.Session
	files    *files
	// users counts the conversations and requests that hold the project. server.mu guards it.
	users int

	mu     sync.Mutex
	models []agentproto.Model
	// untold holds messages until a prompt runs, as ACP has nowhere else to show them.
	untold []string
}

// place is the part of a request that says where a conversation works.
type place struct {
	Cwd                   string
	AdditionalDirectories []string
	MCPServers            []mcpServer
}

type mcpServer struct {
	Name, Command, URL string
	Args               []string
	Env, Headers       []struct{ Name, Value string }
}

func (m mcpServer) asSetting() object {
	values := map[string]string{}
	for _, pair := range slices.Concat(m.Env, m.Headers) {
		values[pair.Name] = pair.Value
	}
	if m.URL != "" {
		return object{"url": m.URL, "headers": values}
	}
	return object{"command": append([]string{m.Command}, m.Args...), "env": values}
}

// hold returns the project for a place, and starts it if need be. The caller must release it.
func (s *server) hold(where place) (*project, error) {
	dirs := append([]string{where.Cwd}, where.AdditionalDirectories...)
	for i, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			return nil, rpc.InvalidParams("%.200q is not the absolute path of a folder; check cwd and additionalDirectories", dir)
		}
		dirs[i] = filepath.Clean(dir)
	}
	servers := object{}
	for _, server := range where.MCPServers {
		servers[server.Name] = server.asSetting()
	}
	// Every edit is offered to files.EditUnopened, which knows whether this client can be trusted with it.
	settings, err := json.Marshal(object{"mcp": servers, "edits": object{"unopened": "editor"}})
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.projects {
		if slices.Equal(p.dirs, dirs) && string(p.settings) == string(settings) {
			p.users++
			return p, nil
		}
	}
	p := &project{dirs: dirs, settings: settings, users: 1, files: newFiles(s.conn, s.client)}
	p.session, err = session.New(s.life, session.Options{
		Frontend: p, Buffers: p.files, Version: s.opts.Version, Editor: s.client.name(), Environ: s.opts.Environ,
	})
	if err != nil {
		return nil, err
	}
	p.files.ws = p.session.Workspace()
	p.session.SetFolders(dirs, settings)
	p.session.AnnounceProblems()
	s.projects = append(s.projects, p)
	if !slices.Contains(s.folders, dirs[0]) {
		s.folders = append(s.folders, dirs[0])
	}
	return p, nil
}

// release ends a project, with its servers and background commands, once nothing holds it.
func (s *server) release(p *project) {
	s.mu.Lock()
	p.users--
	isUnused := p.users == 0
	if isUnused {
		s.projects = slices.DeleteFunc(s.projects, func(other *project) bool { return other == p })
	}
	s.mu.Unlock()
	if isUnused {
		p.session.Close()
	}
}

func (s *server) openProjects() []*project {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.projects)
}

// Tell keeps a message for the next prompt to show.
func (p *project) Tell(_ session.Level, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.untold = append(p.untold, message)
}

func (p *project) takeUntold() (messages []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	messages, p.untold = p.untold, nil
	return messages
}

// Ask fails, as each prompt brings its own way to ask, and ACP has no question outside of one.
func (p *project) Ask(_ context.Context, question agentproto.Question) (agentproto.Answer, error) {
	return agentproto.Answer{}, fmt.Errorf("no prompt is running in which to ask %q: %w", question.Summary, errors.ErrUnsupported)
}

// FilesChanged has the changed files compared with the client's buffers.
func (p *project) FilesChanged(_ string, uris []string) { p.files.noteChanged(uris) }

// The client draws its own progress, and nothing of ours outside a conversation.

func (*project) Offer(context.Context, *session.Question) {}
func (*project) StateChanged()                            {}
func (*project) NewProgress() session.Progress            { return noProgress{} }

type noProgress struct{}

func (noProgress) Report(string) {}
func (noProgress) End()          {}
