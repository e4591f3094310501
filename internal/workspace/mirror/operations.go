package mirror

// These are the methods of workspace.Buffers that change something through the editor.

import (
	"context"
	"errors"
	"os"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	saveTimeout = 10 * time.Second
	// How long the editor gets to reopen moved documents under their new names.
	reopenTimeout = time.Second
)

// Edit changes an open document, and marks it as edited by the agent.
func (m *Mirror) Edit(ctx context.Context, base workspace.Buffer, edits []text.Edit) error {
	found := base.Version.(version)
	if _, err := m.EditRevision(ctx, base.URI, found.revision, edits); err != nil {
		return err
	}
	m.updateDocument(base.URI, func(doc *document) {
		doc.editedByAgent = true
		if base.State == workspace.Outdated {
			// The edits included the file's newer text, so the buffer is now ahead of that file.
			doc.file, doc.cleanSum = found.file, found.file.sum
		}
	})
	return nil
}

// EditUnopened has the editor change a file. The editor may open it to do so, or write it.
func (m *Mirror) EditUnopened(ctx context.Context, uri, before, after string, create bool) error {
	real, edits := workspace.RealOf(uri, false), text.Narrow(before, text.Diff(before, after))
	send := func(ctx context.Context) (bool, error) {
		return m.editor.EditUnopened(ctx, uri, text.NewRope(before, false), edits, create)
	}
	err := m.sendAndConfirm(ctx, send, func() bool {
		if buffer, open := m.Find(real); open && buffer.State != workspace.Outdated {
			return text.Fingerprint(buffer.Text) == text.Fingerprint(after)
		}
		return readFileState(real).sum == text.Fingerprint(after)
	})
	if openedAs, open := m.URI(real); open && err == nil {
		m.updateDocument(openedAs, func(doc *document) { doc.editedByAgent = true })
	}
	return err
}

// Delete has the editor delete a file, so that it can close the buffer.
func (m *Mirror) Delete(ctx context.Context, uri string) error {
	real := workspace.RealOf(uri, false)
	send := func(ctx context.Context) (bool, error) { return m.editor.Delete(ctx, uri) }
	if err := m.sendAndConfirm(ctx, send, func() bool { return !exists(real) }); err != nil {
		return err
	}
	// Helix keeps the buffer open. Its text is in the undo journal, so it counts as clean and outdated from now on.
	m.update(func() {
		for _, doc := range m.docs {
			if doc.real == real {
				doc.cleanSum, doc.editedByAgent, doc.pendingRead = doc.latest.fingerprint(), false, nil
				doc.file = fileState{sum: doc.cleanSum}
			}
		}
	})
	return nil
}

// Rename has the editor move a file or folder, so that the buffers follow.
func (m *Mirror) Rename(ctx context.Context, oldURI, newURI string) error {
	from, to := workspace.RealOf(oldURI, false), workspace.RealOf(newURI, false)
	wereOpen := m.countBelow(from)
	send := func(ctx context.Context) (bool, error) { return m.editor.Rename(ctx, oldURI, newURI) }
	err := m.sendAndConfirm(ctx, send, func() bool {
		_, reopened := m.URI(to)
		return (reopened || exists(to)) && (!exists(from) || workspace.IsRespelling(from, to))
	})
	if err != nil {
		return err
	}
	// Until the documents are open again, the next edit would be written to the disk, under their buffers.
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	workspace.Await(ctx, m, func() bool { return m.countBelow(to) >= wereOpen })
	return nil
}

func (m *Mirror) countBelow(real string) (count int) {
	for _, buffer := range m.Below(real) {
		if !buffer.IsLeftOver() {
			count++
		}
	}
	return count
}

// Save asks the editor to save documents.
func (m *Mirror) Save(ctx context.Context, uris []string) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	saved, _ := m.editor.Save(ctx, uris)
	for _, uri := range saved {
		m.DidSave(uri)
	}
	// The caller is about to run a command, which may rewrite these files.
	m.readPendingFiles()
}

// sendAndConfirm sends a request, whose answer cannot be trusted, and waits until hasLanded sees its effect.
func (m *Mirror) sendAndConfirm(ctx context.Context, send func(context.Context) (bool, error), hasLanded func() bool) error {
	answering, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	applied, err := send(answering)
	switch {
	case hasLanded():
		return nil
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return workspace.ErrUnconfirmed
	case !applied || err != nil:
		return workspace.Refusal{Reason: err}
	}
	landing, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if !workspace.Await(landing, m, hasLanded) {
		return workspace.ErrUnconfirmed
	}
	return nil
}

func exists(real string) bool {
	_, err := os.Lstat(real)
	return err == nil
}
