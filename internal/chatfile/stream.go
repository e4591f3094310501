package chatfile

import (
	"context"
	"errors"
	"strings"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/mirror"
)

const (
	// editInterval is the least time between two edits of a streaming answer. Editors keep up with about ten a second.
	editInterval = 100 * time.Millisecond
	// An editor that refuses maxRefusals edits in a row, while nothing is typed, has a read-only buffer.
	maxRefusals = 20
)

var (
	errNeverConfirmed = errors.New("The editor never confirmed an edit of the chat file.")
	errReadOnly       = errors.New("The editor refuses edits of the chat file, which may be read-only, so the turn was stopped.")
)

// keepFileUpToDate edits the chat file whenever it lacks part of the transcript. It returns when the turn has ended and
// the file is complete. While the file is closed nothing is written, until the end of the turn completes it on disk.
func (w *writer) keepFileUpToDate() error {
	c := w.chats
	for refusals := 0; ; {
		documentChanged, began := c.docs.Changed(), time.Now()
		turnEnded, hasHeading := w.progress()
		latest := c.docs.Latest(w.URI())
		isOpen, editorIsThere := latest != nil, c.session.Context().Err() == nil
		switch {
		case turnEnded && !hasHeading:
			return nil // The turn never started, so there is no answer.
		case turnEnded && !isOpen:
			return w.completeClosedFile()
		case turnEnded && !editorIsThere:
			return nil
		case isOpen && hasHeading && editorIsThere:
			sentEdit, err := w.editOnce(latest)
			if err == nil || latest.Next() != nil {
				refusals = 0 // An editor rightly refuses an edit that the user's typing has overtaken.
			} else {
				refusals++
			}
			switch {
			case errors.Is(err, errNeverConfirmed):
				return err
			case refusals == maxRefusals:
				w.job.Cancel()
				return errReadOnly
			case err == nil && turnEnded:
				if c.ws.CanSave() {
					c.ws.Save(c.session.Context(), []string{w.URI()})
				}
				return nil
			case sentEdit && err == nil:
				w.throttle(began.Add(editInterval))
				continue
			case sentEdit:
				time.Sleep(time.Until(began.Add(editInterval)))
				continue
			}
		}
		select {
		case <-w.wake:
		case <-documentChanged:
		}
	}
}

func (w *writer) progress() (turnEnded, hasHeading bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.turnEnded, w.transcript.Heading != ""
}

// throttle waits between two streamed edits. It returns early once the turn has ended.
func (w *writer) throttle(until time.Time) {
	timeout := time.After(time.Until(until))
	for {
		if turnEnded, _ := w.progress(); turnEnded {
			return
		}
		select {
		case <-timeout:
			return
		case <-w.wake:
		}
	}
}

// editOnce sends the one edit that brings the open file up to date, if it needs one.
func (w *writer) editOnce(latest *mirror.Revision) (sentEdit bool, err error) {
	c := w.chats
	w.retractEditAtClose(latest)
	if typed := w.followTyping(latest); typed {
		w.leaveCursor = true
		c.editor.NoteTyping(w.URI())
	}
	base := w.revision
	before := base.Text.String()
	w.mu.Lock()
	edit, placeAfter, needed := w.place.Edit(before, w.transcript)
	w.upToDate = !needed
	w.mu.Unlock()
	if !needed {
		w.place = placeAfter
		return false, nil
	}

	landed, err := c.docs.EditRevision(c.session.Context(), w.URI(), base, []text.Edit{edit})
	if errors.Is(err, workspace.ErrUnconfirmed) {
		landed, err = w.awaitConfirmation(base, edit)
	}
	if err != nil {
		if wasClosed := base.Newest() != c.docs.Latest(w.URI()); wasClosed {
			w.editAtClose = edit.New
		}
		return true, err
	}
	w.revision, w.place = landed, placeAfter
	w.correctPlace(text.Apply(before, []text.Edit{edit}), landed.Text.String())
	w.mu.Lock()
	w.lastLine = landed.Text.Position(w.place.Start, c.ws.Unit()).Line
	w.mu.Unlock()
	c.editor.AnswerMoved()
	if !w.leaveCursor && landed.Next() == nil {
		w.moveCursorToEnd(landed.Text)
	}
	w.leaveCursor = true
	return true, nil
}

