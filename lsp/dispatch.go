package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
)

type phase int

const (
	uninitialized phase = iota
	serving
	shutDown
)

type handler func(ctx context.Context, params json.RawMessage) (any, error)

func (s *server) handle(ctx context.Context, msg rpc.Message) (any, error) {
	switch {
	case msg.Method == protocol.MethodExit && s.phase == shutDown:
		s.exit(nil)
		return nil, nil
	case msg.Method == protocol.MethodExit:
		s.exit(errNoShutdown)
		return nil, nil
	case msg.Method == protocol.MethodInitialize && msg.IsCall && s.phase == uninitialized:
		return inOrder(s.initialize)(ctx, msg.Params)
	case s.phase == uninitialized:
		return nil, jsonrpc2.NewError(rpc.CodeNotInitialized, "Send initialize first")
	case s.phase == shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "The server has shut down")
	case msg.Method == protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "The server is already initialized")
	case !msg.IsCall:
		if handle := s.notification(msg.Method); handle != nil {
			return handle(ctx, msg.Params)
		}
		return nil, nil
	}
	if handle := s.request(msg.Method); handle != nil {
		return handle(ctx, msg.Params)
	}
	return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "Unknown method %q", msg.Method)
}

func (s *server) notification(method string) handler {
	switch method {
	case protocol.MethodInitialized:
		return notified(s.initialized)
	case protocol.MethodTextDocumentDidOpen:
		return notified(s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return notified(s.didChange)
	case protocol.MethodTextDocumentDidSave:
		return notified(s.didSave)
	case protocol.MethodTextDocumentDidClose:
		return notified(s.didClose)
	case protocol.MethodWorkspaceDidChangeConfiguration:
		return notified(s.didChangeConfiguration)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return notified(s.didChangeFolders)
	case protocol.MethodWindowWorkDoneProgressCancel:
		return notified(s.cancelProgress)
	}
	return nil
}

func (s *server) request(method string) handler {
	switch method {
	case protocol.MethodShutdown:
		return inOrder(s.shutdown)
	case protocol.MethodTextDocumentCodeAction:
		return inOrder(s.codeActions)
	case protocol.MethodTextDocumentCodeLens:
		return inOrder(s.codeLenses)
	case protocol.MethodTextDocumentCompletion:
		return inOrder(s.completion)
	case protocol.MethodWorkspaceExecuteCommand:
		return inOrder(s.executeCommand)
	case agentproto.MethodChat:
		return inOrder(s.chat)
	case agentproto.MethodSteer:
		return inOrder(s.steer)
	case agentproto.MethodListTools:
		return aside(s.listTools)
	case agentproto.MethodCallTool:
		return aside(s.callTool)
	case agentproto.MethodListModels:
		return aside(s.listModels)
	case agentproto.MethodStatus:
		return aside(s.status)
	case agentproto.MethodCompletePath:
		return aside(s.completePath)
	case agentproto.MethodListConversations:
		return aside(s.listConversations)
	case agentproto.MethodGetConversation:
		return aside(s.getConversation)
	case agentproto.MethodDeleteConversation:
		return aside(s.deleteConversation)
	case agentproto.MethodCompact:
		return aside(s.compact)
	case agentproto.MethodChanges:
		return aside(s.changes)
	case agentproto.MethodUndo:
		return aside(s.undoChanges)
	case agentproto.MethodRedo:
		return aside(s.redoChanges)
	case agentproto.MethodKeep:
		return aside(s.keep)
	case agentproto.MethodListApprovals:
		return aside(s.listApprovals)
	case agentproto.MethodRevokeApproval:
		return aside(s.revokeApproval)
	}
	return nil
}

// none stands for params that are ignored.
type none = any

// inOrder runs a handler on the read loop, where it sees the documents as the client did.
func inOrder[P any](handle func(context.Context, P) (any, error)) handler {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		params, err := rpc.Decode[P](raw)
		if err != nil {
			return nil, err
		}
		result, err := handle(ctx, params)
		if later, ok := result.(rpc.Later); ok && err == nil {
			return rpc.Later(func() (any, error) {
				result, err := later()
				return result, protocolError(err)
			}), nil
		}
		return result, protocolError(err)
	}
}

// aside runs a handler beside the messages that follow.
func aside[P any](handle func(context.Context, P) (any, error)) handler {
	return inOrder(func(ctx context.Context, params P) (any, error) {
		return rpc.Later(func() (any, error) { return handle(ctx, params) }), nil
	})
}

func notified[P any](handle func(P) error) handler {
	return inOrder(func(_ context.Context, params P) (any, error) { return nil, handle(params) })
}

func protocolError(err error) error {
	failed, ok := errors.AsType[*agent.Error](err)
	switch {
	case !ok:
		return err
	case failed.Reason == agent.ReasonInvalid:
		return rpc.InvalidParams("%s", failed.Message)
	}
	return &jsonrpc2.Error{Code: rpc.CodeFailed, Message: failed.Message, Data: jsonrpc2.RawMessage(encode(failed.Failure))}
}

// encode is for our own types, which always encode.
func encode(value any) protocol.LSPAny {
	encoded, _ := protocol.Marshal(value)
	return encoded
}

func required(name, value string) error {
	if value == "" {
		return rpc.InvalidParams("%s is required", name)
	}
	return nil
}
