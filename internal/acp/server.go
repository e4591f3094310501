// Package acp is the front end for Zed, JetBrains and other clients of the Agent Client Protocol, version 1. Its handlers
// decode a message, delegate to internal/session, and encode the result. What ACP calls a session is a conversation here.
//
// Start with the table of methods in server.go. prompt.go runs a turn, and view.go shows its events.
// Package fetched decides when a file is read from and written to the client.
package acp

import (
	"context"
	"errors"
	"io"
	"sync"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/rpc"
)

const (
	protocolVersion = 1
	codeNotFound    = jsonrpc2.Code(-32002)
)

// Options configure Serve.
type Options struct {
	Version string
	Environ []string
}

// Serve speaks ACP until the input or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	s := &server{opts: opts, conn: rpc.NewACP(in, out), life: ctx, conversations: map[string]*conversation{}}
	err := s.conn.Serve(ctx, s.handle)
	stop()
	for _, p := range s.openProjects() {
		p.session.Close()
	}
	return err
}

// server is one connection to a client.
type server struct {
	opts Options
	conn *rpc.Conn
	life context.Context
	// client is nil until initialize, which sets it once.
	client *client

	mu            sync.Mutex
	projects      []*project
	conversations map[string]*conversation
	// folders holds each cwd that the client has named, for the requests that name none.
	folders []string
}

// object is a JSON object that we send.
type object = map[string]any

// client is what the client says of itself in initialize.
type client struct {
	ClientInfo         struct{ Name, Title string }
	ClientCapabilities struct {
		FS      struct{ ReadTextFile, WriteTextFile bool }
		Session struct{ Notices *struct{} }
	}
}

func (s *server) handle(ctx context.Context, msg rpc.Message) (any, error) {
	if s.client == nil && msg.Method != "initialize" {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "Send initialize first")
	}
	// Those that are not run later take effect in the order in which they were sent.
	switch msg.Method {
	case "initialize":
		return now(ctx, msg, s.initialize)
	case "session/new":
		return later(ctx, msg, s.newConversation)
	case "session/load":
		return later(ctx, msg, s.load)
	case "session/resume":
		return later(ctx, msg, s.resume)
	case "session/list":
		return later(ctx, msg, s.list)
	case "session/close":
		return later(ctx, msg, s.close)
	case "session/delete":
		return later(ctx, msg, s.delete)
	case "session/prompt":
		return now(ctx, msg, s.prompt)
	case "session/cancel":
		return now(ctx, msg, s.cancel)
	case "session/set_mode":
		return now(ctx, msg, s.setMode)
	case "session/set_config_option":
		return now(ctx, msg, s.setOption)
	}
	return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "agent-ls has no method %.80q", msg.Method)
}

// now runs a handler on the read loop.
func now[P any](ctx context.Context, msg rpc.Message, handler func(context.Context, P) (any, error)) (any, error) {
	params, err := rpc.Decode[P](msg.Params)
	if err != nil {
		return nil, err
	}
	if !msg.IsCall && msg.Method != "session/cancel" {
		return nil, errors.New("it is a request, and needs an id")
	}
	return handler(ctx, params)
}

// later runs a handler off the read loop.
func later[P any](ctx context.Context, msg rpc.Message, handler func(context.Context, P) (any, error)) (any, error) {
	return now(ctx, msg, func(ctx context.Context, params P) (any, error) {
		return rpc.Later(func() (any, error) { return handler(ctx, params) }), nil
	})
}

// initialize answers with version 1 whatever was offered, and leaves it to the client to accept that.
func (s *server) initialize(_ context.Context, params client) (any, error) {
	if s.client != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "initialize was sent already")
	}
	s.client = &params
	offered := object{}
	return object{
		"protocolVersion": protocolVersion,
		"agentInfo":       object{"name": "agent-ls", "title": "agent-ls", "version": s.opts.Version},
		"authMethods":     []object{},
		"agentCapabilities": object{
			"loadSession":        true,
			"promptCapabilities": object{"image": true, "embeddedContext": true},
			"mcpCapabilities":    object{"http": true},
			"sessionCapabilities": object{
				"list": offered, "resume": offered, "close": offered, "delete": offered, "additionalDirectories": offered,
			},
		},
	}, nil
}
