package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
)

var notifications = map[string]handler{
	protocol.MethodInitialized:                        notified((*server).initialized),
	protocol.MethodTextDocumentDidOpen:                notified((*server).didOpen),
	protocol.MethodTextDocumentDidChange:              notified((*server).didChange),
	protocol.MethodTextDocumentDidSave:                notified((*server).didSave),
	protocol.MethodTextDocumentDidClose:               notified((*server).didClose),
	protocol.MethodWorkspaceDidChangeConfiguration:    notified((*server).didChangeConfiguration),
	protocol.MethodWorkspaceDidChangeWorkspaceFolders: notified((*server).didChangeFolders),
	protocol.MethodWindowWorkDoneProgressCancel:       notified((*server).cancelProgress),
}

var requests = map[string]handler{
	protocol.MethodShutdown:                     inOrder((*server).shutdown),
	protocol.MethodTextDocumentCodeAction:       inOrder((*server).codeActions),
	protocol.MethodTextDocumentCodeLens:         inOrder((*server).codeLenses),
	protocol.MethodTextDocumentCompletion:       inOrder((*server).completion),
	protocol.MethodTextDocumentInlineCompletion: inOrder((*server).inlineCompletion),
	protocol.MethodWorkspaceExecuteCommand:      inOrder((*server).executeCommand),
	agentproto.MethodChat:                       inOrder((*server).chat),
	agentproto.MethodSteer:                      inOrder((*server).steer),
	agentproto.MethodSetMode:                    inOrder((*server).setMode),
	agentproto.MethodListCommands:               concurrent((*server).listCommands),
	agentproto.MethodListTools:                  concurrent((*server).listTools),
	agentproto.MethodCallTool:                   concurrent((*server).callTool),
	agentproto.MethodListModels:                 concurrent((*server).listModels),
	agentproto.MethodStatus:                     concurrent((*server).status),
	agentproto.MethodCompletePath:               concurrent((*server).completePath),
	agentproto.MethodListResources:              concurrent((*server).listResources),
	agentproto.MethodListConversations:          concurrent((*server).listConversations),
	agentproto.MethodGetConversation:            concurrent((*server).getConversation),
	agentproto.MethodDeleteConversation:         concurrent((*server).deleteConversation),
	agentproto.MethodCompact:                    concurrent((*server).compact),
	agentproto.MethodChanges:                    concurrent((*server).changes),
	agentproto.MethodUndo:                       concurrent((*server).undo),
	agentproto.MethodRedo:                       concurrent((*server).redo),
	agentproto.MethodKeep:                       concurrent((*server).keep),
	agentproto.MethodReview:                     concurrent((*server).review),
	agentproto.MethodKeepChanges:                concurrent((*server).keepChanges),
	agentproto.MethodRevertChanges:              concurrent((*server).revertChanges),
	agentproto.MethodReviewBase:                 concurrent((*server).reviewBase),
	agentproto.MethodRewind:                     concurrent((*server).rewind),
	agentproto.MethodListProviders:              concurrent((*server).listProviders),
	agentproto.MethodCheckProvider:              concurrent((*server).checkProvider),
	agentproto.MethodCheckCompletion:            concurrent((*server).checkCompletion),
	agentproto.MethodDescribeContext:            concurrent((*server).describeContext),
	agentproto.MethodResolvePath:                concurrent((*server).resolvePath),
	agentproto.MethodListApprovals:              concurrent((*server).listApprovals),
	agentproto.MethodRevokeApproval:             concurrent((*server).revokeApproval),
	agentproto.MethodListShellJobs:              concurrent((*server).listShellJobs),
	agentproto.MethodStopShellJob:               concurrent((*server).stopShellJob),
	agentproto.MethodOpenShellJob:               concurrent((*server).openShellJob),
}

// phase is where the connection is in the life cycle that LSP lays down.
type phase int

const (
	uninitialized phase = iota
	serving
	shutDown
)

// handler runs on the read loop. To do slow work, it returns an rpc.Later.
type handler func(s *server, ctx context.Context, params json.RawMessage) (any, error)

func (s *server) handle(ctx context.Context, msg rpc.Message) (any, error) {
	switch {
	case msg.Method == protocol.MethodExit && s.phase == shutDown:
		s.exit(nil)
		return nil, nil
	case msg.Method == protocol.MethodExit:
		s.exit(errNoShutdown)
		return nil, nil
	case msg.Method == protocol.MethodInitialize && msg.IsCall && s.phase == uninitialized:
		return inOrder((*server).initialize)(s, ctx, msg.Params)
	case s.phase == uninitialized:
		return nil, jsonrpc2.NewError(rpc.CodeNotInitialized, "Send initialize first")
	case s.phase == shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "The server has shut down")
	case msg.Method == protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "The server is already initialized")
	case !msg.IsCall:
		if handle := notifications[msg.Method]; handle != nil {
			return handle(s, ctx, msg.Params)
		}
		return nil, nil
	}
	if handle := requests[msg.Method]; handle != nil {
		return handle(s, ctx, msg.Params)
	}
	return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "Unknown method %q", msg.Method)
}

// none stands for params that are ignored.
type none = any

// inOrder runs a handler on the read loop, where it sees the documents as the client did.
func inOrder[P any](handle func(*server, context.Context, P) (any, error)) handler {
	return func(s *server, ctx context.Context, raw json.RawMessage) (any, error) {
		params, err := rpc.Decode[P](raw)
		if err != nil {
			return nil, err
		}
		result, err := handle(s, ctx, params)
		if later, ok := result.(rpc.Later); ok && err == nil {
			return rpc.Later(func() (any, error) {
				result, err := later()
				return result, protocolError(err)
			}), nil
		}
		return result, protocolError(err)
	}
}

// concurrent runs a handler on a goroutine of its own, so that the messages after it need not wait.
func concurrent[P any](handle func(*server, context.Context, P) (any, error)) handler {
	return inOrder(func(s *server, ctx context.Context, params P) (any, error) {
		return rpc.Later(func() (any, error) { return handle(s, ctx, params) }), nil
	})
}

// notified is inOrder for a notification, which has no result.
func notified[P any](handle func(*server, P) error) handler {
	return inOrder(func(s *server, _ context.Context, params P) (any, error) { return nil, handle(s, params) })
}

// protocolError gives an error of the session its JSON-RPC code and data.
func protocolError(err error) error {
	failed, ok := errors.AsType[*session.Error](err)
	switch {
	case !ok:
		return err
	case failed.Reason == session.ReasonInvalid:
		return rpc.InvalidParams("%s", failed.Message)
	}
	return &jsonrpc2.Error{Code: rpc.CodeFailed, Message: failed.Message, Data: jsonrpc2.RawMessage(encode(failed.Failure))}
}

// encode is for values of our own types, whose encoding cannot fail.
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