// correctPlace allows for an editor whose text after our edit is not what we expected: the user typed at
// the same moment, or the editor changed the line ends.
func (w *writer) correctPlace(expected, actual string) {
	if text.WithEOL(expected, "\n") != text.WithEOL(actual, "\n") {
		w.place.Start, w.place.End = workspace.Carry(expected, actual, w.place.Start, w.place.End)
	} else if expected != actual {
		w.place.Lose()
	}
}

// moveCursorToEnd puts the cursor below the answer, so that the view follows the stream and the user can type on.
// The next edit would shift that position, so this waits for the editor, though not for long.
func (w *writer) moveCursorToEnd(content text.Rope) {
	c := w.chats
	end := content.Position(len(strings.TrimSuffix(content.String(), "\n")), c.ws.Unit())
	ctx, cancel := context.WithTimeout(c.session.Context(), 2*editInterval)
	defer cancel()
	c.editor.Show(ctx, w.URI(), &end)
}

// followTyping moves the place through whatever the user has typed since our last edit, and reports whether they typed.
func (w *writer) followTyping(latest *mirror.Revision) (typed bool) {
	followed := w.revision
	if followed != nil && w.place.Start >= 0 {
		followed, w.place.Start, w.place.End = w.revision.Follow(w.place.Start, w.place.End)
	}
	if newest := latest.Newest(); followed != newest {
		// The file was opened again or under a new name, or the place was already lost.
		w.place.Lose()
		w.revision = newest
		return false
	}
	typed = followed != w.revision
	w.revision = followed
	return typed
}

// awaitConfirmation learns the fate of an edit that the editor did not confirm in time. Sending it again could double
// the text. Emacs holds back its changes while the user types, so the next change tells whether the edit is in.
// Stopping the job ends the wait.
func (w *writer) awaitConfirmation(base *mirror.Revision, edit text.Edit) (*mirror.Revision, error) {
	c := w.chats
	w.job.Progress.Report("Waiting for the editor to confirm an edit of the chat file")
	changed := c.ws.Await(w.job.Context(), func() bool { return c.docs.Latest(w.URI()) != base })
	if !changed && c.session.Context().Err() == nil {
		return nil, errNeverConfirmed
	}
	if newest := base.Newest(); mirror.ShowsEdits(base.Text.String(), newest.Text.String(), []text.Edit{edit}) {
		return newest, nil
	}
	return nil, workspace.ErrRefused
}

// retractEditAtClose takes back an edit that arrived after the editor had reloaded the file. Neovim starts its version
// numbers again on a reload, so it applies that edit to the reloaded text, where the position means something else.
func (w *writer) retractEditAtClose(latest *mirror.Revision) {
	stray := w.editAtClose
	w.editAtClose = ""
	words := strings.TrimSpace(stray)
	if words == "" {
		return
	}
	shown := latest.Text.String()
	eol := text.EOL(shown)
	saved := strings.TrimSuffix(text.WithEOL(mirror.SavedText(w.URI()), eol), eol) + eol
	if strings.Count(shown, words) <= strings.Count(saved, words) {
		return
	}
	// If the buffer differs from its file by more than our edit, the user has typed too, and it all stays for them to see.
	backToSaved := text.Narrow(shown, []text.Edit{{End: len(shown), New: saved}})
	if backToSaved[0].End-backToSaved[0].Start <= len(stray)+len(eol) {
		_, _ = w.chats.docs.EditRevision(w.chats.session.Context(), w.URI(), latest, backToSaved)
	}
}

// completeClosedFile writes the answer to the disk, whatever part of the exchange the user had saved.
func (w *writer) completeClosedFile() error {
	w.place.Lose()
	return w.chats.edit(w.chats.findRenamed(w.URI(), w.marker()), func(content string) text.Edit {
		edit, _, _ := w.place.Edit(content, w.transcript)
		return edit
	})
}
