package history

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/store"
)

// Conversation is a tree of turns, read from its file. It is not safe for concurrent use.
type Conversation struct {
	ID string
	// Head is the latest turn, or "" if the user has gone back to before the first.
	Head string

	store  *Store
	title  string
	turns  map[string]*turn
	unlock func()
	log    *store.Log
	// file is the file's size and time when the conversation was last released, or nil if it had no file.
	file fs.FileInfo
	// unstored holds the records that could not be written yet.
	unstored []Record
	// damaged counts the lines that could not be read.
	damaged int
}

type turn struct {
	id      string
	start   Start
	records []*Record
	damaged bool
}

func newConversation(s *Store, id string) *Conversation {
	return &Conversation{ID: id, store: s, turns: map[string]*turn{}}
}

func (c *Conversation) parse(data []byte) {
	type parsedLine struct {
		raw       []byte
		whole, ok bool
		record    Record
	}
	const shortLineBytes = 64
	lines := make([]parsedLine, 0, min(bytes.Count(data, []byte("\n")), len(data)/shortLineBytes))
	for raw, whole := range store.Lines(data) {
		lines = append(lines, parsedLine{raw: raw, whole: whole})
	}
	iter.ForEach(lines, func(l *parsedLine) { l.ok = store.Decode(l.raw, &l.record) == nil })
	for i := range lines {
		switch l := &lines[i]; {
		case l.ok && l.record.Turn != "":
			c.add(&l.record)
		case l.whole && !isHeader(l.raw):
			c.damaged++
			if c.Head != "" {
				c.turns[c.Head].damaged = true
			}
		}
	}
}

func isHeader(line []byte) bool {
	var h header
	return store.Decode(line, &h) == nil && h.Format == formatName
}

func (c *Conversation) add(r *Record) {
	t := c.turns[r.Turn]
	if t == nil {
		// Only a turn that was already read can be a parent, so a damaged file cannot create a cycle.
		t = &turn{id: r.Turn, start: Start{Parent: c.Head}}
		if r.Start != nil {
			t.start = *r.Start
		}
		if t.start.Parent != "" && c.turns[t.start.Parent] == nil {
			t.start.Parent = c.Head
		}
		c.turns[r.Turn], c.Head = t, r.Turn
	}
	t.records = append(t.records, r)
	if r.Rewound {
		c.Head = t.start.Parent
	}
}

// matchesDisk reports whether the file is as this process left it.
func (c *Conversation) matchesDisk() bool {
	now, err := os.Stat(c.store.path(c.ID, fileSuffix))
	if err != nil || c.file == nil {
		return err != nil && c.file == nil
	}
	return now.Size() == c.file.Size() && now.ModTime().Equal(c.file.ModTime())
}

// Append adds a record. If it cannot be written, the conversation goes on in memory, and the next successful Append
// writes it too.
func (c *Conversation) Append(r Record) (err error) {
	c.add(&r)
	c.unstored = append(c.unstored, r)
	if c.log == nil {
		c.log, err = store.OpenLog(c.store.path(c.ID, fileSuffix), header{store.Header{Format: formatName, Version: formatVersion}, c.title})
	}
	for err == nil && len(c.unstored) > 0 {
		err = c.log.Append(c.unstored[0])
		if err == nil {
			c.unstored = c.unstored[1:]
		}
	}
	return err
}

// Release syncs the file and lets others take the conversation.
func (c *Conversation) Release() {
	path := c.store.path(c.ID, fileSuffix)
	if c.log != nil {
		_ = c.log.Sync()
		_ = c.log.Close()
		c.log = nil
		// List sorts by modification time, and the file system's own clock is too coarse to order quick turns.
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	c.file, _ = os.Stat(path)
	unlock := c.unlock
	if len(c.turns) > 0 {
		c.store.cache(c)
	} else {
		defer func() { _ = os.Remove(c.store.path(c.ID, lockSuffix)) }()
	}
	unlock()
}

// Start returns the record that opened a turn, with Mode set to the turn's latest mode.
func (c *Conversation) Start(turnID string) (Start, bool) {
	t := c.turns[turnID]
	if t == nil {
		return Start{}, false
	}
	start := t.start
	if first := slices.IndexFunc(t.records, func(r *Record) bool { return r.Message != nil }); first >= 0 {
		start.Said = t.records[first].Said
	}
	for _, r := range t.records {
		start.Mode = cmp.Or(r.Mode, start.Mode)
		if r.Held != nil {
			start.Held = *r.Held
		}
	}
	// A held mode follows any later change, so that it never brings back a mode that the user has left.
	if start.Held.Mode != "" {
		start.Held.Mode = start.Mode
	}
	return start, true
}

// LastAsked is Start for the latest turn that the model saw, among a turn and those before it.
func (c *Conversation) LastAsked(turnID string) Start {
	start, _ := c.Start(turnID)
	for start.Local {
		start, _ = c.Start(start.Parent)
	}
	return start
}

// Damage describes the lines that could not be read, if any.
func (c *Conversation) Damage() string {
	if c.damaged == 0 {
		return ""
	}
	return fmt.Sprintf("This conversation's file is damaged: %d of its lines cannot be read and are left out. The file keeps them: %s",
		c.damaged, c.store.path(c.ID, fileSuffix))
}

// branch lists a turn and its ancestors, oldest first.
func (c *Conversation) branch(last string) []*turn {
	var turns []*turn
	for t := c.turns[last]; t != nil; t = c.turns[t.start.Parent] {
		turns = append(turns, t)
	}
	slices.Reverse(turns)
	return turns
}
