package lsp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

// editor is the mirror.Editor of an LSP client. Each request changes one document, so that its outcome is clear.
type editor struct{ *client }

func (e editor) Abilities() workspace.Abilities {
	can := func(operation string) bool { return slices.Contains(e.resourceOperations, operation) }
	return workspace.Abilities{Create: can("create"), Rename: can("rename"), Delete: can("delete"), Save: e.flags.Save}
}

func (e editor) Edit(ctx context.Context, docURI string, base *mirror.Revision, edits []text.Edit) (bool, error) {
	version := base.Version
	// Version 1 does get checked: a buffer that is still untouched accepts it, and one that was typed in refuses it.
	if version == 0 && e.has(skipsCheckOfVersionZero) {
		version = 1
	}
	return e.apply(ctx, e.textEdit(docURI, &version, base.Text, edits))
}

func (e editor) EditUnopened(ctx context.Context, docURI string, base text.Rope, edits []text.Edit, create bool) (bool, error) {
	if e.has(holdsOnlyLF) {
		for i := range edits {
			edits[i].New = text.WithEOL(edits[i].New, "\n")
		}
	}
	if create {
		return e.apply(ctx, &protocol.CreateFile{Kind: "create", URI: uri.URI(docURI)}, e.textEdit(docURI, nil, base, edits))
	}
	return e.apply(ctx, e.textEdit(docURI, nil, base, edits))
}

func (e editor) textEdit(docURI string, version *int32, base text.Rope, edits []text.Edit) *protocol.TextDocumentEdit {
	change := &protocol.TextDocumentEdit{}
	change.TextDocument.URI, change.TextDocument.Version = uri.URI(docURI), version
	if e.has(addsLineAfterAppend) {
		edits = appendBeforeLastEOL(base, edits)
	}
	for _, edit := range edits {
		replaced := text.Range{Start: base.Position(edit.Start, e.unit), End: base.Position(edit.End, e.unit)}
		change.Edits = append(change.Edits, &protocol.TextEdit{Range: lspRange(replaced), NewText: edit.New})
	}
	return change
}

// appendBeforeLastEOL turns an edit that adds lines after the last line end into one that adds them before it. The
// text comes out the same, and the editor adds no empty line.
func appendBeforeLastEOL(base text.Rope, edits []text.Edit) []text.Edit {
	last, lines := len(edits)-1, base.LineCount()
	if last < 0 || lines < 2 || edits[last].Start != base.Len() || base.LineStart(lines-1) != base.Len() {
		return edits
	}
	at := base.LineStart(lines-2) + len(base.Line(lines-2))
	eol := base.Slice(at, base.Len())
	added, endsLine := strings.CutSuffix(edits[last].New, eol)
	if !endsLine || last > 0 && edits[last-1].End > at {
		return edits
	}
	return append(slices.Clone(edits[:last]), text.Edit{Start: at, End: at, New: eol + added})
}

func (e editor) Rename(ctx context.Context, oldURI, newURI string) (bool, error) {
	return e.apply(ctx, &protocol.RenameFile{Kind: "rename", OldURI: uri.URI(oldURI), NewURI: uri.URI(newURI)})
}

func (e editor) Delete(ctx context.Context, docURI string) (bool, error) {
	options := &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}
	return e.apply(ctx, &protocol.DeleteFile{Kind: "delete", URI: uri.URI(docURI), Options: options})
}

// apply sets no label, which Neovim would print for every edit.
func (e editor) apply(ctx context.Context, changes ...protocol.DocumentChange) (bool, error) {
	var result struct {
		Applied       bool
		FailureReason string
	}
	params := &protocol.ApplyWorkspaceEditParams{Edit: protocol.WorkspaceEdit{DocumentChanges: changes}}
	if !e.takesDocumentChanges {
		params.Edit = plainEdit(changes)
	}
	var sent any = params
	if group := workspace.UndoGroup(ctx); group != "" && e.flags != (agentproto.ClientFlags{}) {
		sent = map[string]any{"edit": encode(params.Edit), "undoGroup": group}
	}
	err := e.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, sent, &result)
	if err == nil && !result.Applied && result.FailureReason != "" {
		err = errors.New(shorten(result.FailureReason))
	}
	return result.Applied, err
}

// plainEdit is the form that every client takes. It has no version, and no operation on files, which such a client is
// never asked for.
func plainEdit(changes []protocol.DocumentChange) protocol.WorkspaceEdit {
	byURI := map[uri.URI][]protocol.TextEdit{}
	for _, change := range changes {
		document, isText := change.(*protocol.TextDocumentEdit)
		if !isText {
			continue
		}
		for _, edit := range document.Edits {
			byURI[document.TextDocument.URI] = append(byURI[document.TextDocument.URI], *edit.(*protocol.TextEdit))
		}
	}
	return protocol.WorkspaceEdit{Changes: byURI}
}

func (e editor) Save(ctx context.Context, uris []string) ([]string, error) {
	var result agentproto.SaveResult
	err := e.conn.Call(ctx, agentproto.MethodSave, agentproto.SaveParams{URIs: uris}, &result)
	return result.Saved, err
}
