package workspace

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// How long the editor gets to reopen moved documents under their new names.
const reopenTimeout = time.Second

// land makes one change: through the editor where a document is open, else on disk.
func (w *Workspace) land(ctx context.Context, c Change, throughEditor bool) error {
	w.noteWrite(c.Path.Real)
	if c.From != nil {
		w.noteWrite(c.From.Real)
		return w.move(ctx, *c.From, c.Path, throughEditor)
	}
	// Journaling took time, in which the user may have typed or another program written.
	now, doc, err := w.load(c.Path, loadLimit(c.Before))
	if err != nil {
		return err
	} else if !now.Same(c.Before) || now.InBuffer != c.Before.InBuffer && now.Kind == File && c.Before.Loaded {
		return errChanged(c.Path.Name)
	}
	open, can := doc.latest != nil, w.editor.Abilities()
	switch {
	case c.After.Kind == Absent && (open || throughEditor && can.Delete && c.Before.Kind == File):
		return w.deleteInEditor(ctx, c.Path)
	case c.After.Kind == Absent:
		return remove(c.Path)
	case c.After.Kind == File && open && (now.InBuffer || !restoresBuffer(c, doc)):
		return w.editDocument(ctx, c, doc)
	case c.After.Kind == File && !open && throughEditor && isPlainText(c) && (now.Kind == File || can.Create):
		return w.editUnopened(ctx, c)
	}
	return replaceOnDisk(c)
}

// restoresBuffer reports whether a file that was deleted or rewritten under its buffer comes back
// as that still shows it. Only the disk then has anything to change.
func restoresBuffer(c Change, doc document) bool {
	content, _, err := c.After.Text()
	return err == nil && text.Fingerprint(content) == doc.latest.fingerprint()
}

func replaceOnDisk(c Change) error {
	if c.Before.Kind == Dir && c.After.Kind == Dir {
		return inParent(c.Path, func(dir *os.Root, name string) error { return dir.Chmod(name, c.After.Mode) })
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

func (w *Workspace) editDocument(ctx context.Context, c Change, doc document) error {
	after, _, err := c.After.Text()
	if err != nil {
		return Errorf(agentproto.CodeFailed, "%s is open, and its new content is not text. Ask the user to close it.", c.Path.Name)
	}
	state, disk := w.standingOf(doc)
	buffer, edits := doc.latest.whole(), c.Edits
	if !c.Before.InBuffer || !c.After.InBuffer {
		if strings.Contains(buffer, "\n") {
			after = text.WithEOL(after, text.EOL(buffer))
		}
		edits = nil
	}
	if edits == nil {
		edits = text.Diff(buffer, after)
	}
	if edits = text.Narrow(buffer, edits); len(edits) > 0 {
		if _, err := w.EditBuffer(ctx, doc.uri, doc.latest, edits); err != nil {
			return err
		}
		w.update(func() {
			if live := w.docs[doc.uri]; live != nil {
				live.editedByAgent = true
				if state == outdated {
					live.disk, live.cleanSum = disk, disk.sum
				}
			}
		})
	}
	// Saving must not take along what the user has typed since.
	if latest := w.Latest(doc.uri); len(edits) > 0 && (state == saved || state == outdated) && w.CanSave() && latest != nil && holds(latest, after) {
		w.Save(ctx, []string{doc.uri})
	}
	if c.Before.Kind == File && c.After.Mode != c.Before.Mode && c.After.Mode != DefaultMode {
		return inParent(c.Path, func(dir *os.Root, name string) error { return dir.Chmod(name, c.After.Mode) })
	}
	return nil
}

// isPlainText leaves out what an editor might decode wrongly.
func isPlainText(c Change) bool {
	_, format, err := c.Before.Text()
	_, _, isText := c.Texts()
	return isText && err == nil && format.IsUTF8()
}

func (w *Workspace) editUnopened(ctx context.Context, c Change) error {
	before, after, _ := c.Texts()
	edits := text.Narrow(before, text.Diff(before, after))
	uri := w.URI(c.Path.Real)
	err := w.askEditor(ctx, func(ctx context.Context) (bool, error) {
		return w.editor.EditUnopened(ctx, uri, text.NewRope(before, false), edits, c.Before.Kind == Absent)
	}, func() bool {
		now, err := w.Load(c.Path)
		content, _, _ := now.Text()
		return err == nil && now.Kind == File && text.Fingerprint(content) == text.Fingerprint(after)
	})
	if doc, open := w.buffer(c.Path); open && err == nil {
		w.update(func() {
			if live := w.docs[doc.uri]; live != nil {
				live.editedByAgent = true
			}
		})
	}
	return err
}

func (w *Workspace) deleteInEditor(ctx context.Context, p Path) error {
	err := w.askEditor(ctx, func(ctx context.Context) (bool, error) {
		return w.editor.Delete(ctx, w.URI(p.Real))
	}, func() bool { return !exists(p.Real) })
	if err == nil {
		// Helix keeps the buffer. Its text is in the journal, so from now on it is merely outdated.
		w.update(func() {
			for _, doc := range w.docs {
				if doc.real == p.Real {
					doc.cleanSum, doc.editedByAgent = doc.latest.fingerprint(), false
					doc.disk = diskState{sum: doc.cleanSum}
				}
			}
		})
	}
	return err
}

func (w *Workspace) move(ctx context.Context, from, to Path, throughEditor bool) error {
	if err := w.CheckVacant(from, to); err != nil {
		return err
	}
	open := w.OpenBelow(from)
	if len(open) == 0 && (!throughEditor || !w.editor.Abilities().Rename) {
		return rename(from, to)
	}
	newURI := w.URI(to.Real)
	err := w.askEditor(ctx, func(ctx context.Context) (bool, error) {
		return w.editor.Rename(ctx, w.URI(from.Real), newURI)
	}, func() bool {
		_, reopened := w.buffer(to)
		return (reopened || exists(to.Real)) && (!exists(from.Real) || isRespelling(from, to))
	})
	if err != nil {
		return err
	}
	// Until then, an edit would be written under the buffer.
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	w.Await(ctx, func() bool { return len(w.OpenBelow(to)) >= len(open) })
	return nil
}

// askEditor sends a request whose answer is not to be trusted, and waits until landed sees its effect.
func (w *Workspace) askEditor(ctx context.Context, send func(context.Context) (bool, error), landed func() bool) error {
	answering, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	applied, err := send(answering)
	switch {
	case landed():
		return nil
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return ErrUnconfirmed
	case !applied || err != nil:
		return refusal{err}
	}
	showing, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if !w.Await(showing, landed) {
		return ErrUnconfirmed
	}
	return nil
}
