package history

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
)

// Conversation is for one goroutine at a time.
type Conversation struct {
	ID string
	// Head is the latest turn.
	Head string

	store  *Store
	title  string
	turns  map[string]*turn
	unlock func()
	log    *store.Log
	// size is the file's when it last equalled the memory. With unstored, the memory has more.
	size     int64
	unstored bool
	damaged  int
}

type turn struct {
	start   Start
	records []Record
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
	var lines []parsedLine
	for raw, whole := range store.Lines(data) {
		lines = append(lines, parsedLine{raw: raw, whole: whole})
	}
	iter.ForEach(lines, func(l *parsedLine) { l.ok = store.Decode(l.raw, &l.record) == nil })
	for i, l := range lines {
		switch {
		case l.ok && l.record.Turn != "":
			c.add(l.record)
		case l.whole && (i > 0 || !l.ok):
			if c.damaged++; c.Head != "" {
				c.turns[c.Head].damaged = true
			}
		}
	}
	c.size = int64(len(data))
}

func (c *Conversation) add(r Record) {
	t := c.turns[r.Turn]
	if t == nil {
		// A parent is always an earlier turn, so no damage can make a loop.
		t = &turn{start: Start{Parent: c.Head}}
		if r.Start != nil {
			t.start = *r.Start
		}
		if t.start.Parent != "" && c.turns[t.start.Parent] == nil {
			t.start.Parent = c.Head
		}
		c.turns[r.Turn], c.Head = t, r.Turn
	}
	t.records = append(t.records, r)
}

func (c *Conversation) matchesDisk() bool {
	info, err := os.Stat(c.store.path(c.ID, fileSuffix))
	return err == nil && info.Size() == c.size || err != nil && c.unstored
}

// Append adds a record. Where it cannot be stored, the conversation still goes on in memory.
func (c *Conversation) Append(r Record) (err error) {
	c.add(r)
	if c.log == nil {
		c.log, err = store.OpenLog(c.store.path(c.ID, fileSuffix), header{store.Header{Format: formatName, Version: formatVersion}, c.title})
	}
	if err == nil {
		err = c.log.Append(r)
	}
	c.unstored = c.unstored || err != nil
	return err
}

// Release lets others take the conversation.
func (c *Conversation) Release() {
	path := c.store.path(c.ID, fileSuffix)
	if c.log != nil {
		_ = c.log.Sync()
		_ = c.log.Close()
		c.log = nil
		// The file system's own clock is too coarse to order quick turns.
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	if info, err := os.Stat(path); err == nil {
		c.size = info.Size()
	}
	unlock := c.unlock
	if len(c.turns) > 0 {
		c.store.cache(c)
	} else {
		defer func() { _ = os.Remove(c.store.path(c.ID, lockSuffix)) }()
	}
	unlock()
}

// Start returns how a turn began.
func (c *Conversation) Start(turnID string) (Start, bool) {
	if t := c.turns[turnID]; t != nil {
		return t.start, true
	}
	return Start{}, false
}

// Damage describes the lines that could not be read, if any.
func (c *Conversation) Damage() string {
	if c.damaged == 0 {
		return ""
	}
	return fmt.Sprintf("This conversation's file is damaged: %d of its lines cannot be read and are left out. The file keeps them: %s",
		c.damaged, c.store.path(c.ID, fileSuffix))
}

// branch lists the turns from the first to the given one.
func (c *Conversation) branch(last string) []*turn {
	var turns []*turn
	for t := c.turns[last]; t != nil; t = c.turns[t.start.Parent] {
		turns = append(turns, t)
	}
	slices.Reverse(turns)
	return turns
}

// Events replays the latest branch. A turn that was cut short gets the events that it lacks,
// unless it is the last and still running.
func (c *Conversation) Events(running bool) []agentproto.Event {
	var events []agentproto.Event
	turns := c.branch(c.Head)
	for i, t := range turns {
		var open []string
		done := false
		for _, r := range t.records {
			for _, event := range r.events() {
				switch event.Type {
				case agentproto.EventToolCall:
					open = append(open, event.CallID)
				case agentproto.EventToolResult:
					open = slices.DeleteFunc(open, func(id string) bool { return id == event.CallID })
				case agentproto.EventDone:
					done = true
				}
				events = append(events, event)
			}
		}
		if done || running && i == len(turns)-1 {
			continue
		}
		for _, id := range open {
			result := &agentproto.ToolResult{Code: agentproto.CodeFailed, Message: interrupted}
			events = append(events, agentproto.Event{Type: agentproto.EventToolResult, CallID: id, Result: result})
		}
		events = append(events, agentproto.Event{Type: agentproto.EventDone, StopReason: agentproto.StopCancelled})
	}
	if damage := c.Damage(); damage != "" {
		events = append(events, agentproto.Event{Type: agentproto.EventNotice, Level: agentproto.LevelWarning, Message: damage})
	}
	return events
}

// HasEnded reports whether the latest turn recorded its end.
func (c *Conversation) HasEnded() bool {
	t := c.turns[c.Head]
	return t != nil && slices.ContainsFunc(t.records, func(r Record) bool {
		return slices.ContainsFunc(r.events(), func(e agentproto.Event) bool { return e.Type == agentproto.EventDone })
	})
}
