package acp

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// clientWriteWait leaves room for a formatter, and for a client that asks the user once more.
const clientWriteWait = time.Minute

// Edit changes a buffer with unsaved text. The client may then save it.
func (f *files) Edit(ctx context.Context, base workspace.Buffer, edits []text.Edit) error {
	if !f.client.ClientCapabilities.FS.WriteTextFile {
		return mustSave(base.Real, "this editor takes no edits")
	}
	f.talking.Lock()
	defer f.talking.Unlock()
	r := f.readerFor(ctx)
	switch now, shown := f.look(r, base.Real); {
	case !shown || now.Text != base.Text:
		return workspace.ErrRefused
	case now.State == workspace.Diverged || now.State == workspace.Outdated:
		// The client would save the buffer over the file's own changes.
		return mustSave(base.Real, "also changed on disk")
	}
	return f.write(r, base.Real, base.Text, text.Apply(base.Text, edits))
}

func mustSave(real, why string) error {
	problem := filepath.Base(real) + " has unsaved changes and " + why
	return &workspace.Error{
		Code: agentproto.CodeFailed, Message: problem + ", so it was left as it is. Ask the user to save or reload it.",
		Summary: problem + ", so save or reload it first",
	}
}

// EditUnopened sends the change of a saved file to a client that shows its buffers, for its review and its undo stack.
// It leaves to the disk a file whose bytes the client might not keep, as with a BOM or mixed line ends.
func (f *files) EditUnopened(ctx context.Context, uri, before, after string, _ bool) error {
	if !f.client.showsBuffers() {
		return errors.ErrUnsupported
	}
	real := workspace.RealOf(uri, false)
	f.talking.Lock()
	defer f.talking.Unlock()
	r := f.readerFor(ctx)
	now, shown := f.look(r, real)
	saved, disk, isText := f.saved(real)
	eol := text.EOL(before)
	survives := func(content string) bool { return text.WithEOL(withLF(content), eol) == content }
	switch {
	case shown && now.HasUnsavedChanges(), isText && saved != before:
		return workspace.ErrRefused
	case !shown, now.State == workspace.Outdated, string(disk.Data) != before, !survives(before), !survives(after):
		return errors.ErrUnsupported
	}
	return f.write(r, real, now.Text, text.WithEOL(after, text.EOL(now.Text)))
}

// write replaces a text that the client has just shown. What it shows afterwards may differ from after, through its
// formatter or the user's typing. The journal keeps only our own change, so undo leaves those.
func (f *files) write(r *reader, real, before, after string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), clientWriteWait)
	defer cancel()
	params := f.paramsFor(r, real)
	params["content"] = f.known[real].bom + after
	err := f.conn.Call(ctx, "fs/write_text_file", params, nil)
	if err == nil {
		// If the file has changed, the client has saved it. So the buffer descends from it.
		saved, _, _ := f.saved(real)
		f.known[real].basis, f.known[real].editedByAgent = f.sum(saved), true
	}
	now, shown := f.look(r, real)
	isUnchanged := shown && now.Text == before
	switch {
	case err != nil && isUnchanged && ctx.Err() == nil:
		return workspace.Refusal{Reason: err}
	case err != nil, !shown, isUnchanged && before != after:
		return workspace.ErrUnconfirmed
	}
	return nil
}
