// Package mcp offers the tools of the user's Model Context Protocol servers. Start at Pool, which lists and calls them.
// server.go starts and restarts one server, over stdio.go or http.go. tools.go, schema.go and result.go turn what a
// server sends into something that every model provider accepts.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
)

const startTimeout, callTimeout = 2 * time.Minute, 5 * time.Minute

// Tool is a server's tool as a model sees it. The server's own hints about risk are not trusted, so they are left out.
type Tool struct {
	// Name is mcp_SERVER_TOOL: legal for every provider, distinct, stable and at most 64 bytes.
	Name        string
	Server      string
	Title       string
	Description string
	Schema      json.RawMessage
}

// limits holds the pool's timeouts, so that tests can shorten them.
type limits struct {
	wait  time.Duration // how long the first turn waits for all servers
	start time.Duration // how long one server may take to start; npx may have to download it
	call  time.Duration
	retry time.Duration // between tries at a server that did not start
}

// Pool holds the servers. It is safe for concurrent use.
type Pool struct {
	limits    limits
	servers   []*server
	cancel    context.CancelFunc
	waitUntil func() time.Time
}

// NewPool starts nothing. Servers that are programs will run in dir, with env and their own variables.
func NewPool(servers map[string]config.MCPServer, dir string, env []string) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{cancel: cancel, limits: limits{wait: 4 * time.Second, start: startTimeout, call: callTimeout, retry: 30 * time.Second}}
	p.waitUntil = sync.OnceValue(func() time.Time { return time.Now().Add(p.limits.wait) })
	names := slices.Sorted(maps.Keys(servers))
	for _, name := range names {
		p.servers = append(p.servers, &server{name: name, settings: servers[name], allNames: names,
			dir: dir, env: env, limits: &p.limits, poolCtx: ctx})
	}
	return p
}

// Tools starts the servers that are not running and returns the tools that are ready, by server and
// name. It waits only within the first seconds of the pool's use; later calls include late servers.
func (p *Pool) Tools(ctx context.Context) []Tool {
	ctx, cancel := context.WithDeadline(ctx, p.waitUntil())
	defer cancel()
	var attempts []*attempt
	for _, s := range p.servers {
		attempts = append(attempts, s.start())
	}
	for _, a := range attempts {
		select {
		case <-a.ready:
		case <-ctx.Done():
		}
	}
	return p.Started()
}

// Started returns the tools that are ready. It never starts a server or waits for one.
func (p *Pool) Started() []Tool {
	var tools []Tool
	for _, s := range p.servers {
		for _, t := range s.offered() {
			tools = append(tools, t.Tool)
		}
	}
	return tools
}

// Call runs a tool that Tools or Started returned. A failure that the tool itself reports is a
// Result with IsError; an error means that no answer came.
func (p *Pool) Call(ctx context.Context, name string, args json.RawMessage) (Result, error) {
	for _, s := range p.servers {
		for _, t := range s.offered() {
			if t.Name == name {
				return s.call(ctx, t.original, args)
			}
		}
	}
	return Result{}, fmt.Errorf("no running MCP server offers %q; use one of the tools that are listed", name)
}

// Problems says what is wrong with the servers, and how to fix it. It shows no secret setting.
func (p *Pool) Problems() []string {
	var problems []string
	for _, s := range p.servers {
		problems = append(problems, s.problems()...)
	}
	return problems
}

// Close ends the servers and their children, and the calls that are running.
func (p *Pool) Close() {
	p.cancel()
	for _, s := range p.servers {
		s.wait()
	}
}
