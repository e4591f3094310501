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
	"agent-ls/internal/session"
	"agent-ls/internal/text"
)

// displayTimeout is how long we wait for the answer to a request that only shows something.
const displayTimeout = 5 * time.Second

// client is the editor at the other end of the connection, and what it can do.
type client struct {
	conn   *rpc.Conn
	quirks quirk
	unit   text.Unit
	flags  agentproto.ClientFlags

	resourceOperations                                                []string
	showsProgress, showsPrompts, takesActionLiterals, refreshesLenses bool
	// takesDocumentChanges says that an edit may have a version. Neovim announces that only through resourceOperations.
	takesDocumentChanges bool
	completesInline      bool
}

func newClient(conn *rpc.Conn, name string, capabilities json.RawMessage) client {
	var can struct {
		General struct {
			PositionEncodings []protocol.PositionEncodingKind
		}
		Window struct {
			WorkDoneProgress bool
			ShowMessage      *struct{}
		}
		Workspace struct {
			WorkspaceEdit struct {
				DocumentChanges    bool
				ResourceOperations []string
			}
			CodeLens struct{ RefreshSupport bool }
		}
		TextDocument struct {
			CodeAction       struct{ CodeActionLiteralSupport json.RawMessage }
			InlineCompletion json.RawMessage
		}
		Experimental struct{ Agent agentproto.ClientFlags }
	}
	// A capability of the wrong type counts as absent; the others are still read.
	_, _ = json.UnmarshalWhatFits(capabilities, &can)
	c := client{
		conn: conn, quirks: quirksOf(name), flags: can.Experimental.Agent,
		resourceOperations:  can.Workspace.WorkspaceEdit.ResourceOperations,
		showsProgress:       can.Window.WorkDoneProgress,
		showsPrompts:        can.Window.ShowMessage != nil,
		takesActionLiterals: len(can.TextDocument.CodeAction.CodeActionLiteralSupport) > 0,
		completesInline:     len(can.TextDocument.InlineCompletion) > 0 && string(can.TextDocument.InlineCompletion) != "null",
		refreshesLenses:     can.Workspace.CodeLens.RefreshSupport,
	}
	c.takesDocumentChanges = can.Workspace.WorkspaceEdit.DocumentChanges || len(c.resourceOperations) > 0
	// Of the units that the editor offers, the last in this list wins.
	for _, unit := range []text.Unit{text.UTF32, text.UTF16, text.UTF8} {
		if slices.Contains(can.General.PositionEncodings, encodings[unit]) {
			c.unit = unit
		}
	}
	return c
}

// endsLinesAtCR reports whether the editor takes a CR with no LF for a line end, in a document with this content.
func (c *client) endsLinesAtCR(content string) bool {
	return !c.has(loneCRIsText) || c.has(detectsCRFiles) && strings.HasSuffix(content, "\r")
}

var messageTypes = map[session.Level]protocol.MessageType{
	session.LevelInfo: protocol.MessageTypeInfo, session.LevelWarning: protocol.MessageTypeWarning, session.LevelError: protocol.MessageTypeError,
}

// Tell shows the user a short message.
func (s *server) Tell(level session.Level, message string) {
	s.conn.Notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: messageTypes[level], Message: plain(message)})
}

// plain makes text from a model or a file safe to show. It can then hold no Markdown link, which in VS Code can run a
// command, and no control code for a terminal.
func plain(message string) string { return strings.ReplaceAll(text.Printable(message), "](", "] (") }

// Show brings a document into view. It is tried with every client, as Helix supports it without announcing so.
func (s *server) Show(ctx context.Context, docURI string, cursor *text.Position) bool {
	ctx, cancel := context.WithTimeout(ctx, displayTimeout)
	defer cancel()
	params := &protocol.ShowDocumentParams{URI: uri.URI(docURI), TakeFocus: new(true)}
	if cursor != nil {
		params.Selection = new(lspRange(text.Range{Start: *cursor, End: *cursor}))
	}
	var result struct{ Success bool }
	return s.conn.Call(ctx, protocol.MethodWindowShowDocument, params, &result) == nil && result.Success
}

func lspRange(r text.Range) protocol.Range {
	position := func(p text.Position) protocol.Position {
		return protocol.Position{Line: uint32(p.Line), Character: uint32(p.Character)}
	}
	return protocol.Range{Start: position(r.Start), End: position(r.End)}
}

// lineRange spans one line of a text. A line past the end means the last.
func (c *client) lineRange(content text.Rope, line int) protocol.Range {
	line = min(line, content.LineCount()-1)
	end := content.Position(content.LineStart(line)+len(content.Line(line)), c.unit)
	return lspRange(text.Range{Start: text.Position{Line: line}, End: end})
}
