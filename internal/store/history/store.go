package history

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/text"
)

const (
	fileSuffix, lockSuffix = ".jsonl", ".lock"
	maxTitleRunes          = 80
	maxHeaderBytes         = 64 << 10
	// So many conversations stay in memory between their turns.
	cachedConversations = 8
)

// ErrNotFound says that this workspace has no such conversation.
var ErrNotFound = errors.New("no such conversation")

// Store holds the conversations of one workspace. Other processes may share its folder.
type Store struct {
	dir string

	mu    sync.Mutex
	idle  []*Conversation // least recently used first
	taken map[string]bool
}

// NewStore does no I/O.
func NewStore(dir string) *Store { return &Store{dir: dir, taken: map[string]bool{}} }

func (s *Store) path(id, suffix string) string { return filepath.Join(s.dir, id+suffix) }

// Create takes a new conversation, which reaches the disk with its first record.
func (s *Store) Create(firstMessage string) *Conversation {
	c := newConversation(s, store.NewID())
	c.title = titleOf(firstMessage)
	c.unlock, _ = s.lock(c.ID) // No one else knows the id yet.
	return c
}

func titleOf(message string) string {
	title := []rune(strings.Join(strings.Fields(text.Cut(strings.TrimSpace(message), 8*maxTitleRunes)), " "))
	return string(title[:min(len(title), maxTitleRunes)])
}

// lock fails only with store.ErrBusy. Where the folder cannot be written, no one can write the conversation.
func (s *Store) lock(id string) (func(), error) {
	s.mu.Lock()
	busy := s.taken[id]
	s.taken[id] = true
	s.mu.Unlock()
	if busy {
		return nil, store.ErrBusy
	}
	unlockFile, err := store.Lock(s.path(id, lockSuffix))
	unlock := func() {
		if unlockFile != nil {
			unlockFile()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.taken, id)
	}
	if errors.Is(err, store.ErrBusy) {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Take opens a conversation for writing, until its Release. It fails with store.ErrBusy while anyone else has it.
func (s *Store) Take(id string) (*Conversation, error) {
	if !s.has(id) {
		return nil, ErrNotFound
	}
	unlock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	c := s.takeCached(id)
	if c == nil || !c.matchesDisk() {
		if c, err = s.read(id); err != nil {
			unlock()
			return nil, err
		}
	}
	c.unlock = unlock
	return c, nil
}

// has reports whether the conversation exists, if only in memory.
func (s *Store) has(id string) bool {
	if !store.IsID(id) {
		return false
	}
	s.mu.Lock()
	inMemory := s.taken[id] || slices.ContainsFunc(s.idle, func(c *Conversation) bool { return c.ID == id && len(c.unstored) > 0 })
	s.mu.Unlock()
	_, err := os.Stat(s.path(id, fileSuffix))
	return inMemory || err == nil
}

func (s *Store) takeCached(id string) *Conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.idle, func(c *Conversation) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	c := s.idle[i]
	s.idle = slices.Delete(s.idle, i, i+1)
	return c
}

func (s *Store) cache(c *Conversation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle = append(s.idle, c); len(s.idle) > cachedConversations {
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}

// View shows look a conversation, taken or not. look must not keep or change it.
func (s *Store) View(id string, look func(c *Conversation, running bool)) error {
	if s.viewCached(id, look) {
		return nil
	}
	// Asked first, so that a turn which ends meanwhile is not taken for one that was cut short.
	running := store.IsID(id) && store.IsLocked(s.path(id, lockSuffix))
	c, err := s.read(id)
	if err == nil {
		look(c, running || store.IsLocked(s.path(id, lockSuffix)))
	}
	return err
}

func (s *Store) viewCached(id string, look func(*Conversation, bool)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.idle, func(c *Conversation) bool { return c.ID == id && c.matchesDisk() })
	if i >= 0 {
		look(s.idle[i], false)
	}
	return i >= 0
}

func (s *Store) read(id string) (*Conversation, error) {
	if !store.IsID(id) {
		return nil, ErrNotFound
	}
	data, err := os.ReadFile(s.path(id, fileSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	if err := store.CheckVersion(s.path(id, fileSuffix), data, formatVersion); err != nil {
		return nil, err
	}
	c := newConversation(s, id)
	c.parse(data)
	return c, nil
}

// Delete removes a conversation that no one has taken.
func (s *Store) Delete(id string) error {
	c, err := s.Take(id)
	if err != nil {
		return err
	}
	err = os.Remove(s.path(id, fileSuffix))
	c.unlock()
	_ = os.Remove(s.path(id, lockSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// List returns the conversations, newest first. Of a sound file it reads only the first line.
func (s *Store) List() []agentproto.Conversation {
	entries, _ := os.ReadDir(s.dir)
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), fileSuffix); ok && store.IsID(id) && entry.Type().IsRegular() {
			ids = append(ids, id)
		}
	}
	list := iter.Map(ids, func(id *string) agentproto.Conversation { return s.describe(*id) })
	list = slices.DeleteFunc(list, func(row agentproto.Conversation) bool { return row.ConversationID == "" })
	slices.SortFunc(list, func(a, b agentproto.Conversation) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(b.ConversationID, a.ConversationID))
	})
	return list
}

// describe returns no row for a file that is gone, or was never written.
func (s *Store) describe(id string) agentproto.Conversation {
	info, err := os.Stat(s.path(id, fileSuffix))
	if err != nil || info.Size() == 0 {
		return agentproto.Conversation{}
	}
	return agentproto.Conversation{ConversationID: id, Title: s.title(id), UpdatedAt: info.ModTime().UTC().Truncate(time.Microsecond)}
}

func (s *Store) title(id string) string {
	var h header
	if file, err := os.Open(s.path(id, fileSuffix)); err == nil {
		first, _ := bufio.NewReaderSize(io.LimitReader(file, maxHeaderBytes), 512).ReadBytes('\n')
		file.Close()
		_ = store.Decode(first, &h) // What is missing is handled below.
	}
	switch {
	case h.Version > formatVersion:
		return "(needs a newer agent-ls) " + h.Title
	case h.Format == formatName:
		return h.Title
	}
	if c, err := s.read(id); err == nil && c.Head != "" {
		return cmp.Or(titleOf(c.branch(c.Head)[0].said()), "(damaged)")
	}
	return "(damaged)"
}
