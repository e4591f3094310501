package lsp

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
)

// How long we wait for the answer to a request that only shows something.
const courtesyTimeout = 5 * time.Second

// client is the other end, and what it can do.
type client struct {
	conn  *rpc.Conn
	name  string
	unit  text.Unit
	flags agentproto.ClientFlags

	resourceOperations                      []string
	progress, actionLiterals, refreshLenses bool
}

func newClient(conn *rpc.Conn, name string, capabilities json.RawMessage) client {
	var can struct {
		General struct {
			PositionEncodings []protocol.PositionEncodingKind
		}
		Window    struct{ WorkDoneProgress bool }
		Workspace struct {
			WorkspaceEdit struct{ ResourceOperations []string }
			CodeLens      struct{ RefreshSupport bool }
		}
		TextDocument struct {
			CodeAction struct{ CodeActionLiteralSupport json.RawMessage }
		}
		Experimental struct{ Agent agentproto.ClientFlags }
	}
	// A capability of the wrong type counts as absent; the others are still read.
	_, _ = json.UnmarshalWhatFits(capabilities, &can)
	c := client{
		conn: conn, name: strings.ToLower(name), flags: can.Experimental.Agent,
		resourceOperations: can.Workspace.WorkspaceEdit.ResourceOperations,
		progress:           can.Window.WorkDoneProgress,
		actionLiterals:     len(can.TextDocument.CodeAction.CodeActionLiteralSupport) > 0,
		refreshLenses:      can.Workspace.CodeLens.RefreshSupport,
	}
	for _, unit := range []text.Unit{text.UTF32, text.UTF16, text.UTF8} {
		if slices.Contains(can.General.PositionEncodings, encodings[unit]) {
			c.unit = unit
		}
	}
	return c
}

// endsLinesAtCR follows the specification, but for the editors that show a lone CR as ^M.
func (c *client) endsLinesAtCR(content string) bool {
	return !slices.Contains([]string{"neovim", "helix", "eglot"}, c.name) || c.name == "neovim" && strings.HasSuffix(content, "\r")
}

func (c *client) tell(kind protocol.MessageType, message string) {
	c.conn.Notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: plain(message)})
}

// plain keeps text from becoming a link, which in VS Code can run a command, or a terminal's control codes.
func plain(message string) string { return strings.ReplaceAll(text.Printable(message), "](", "] (") }

// show brings a document into view. It is tried with every client, as Helix does it without saying so.
func (c *client) show(ctx context.Context, docURI string, cursor *text.Position) bool {
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	params := &protocol.ShowDocumentParams{URI: uri.URI(docURI), TakeFocus: new(true)}
	if cursor != nil {
		params.Selection = new(lspRange(text.Range{Start: *cursor, End: *cursor}))
	}
	var result struct{ Success bool }
	return c.conn.Call(ctx, protocol.MethodWindowShowDocument, params, &result) == nil && result.Success
}

func lspRange(r text.Range) protocol.Range {
	position := func(p text.Position) protocol.Position {
		return protocol.Position{Line: uint32(p.Line), Character: uint32(p.Character)}
	}
	return protocol.Range{Start: position(r.Start), End: position(r.End)}
}

// lineRange spans one line of a text, or its last.
func (c *client) lineRange(content text.Rope, line int) protocol.Range {
	line = min(line, content.LineCount()-1)
	end := content.Position(content.LineStart(line)+len(content.Line(line)), c.unit)
	return lspRange(text.Range{Start: text.Position{Line: line}, End: end})
}
