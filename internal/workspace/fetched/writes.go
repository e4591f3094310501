package fetched

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// writeWait leaves room for a formatter, and for an editor that asks the user once more.
const writeWait = time.Minute

// Edit changes a buffer with unsaved text. The editor may then save it.
func (b *Buffers) Edit(ctx context.Context, base workspace.Buffer, edits []text.Edit) error {
	b.talking.Lock()
	defer b.talking.Unlock()
	r := b.readerFor(ctx)
	switch now, shown := b.look(r, base.Real); {
	case !shown || now.Text != base.Text:
		return workspace.ErrRefused
	case r.Write == nil:
		return mustSave(base.Real, "this editor takes no edits")
	case now.State == workspace.Diverged || now.State == workspace.Outdated:
		// The editor would save the buffer over the file's own changes.
		return mustSave(base.Real, "also changed on disk")
	}
	return b.write(r, base.Real, base.Text, text.Apply(base.Text, edits))
}

func mustSave(real, why string) error {
	problem := filepath.Base(real) + " has unsaved changes and " + why
	return &workspace.Error{
		Code: agentproto.CodeFailed, Message: problem + ", so it was left as it is. Ask the user to save or reload it.",
		Summary: problem + ", so save or reload it first",
	}
}

// EditUnopened sends the change of a saved file to an editor that shows its buffers, for its review and its undo stack.
// It leaves to the disk a file whose bytes the editor might not keep, as with a BOM or mixed line ends.
func (b *Buffers) EditUnopened(ctx context.Context, uri, before, after string, _ bool) error {
	r := b.readerFor(ctx)
	if r == nil || !r.ShowsBuffers {
		return errors.ErrUnsupported
	}
	real := workspace.RealOf(uri, false)
	b.talking.Lock()
	defer b.talking.Unlock()
	now, shown := b.look(r, real)
	saved, disk, isText := b.saved(real)
	eol := text.EOL(before)
	survives := func(content string) bool { return text.WithEOL(text.WithLF(content), eol) == content }
	switch {
	case shown && now.HasUnsavedChanges(), isText && saved != before:
		return workspace.ErrRefused
	case !shown, now.State == workspace.Outdated, string(disk.Data) != before, !survives(before), !survives(after):
		return errors.ErrUnsupported
	}
	return b.write(r, real, now.Text, text.WithEOL(after, text.EOL(now.Text)))
}

// write replaces a text that the editor has just shown. What it shows afterwards may differ from after, through its
// formatter or the user's typing. The journal keeps only our own change, so undo leaves those.
func (b *Buffers) write(r *reader, real, before, after string) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeWait)
	defer cancel()
	err := r.Write(ctx, b.pathFor(real), b.known[real].bom+after)
	if err == nil {
		// If the file has changed, the editor has saved it. So the buffer descends from it.
		saved, _, _ := b.saved(real)
		known := b.known[real]
		known.basis, known.basisLines, known.editedByAgent = r.sum(saved), linesOf(saved), true
	}
	now, shown := b.look(r, real)
	isUnchanged := shown && now.Text == before
	switch {
	case err != nil && isUnchanged && ctx.Err() == nil:
		return workspace.Refusal{Reason: err}
	case err != nil, !shown, isUnchanged && before != after:
		return workspace.ErrUnconfirmed
	}
	return nil
}
