package history

import (
	"bufio"
	"errors"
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
	c.unlock, _ = s.lock(c.ID)
	return c
}

func titleOf(message string) string {
	title := []rune(strings.Join(strings.Fields(text.Cut(strings.TrimSpace(message), 8*maxTitleRunes)), " "))
	return string(title[:min(len(title), maxTitleRunes)])
}

// lock fails only with store.ErrBusy. Where the folder cannot be written, no one can write the conversation.
func (s *Store) lock(id string) (func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[id] {
		return nil, store.ErrBusy
	}
	unlockFile, err := store.Lock(s.path(id, lockSuffix))
	if errors.Is(err, store.ErrBusy) {
		return nil, err
	}
	s.taken[id] = true
	return func() {
		if unlockFile != nil {
			unlockFile()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.taken, id)
	}, nil
}

// Take opens a conversation for writing, until its Release. It fails with store.ErrBusy while anyone else has it.
func (s *Store) Take(id string) (*Conversation, error) {
	if !s.Has(id) {
		return nil, ErrNotFound
	}
	unlock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	c := s.takeCached(id)
	if c == nil || !c.matchesDisk() {
		if c, err = s.Read(id); err != nil {
			unlock()
			return nil, err
		}
	}
	c.unlock = unlock
	return c, nil
}

// Has reports whether the conversation exists, if only in memory.
func (s *Store) Has(id string) bool {
	if !store.IsID(id) {
		return false
	}
	s.mu.Lock()
	inMemory := s.taken[id] || slices.ContainsFunc(s.idle, func(c *Conversation) bool { return c.ID == id && c.unstored })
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

// Read loads a conversation as it is on disk, for looking at.
func (s *Store) Read(id string) (*Conversation, error) {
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

// Running reports whether any process has taken the conversation.
func (s *Store) Running(id string) bool {
	unlock, err := s.lock(id)
	if err == nil {
		unlock()
	}
	return err != nil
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

// List returns the conversations, newest first. It reads only each file's first line.
func (s *Store) List() []agentproto.Conversation {
	entries, _ := os.ReadDir(s.dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !strings.HasSuffix(e.Name(), fileSuffix) || !e.Type().IsRegular() })
	list := iter.Map(entries, func(e *fs.DirEntry) agentproto.Conversation {
		return s.describe(strings.TrimSuffix((*e).Name(), fileSuffix))
	})
	slices.SortFunc(list, func(a, b agentproto.Conversation) int {
		if order := b.UpdatedAt.Compare(a.UpdatedAt); order != 0 {
			return order
		}
		return strings.Compare(b.ConversationID, a.ConversationID)
	})
	return list
}

func (s *Store) describe(id string) agentproto.Conversation {
	row := agentproto.Conversation{ConversationID: id, Title: "(damaged)"}
	file, err := os.Open(s.path(id, fileSuffix))
	if err != nil {
		return row
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		row.UpdatedAt = info.ModTime().UTC().Truncate(time.Microsecond)
	}
	first, _ := bufio.NewReaderSize(file, 1024).ReadSlice('\n')
	var h header
	if store.Decode(first, &h) == nil && h.Version > formatVersion {
		row.Title = "(needs a newer agent-ls) " + h.Title
	} else if h.Format == formatName {
		row.Title = h.Title
	}
	return row
}
