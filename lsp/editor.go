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
)

// editor carries the workspace's changes to the client, one document to a request.
type editor struct{ *client }

func (e editor) Abilities() workspace.Abilities {
	can := func(operation string) bool { return slices.Contains(e.resourceOperations, operation) }
	return workspace.Abilities{Create: can("create"), Rename: can("rename"), Delete: can("delete"), Save: e.flags.Save}
}

func (e editor) Edit(ctx context.Context, docURI string, base *workspace.Revision, edits []text.Edit) (bool, error) {
	version := base.Version
	// Neovim does not check version 0. An untouched buffer accepts 1, and a touched one drops it.
	if version == 0 && e.name == "neovim" {
		version = 1
	}
	return e.apply(ctx, e.textEdit(docURI, &version, base.Text, edits))
}

func (e editor) EditUnopened(ctx context.Context, docURI string, base text.Rope, edits []text.Edit, create bool) (bool, error) {
	// Emacs holds every file with LF, and would save a CRLF as CR CR LF.
	if e.name == "eglot" {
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
	if e.name == "neovim" {
		edits = appendBeforeLastEOL(base, edits)
	}
	for _, edit := range edits {
		replaced := text.Range{Start: base.Position(edit.Start, e.unit), End: base.Position(edit.End, e.unit)}
		change.Edits = append(change.Edits, &protocol.TextEdit{Range: lspRange(replaced), NewText: edit.New})
	}
	return change
}

// appendBeforeLastEOL restates lines added at the very end, after which Neovim would add an empty one.
func appendBeforeLastEOL(base text.Rope, edits []text.Edit) []text.Edit {
	last, lines := len(edits)-1, base.LineCount()
	if last < 0 || lines < 2 || edits[last].Start != base.Len() || base.LineStart(lines-1) != base.Len() {
		return edits
	}
	at := base.LineStart(lines-2) + len(base.Line(lines-2))
	eol := "\r\n"[max(0, 2-(base.Len()-at)):]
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
	return e.apply(ctx, &protocol.DeleteFile{Kind: "delete", URI: uri.URI(docURI), Options: &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}})
}

// apply sets no label, which Neovim would print for every edit.
func (e editor) apply(ctx context.Context, changes ...protocol.DocumentChange) (bool, error) {
	var result struct {
		Applied       bool
		FailureReason string
	}
	err := e.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, &protocol.ApplyWorkspaceEditParams{Edit: protocol.WorkspaceEdit{DocumentChanges: changes}}, &result)
	if err == nil && !result.Applied && result.FailureReason != "" {
		err = errors.New(shorten(result.FailureReason))
	}
	return result.Applied, err
}

func (e editor) Save(ctx context.Context, uris []string) ([]string, error) {
	var result agentproto.SaveResult
	err := e.conn.Call(ctx, agentproto.MethodSave, agentproto.SaveParams{URIs: uris}, &result)
	return result.Saved, err
}
