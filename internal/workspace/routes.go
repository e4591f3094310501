package workspace

import (
	"context"
	"errors"
	"os"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// land makes one change: through the editor where a document is open, else on disk.
func (w *Workspace) land(ctx context.Context, c Change, throughEditor bool) error {
	w.noteWrite(c.Path.Real)
	if c.From != nil {
		w.noteWrite(c.From.Real)
		return w.move(ctx, *c.From, c.Path, throughEditor)
	}
	// Journaling took time, in which the user may have typed or another program written.
	now, buffer, err := w.load(c.Path, loadLimit(c.Before))
	if err != nil {
		return err
	}
	openedOrClosed := now.InBuffer != c.Before.InBuffer && now.Kind == File && c.Before.Loaded
	if !now.Same(c.Before) || openedOrClosed {
		return errChanged(c.Path.Name)
	}
	open, can := buffer != nil, w.buffers.Abilities()
	switch {
	case c.After.Kind == Absent && (open || throughEditor && can.Delete && c.Before.Kind == File):
		return w.buffers.Delete(ctx, w.URI(c.Path.Real))
	case c.After.Kind == Absent:
		return remove(c.Path)
	case c.After.Kind == File && open && (now.InBuffer || !restoresBuffer(c, *buffer)):
		return w.editBuffer(ctx, c, *buffer)
	case c.After.Kind == File && !open && throughEditor && isPlainText(c) && (now.Kind == File || can.Create):
		before, after, _ := c.Texts()
		err := w.buffers.EditUnopened(ctx, w.URI(c.Path.Real), before, after, c.Before.Kind == Absent)
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return replaceOnDisk(c)
}

// restoresBuffer reports whether a change gives a file the very text that its outdated buffer still shows.
// Then only the disk has anything to change.
func restoresBuffer(c Change, buffer Buffer) bool {
	content, _, err := c.After.Text()
	return err == nil && c.After.Loaded && text.Fingerprint(content) == text.Fingerprint(buffer.Text)
}

// editBuffer makes a change in an open document, and saves it where the user had no unsaved changes in it.
func (w *Workspace) editBuffer(ctx context.Context, c Change, buffer Buffer) error {
	after, _, err := c.After.Text()
	if err != nil || !c.After.Loaded {
		return Errorf(agentproto.CodeFailed, "%s is open, and its new content is not text. Ask the user to close it.", c.Path.Name)
	}
	edits := c.Edits
	if !c.Before.InBuffer || !c.After.InBuffer {
		// The change was planned for the file, whose line ends and offsets may differ from the buffer's.
		if strings.Contains(buffer.Text, "\n") {
			after = text.WithEOL(after, text.EOL(buffer.Text))
		}
		edits = nil
	}
	if edits == nil {
		edits = text.Diff(buffer.Text, after)
	}
	edits = text.Narrow(buffer.Text, edits)
	if len(edits) > 0 {
		if err := w.buffers.Edit(ctx, buffer, edits); err != nil {
			return err
		}
		// Saving must not take along what the user has typed since.
		if !buffer.HasUnsavedChanges() && w.CanSave() && w.bufferHolds(buffer.URI, after) {
			w.Save(ctx, []string{buffer.URI})
		}
	}
	if c.Before.Kind == File && c.After.Mode != c.Before.Mode && c.After.Mode != DefaultMode {
		return chmod(c.Path, c.After.Mode)
	}
	return nil
}

// bufferHolds reports whether an open document has this text, line ends aside.
func (w *Workspace) bufferHolds(uri, want string) bool {
	content, open := w.buffers.Text(uri)
	return open && (content.Equal(want) || text.WithEOL(content.String(), "\n") == text.WithEOL(want, "\n"))
}

func replaceOnDisk(c Change) error {
	if c.Before.Kind == Dir && c.After.Kind == Dir {
		return chmod(c.Path, c.After.Mode)
	}
	if c.Before.Kind == Dir || c.Before.Kind != Absent && c.After.Kind != File {
		if err := remove(c.Path); err != nil {
			return err
		}
	}
	switch c.After.Kind {
	case Dir:
		return makeDir(c.Path, c.After.Mode)
	case Link:
		return inParent(c.Path, func(dir *os.Root, name string) error { return dir.Symlink(string(c.After.Data), name) })
	}
	return writeFile(c.Path, c.After)
}

// isPlainText reports whether a change is of UTF-8 text. An editor might open anything else in the wrong encoding.
func isPlainText(c Change) bool {
	_, format, err := c.Before.Text()
	_, _, isText := c.Texts()
	return isText && err == nil && format.IsUTF8()
}

func (w *Workspace) move(ctx context.Context, from, to Path, throughEditor bool) error {
	if err := w.CheckVacant(from, to); err != nil {
		return err
	}
	if len(w.OpenBelow(from)) > 0 || throughEditor && w.buffers.Abilities().Rename {
		return w.buffers.Rename(ctx, w.URI(from.Real), w.URI(to.Real))
	}
	return rename(from, to)
}
