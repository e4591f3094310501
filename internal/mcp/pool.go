// Package mcp offers the tools, prompts and resources of the user's Model Context Protocol servers. Start at Pool.
// server.go starts and restarts one server, over stdio.go or http.go, and mend.go repairs what it sends. tools.go,
// schema.go and result.go turn that into something that every model provider accepts.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/mcp/oauth"
)

const startTimeout, callTimeout = 2 * time.Minute, 5 * time.Minute

// Tool is a server's tool as a model sees it. The server's own hints about risk are not trusted, so they are left out.
type Tool struct {
	// Name is mcp_SERVER_TOOL: legal for every provider, distinct, stable and at most 64 bytes.
	Name   string
	Server string
	// Title is for people, in lists of tools.
	Title       string
	Description string
	Schema      json.RawMessage

	input object // the schema as the server gave it
}

// Instructions are a server's advice on how to use it.
type Instructions struct {
	Server, Text string
}

// limits holds the pool's timeouts, so that tests can shorten them.
type limits struct {
	wait  time.Duration // how long callers wait for a server, counted from when it is started
	start time.Duration // how long one server may take to start; npx may have to download it
	call  time.Duration
	retry time.Duration // between tries at a server that did not start
}

// Pool holds the servers. It is safe for concurrent use.
type Pool struct {
	limits  limits
	servers []*server
	cancel  context.CancelFunc
}

// NewPool starts nothing. Stdio servers will run in dir, with env and their own variables.
// stateDir holds the user's logins.
func NewPool(servers map[string]config.MCPServer, dir string, env []string, stateDir string) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{cancel: cancel, limits: limits{wait: 4 * time.Second, start: startTimeout, call: callTimeout, retry: 30 * time.Second}}
	names := slices.Sorted(maps.Keys(servers))
	for _, name := range names {
		p.servers = append(p.servers, &server{name: name, settings: servers[name], allNames: names,
			dir: dir, env: env, limits: &p.limits, poolCtx: ctx,
			login: &oauth.Handler{Account: oauth.NewAccount(stateDir, name, servers[name].URL)}})
	}
	return p
}

// Tools starts the servers that are not running and returns the tools that are ready, sorted by server and
// name. It waits only during a server's first seconds. A slower server's tools are included once it is ready.
func (p *Pool) Tools(ctx context.Context) []Tool {
	p.start(ctx, p.servers)
	return p.Refreshed(ctx)
}

// start starts those of the servers that are not running, and waits a few seconds at most for them.
func (p *Pool) start(ctx context.Context, servers []*server) {
	var attempts []*attempt
	for _, s := range servers {
		attempts = append(attempts, s.start())
	}
	for _, a := range attempts {
		await(ctx, a.ready, a.waitDeadline)
	}
}

func await(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
}

// Refreshed is ReadyTools, after the servers whose tools may have changed have had a few seconds to list them again.
func (p *Pool) Refreshed(ctx context.Context) []Tool {
	var lists []relisting
	for _, s := range p.servers {
		lists = append(lists, s.relistIfChanged())
	}
	for _, list := range lists {
		await(ctx, list.done, list.waitDeadline)
	}
	return p.ReadyTools()
}

// Instructions returns those of the servers that have started.
func (p *Pool) Instructions() (all []Instructions) {
	for _, s := range p.servers {
		s.mu.Lock()
		if s.instructions != "" {
			all = append(all, Instructions{s.name, s.instructions})
		}
		s.mu.Unlock()
	}
	return all
}

// ReadyTools returns the tools that are ready. It never starts a server or waits for one.
func (p *Pool) ReadyTools() []Tool {
	var tools []Tool
	for _, s := range p.servers {
		for _, t := range s.offered() {
			tools = append(tools, t.Tool)
		}
	}
	return tools
}

// Call runs a tool that Tools or ReadyTools returned. A failure that the tool itself reports is a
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

// Problems says what is wrong with the servers, and how to fix it. Keys from the settings are masked.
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
