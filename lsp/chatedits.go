package lsp

import (
	"context"
	"errors"
	"strings"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

var errNoVerdict = errors.New("The editor never confirmed an edit of the chat file.")

func (w *chatWriter) keepWriting() error {
	s := w.server
	for refusals := 0; ; {
		changed, began := s.ws.Changed(), time.Now()
		w.mu.Lock()
		ended, hasHeading := w.ended, w.transcript.Heading != ""
		w.mu.Unlock()
		latest := s.ws.Latest(w.uri())
		switch {
		case ended && !hasHeading, ended && latest != nil && s.life.Err() != nil:
			return nil
		case ended && latest == nil:
			return w.writeClosedFile()
		case latest != nil && hasHeading && s.life.Err() == nil:
			wrote, err := w.write(latest)
			if errors.Is(err, errNoVerdict) {
				return err
			}
			if err == nil || latest.Next() != nil {
				refusals = 0
			} else if refusals++; refusals == maxRefusals {
				w.job.cancel()
				return errors.New("The editor refuses edits of the chat file, which may be read-only, so the turn was stopped.")
			}
			if err == nil && ended {
				if s.ws.CanSave() {
					s.ws.Save(s.life, []string{w.uri()})
				}
				return nil
			}
			if wrote {
				w.rest(time.Until(began.Add(editInterval)), err == nil)
				continue
			}
		}
		select {
		case <-w.wake:
		case <-changed:
		}
	}
}

// rest spaces edits out, but does not hold up the last one.
func (w *chatWriter) rest(duration time.Duration, unlessEnded bool) {
	timeout := time.After(duration)
	for {
		w.mu.Lock()
		ended := w.ended
		w.mu.Unlock()
		if ended && unlessEnded {
			return
		}
		select {
		case <-timeout:
			return
		case <-w.wake:
		}
	}
}

// write sends the one edit that the open file lacks, if any.
func (w *chatWriter) write(latest *workspace.Revision) (wrote bool, err error) {
	s := w.server
	w.retractCrossed(latest)
	if typed := w.catchUp(latest); typed {
		w.leaveCursor = true
		s.typing.note(w.uri())
	}
	base := w.revision
	before := base.Text.String()
	w.mu.Lock()
	edit, after, needed := w.place.Edit(before, w.transcript)
	w.drawn = !needed
	w.mu.Unlock()
	if !needed {
		w.place = after
		return false, nil
	}
	landed, err := s.ws.EditBuffer(s.life, w.uri(), base, []text.Edit{edit})
	if errors.Is(err, workspace.ErrUnconfirmed) {
		landed, err = w.awaitVerdict(base, edit)
	}
	if err != nil {
		if last, _, _ := base.Follow(0, 0); last != s.ws.Latest(w.uri()) {
			w.crossed = edit.New
		}
		return true, err
	}
	w.revision, w.place = landed, after
	if want, got := text.Apply(before, []text.Edit{edit}), landed.Text.String(); text.WithEOL(want, "\n") != text.WithEOL(got, "\n") {
		w.place.Start, w.place.End = workspace.Carry(want, got, after.Start, after.End)
	} else if want != got {
		w.place.Lose()
	}
	w.mu.Lock()
	w.lastLine = landed.Text.Position(w.place.Start, s.client.unit).Line
	w.mu.Unlock()
	s.publishDiagnostics()
	if !w.leaveCursor && landed.Next() == nil {
		// With the cursor below the answer, the view follows it, and the user can type on.
		end := landed.Text.Position(len(strings.TrimSuffix(landed.Text.String(), "\n")), s.client.unit)
		// The next edit would move that place, so it waits for the editor, though not for long.
		moving, cancel := context.WithTimeout(s.life, 2*editInterval)
		defer cancel()
		s.client.show(moving, w.uri(), &end)
	}
	w.leaveCursor = true
	return true, nil
}

// catchUp carries the place through what the user has typed, and reports whether they have.
func (w *chatWriter) catchUp(latest *workspace.Revision) (typed bool) {
	followed := w.revision
	if followed != nil && w.place.Start >= 0 {
		followed, w.place.Start, w.place.End = w.revision.Follow(w.place.Start, w.place.End)
	}
	if newest, _, _ := latest.Follow(0, 0); followed != newest {
		// The file was closed and opened again, or the place was lost before.
		w.place.Lose()
		w.revision = newest
		return false
	}
	typed, w.revision = followed != w.revision, followed
	return typed
}

// awaitVerdict never resends on a timeout, which would double the text. Emacs withholds its
// changes while the user types, so the next one that comes tells whether the edit is in. Stop ends the wait.
func (w *chatWriter) awaitVerdict(base *workspace.Revision, edit text.Edit) (*workspace.Revision, error) {
	s := w.server
	w.job.report("Waiting for the editor to confirm an edit of the chat file")
	if !s.ws.Await(w.ctx, func() bool { return s.ws.Latest(w.uri()) != base }) && s.life.Err() == nil {
		return nil, errNoVerdict
	}
	latest, _, _ := base.Follow(0, 0)
	if workspace.Shows(base.Text.String(), latest.Text.String(), []text.Edit{edit}) {
		return latest, nil
	}
	return nil, workspace.ErrRefused
}

// retractCrossed takes back an edit that crossed a reload. Neovim's versions start again then, so it
// applies the edit to the reloaded text, where its place means something else.
func (w *chatWriter) retractCrossed(latest *workspace.Revision) {
	crossed := w.crossed
	if w.crossed = ""; strings.TrimSpace(crossed) == "" {
		return
	}
	shown, words := latest.Text.String(), strings.TrimSpace(crossed)
	eol := text.EOL(shown)
	saved := strings.TrimSuffix(text.WithEOL(w.server.ws.SavedText(w.uri()), eol), eol) + eol
	undo := text.Narrow(shown, []text.Edit{{End: len(shown), New: saved}})
	// Anything more than our edit is the user's, and then it all stays for them to see.
	if strings.Count(shown, words) > strings.Count(saved, words) && undo[0].End-undo[0].Start <= len(crossed)+len(eol) {
		_, _ = w.server.ws.EditBuffer(w.server.life, w.uri(), latest, undo)
	}
}

// writeClosedFile completes the answer on disk, whatever part of the exchange was saved.
func (w *chatWriter) writeClosedFile() error {
	w.place.Lose()
	return w.server.changeChat(w.uri(), func(content string) text.Edit {
		edit, _, _ := w.place.Edit(content, w.transcript)
		return edit
	})
}
