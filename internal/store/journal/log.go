package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"agent-ls/internal/store"
)

// turnLog is a turn's log, parsed.
type turnLog struct {
	version int
	steps   []step
	// landed is false for a step that failed, and has no key for a step that was interrupted.
	landed map[int]bool
	marks  []mark
	notes  []string
	losses []loss
	// inCommand is set if the log ends while a command is running.
	inCommand bool
	// summary is nil until it is written, and in version 1.
	summary *summary
	// splits holds the pieces of each hunk that was split, by the hunk's id.
	splits map[string][]hunk
	// copies holds everything that was ever displaced, by id.
	copies map[string][]storedNode
	// status sums up the marks, by id.
	status map[string]status
	// interjections holds every mark and split with its place among the steps.
	interjections []interjection
}

// status is what has become of one hunk, or of one change that has no hunks.
type status struct {
	undone, kept, declined bool
	// reported is set if the user was told why the change was left.
	reported bool
	// started is set if an undo or redo of the change began, and its end was not recorded.
	started bool
	// toggledAt is when the change was last undone or redone.
	toggledAt time.Time
	// displaced is what the last undo or redo replaced, if that differed from the journal's version.
	// displacing is the same for the undo or redo that has started.
	displaced, displacing *storedNode
}

// isPending reports whether a change has yet to be taken in that direction.
func (l *turnLog) isPending(id string, way Direction) bool {
	return l.status[id].undone == (way == Redo)
}

func (j *Journal) readLog(ref Ref) (*turnLog, error) {
	path := j.path(ref, logSuffix)
	data, err := os.ReadFile(path)
	// Another process may just have pruned the log, which then counts as empty.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("The undo journal cannot be read: %w", err)
	}
	if err := store.CheckVersion(path, data, header.Version); err != nil {
		return nil, err
	}
	log := &turnLog{landed: map[int]bool{}, splits: map[string][]hunk{}, copies: map[string][]storedNode{}, status: map[string]status{}}
	damaged := false
	for raw, whole := range store.Lines(data) {
		var l line
		// Unknown fields count as damage. If "before" were garbled and skipped, undo would delete the file.
		if store.DecodeStrictly(raw, &l) == nil {
			log.add(l)
		} else if whole {
			damaged = true
		}
	}
	if damaged {
		log.notes = append(log.notes, "Part of this turn's journal is damaged, so some of its changes may remain.")
	}
	return log, nil
}

func (l *turnLog) add(next line) {
	l.version = max(l.version, next.Version)
	for _, n := range next.Landed {
		l.landed[n] = true
	}
	for _, n := range next.Failed {
		l.landed[n] = false
	}
	switch {
	case next.Step != nil:
		l.steps = append(l.steps, *next.Step)
	case next.Mark != nil:
		l.addMark(*next.Mark)
		l.interject(next.Mark.IDs, next.Mark.As == markKept)
	case next.Command != nil:
		l.inCommand = *next.Command
	case next.Note != "":
		l.notes = append(l.notes, next.Note)
	case next.Loss != nil:
		l.losses = append(l.losses, *next.Loss)
	case next.Summary != nil:
		l.summary = next.Summary
	case next.Split != nil:
		l.addSplit(*next.Split)
		l.interject([]string{next.Split.ID}, false)
	}
}

func (l *turnLog) interject(ids []string, onlyKeeps bool) {
	if len(l.steps) > 0 {
		l.interjections = append(l.interjections, interjection{l.steps[len(l.steps)-1].Number + 1, ids, onlyKeeps})
	}
}

func (l *turnLog) addMark(m mark) {
	l.marks = append(l.marks, m)
	for _, id := range m.IDs {
		s := l.status[id]
		switch m.As {
		case markUndone, markRedone:
			s = status{undone: m.As == markUndone, toggledAt: m.At, displaced: s.displacing}
		case markKept:
			s.kept = true
		case markDeclined:
			s.declined = true
		case markConflict:
			s.reported, s.started, s.displacing = true, false, nil
		case markStarted:
			s.started, s.displacing = true, nil
			if node, found := m.Displaced[id]; found {
				s.displacing, l.copies[id] = &node, append(l.copies[id], node)
			}
		}
		l.status[id] = s
	}
}

func (l *turnLog) addSplit(s split) {
	l.splits[s.ID] = s.Into
	whole := l.status[s.ID]
	for _, piece := range s.Into {
		l.status[piece.ID] = status{kept: whole.kept || l.status[piece.ID].kept, declined: whole.declined}
	}
}
