package acp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
	"agent-ls/internal/workspace/fetched"
)

// project is one session of ours, and its Frontend. Conversations with the same folders and MCP servers share one, so that
// a new conversation starts no further servers.
type project struct {
	session.Mailbox
	dirs     []string
	settings json.RawMessage
	session  *session.Session
	buffers  *fetched.Buffers
	// users counts the conversations and requests that hold the project. server.mu guards it.
	users int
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
	// Every edit is offered to the buffers, which know whether this client can be trusted with it.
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
	p := &project{dirs: dirs, settings: settings, users: 1, buffers: fetched.New()}
	p.session, err = session.New(s.life, session.Options{
		Frontend: p, Buffers: p.buffers, Version: s.opts.Version, Environ: s.opts.Environ, IsGone: s.conn.HasEnded,
		Editor: cmp.Or(s.client.ClientInfo.Title, s.client.ClientInfo.Name),
	})
	if err != nil {
		return nil, err
	}
	p.buffers.Workspace = p.session.Workspace()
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

// FilesChanged has the changed files compared with the client's buffers.
func (p *project) FilesChanged(_ string, uris []string) { p.buffers.NoteChanged(uris) }
