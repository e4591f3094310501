package history

import (
	"bufio"
	"cmp"
	"context"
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
	// cachedConversations is how many conversations stay in memory between their turns.
	cachedConversations = 8
)

// ErrNotFound means that this workspace has no such conversation.
var ErrNotFound = errors.New("no such conversation")

// Store holds the conversations of one workspace. Other processes may share its folder.
type Store struct {
	dir string

	mu sync.Mutex
	// idle caches the conversations that nobody has taken, least recently used first.
	idle []*Conversation
	// taken holds the ids that this process has locked.
	taken map[string]bool
}

// NewStore returns the store in dir. It does no I/O.
func NewStore(dir string) *Store { return &Store{dir: dir, taken: map[string]bool{}} }

// FileOf returns the path at which a conversation is stored.
func (s *Store) FileOf(id string) string { return s.path(id, fileSuffix) }

func (s *Store) path(id, suffix string) string { return filepath.Join(s.dir, id+suffix) }

type newIDKey struct{}

// WithNewID makes Create use an id from store.NewID that no conversation has yet. It is for a protocol that names
// a conversation before its first message.
func WithNewID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, newIDKey{}, id)
}

// Create returns a new conversation, already taken. Its file is created by the first Append.
func (s *Store) Create(ctx context.Context, firstMessage string) *Conversation {
	id, isChosen := ctx.Value(newIDKey{}).(string)
	if !isChosen {
		id = store.NewID()
	}
	c := newConversation(s, id)
	c.title = titleOf(firstMessage)
	c.unlock, _ = s.lock(c.ID) // This cannot fail, as nobody can take a conversation that does not exist yet.
	return c
}

func titleOf(message string) string {
	title := []rune(strings.Join(strings.Fields(text.Cut(strings.TrimSpace(message), 8*maxTitleRunes)), " "))
	return string(title[:min(len(title), maxTitleRunes)])
}

// lock locks a conversation against this and other processes, and fails only with store.ErrBusy. If the lock file
// cannot be created, nobody can write the conversation's file either, so that error is ignored.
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

// Take opens a conversation for writing, until Release is called. It fails with store.ErrBusy if it is already taken.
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
		c, err = s.read(id)
		if err != nil {
			unlock()
			return nil, err
		}
	}
	c.unlock = unlock
	return c, nil
}

// has reports whether a conversation exists, on disk or only in memory.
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
	s.idle = append(s.idle, c)
	if len(s.idle) > cachedConversations {
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}

// View calls look with a conversation, even one that is taken. look must not keep or change it.
func (s *Store) View(id string, look func(c *Conversation, running bool)) error {
	if s.viewCached(id, look) {
		return nil
	}
	// The lock is checked before the read too. Otherwise a turn that ends during the read would look interrupted.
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

// List returns the conversations, newest first. It reads only each file's header, unless that is damaged.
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

// describe returns a conversation's row in the list, or the zero value if its file is missing or empty.
func (s *Store) describe(id string) agentproto.Conversation {
	info, err := os.Stat(s.path(id, fileSuffix))
	if err != nil || info.Size() == 0 {
		return agentproto.Conversation{}
	}
	return agentproto.Conversation{
		ConversationID: id, Title: s.title(id), UpdatedAt: info.ModTime().UTC().Truncate(time.Microsecond),
		Running: store.IsLocked(s.path(id, lockSuffix)),
	}
}

func (s *Store) title(id string) string {
	var h header
	if file, err := os.Open(s.path(id, fileSuffix)); err == nil {
		first, _ := bufio.NewReaderSize(io.LimitReader(file, maxHeaderBytes), 512).ReadBytes('\n')
		file.Close()
		_ = store.Decode(first, &h) // A damaged header leaves h empty, and the title then comes from the first message.
	}
	switch {
	case h.Version > formatVersion:
		return "(needs a newer agent-ls) " + h.Title
	case h.Format == formatName && h.Title != "":
		return h.Title
	}
	// A conversation that began with a bare command, such as /plan, takes its title from a later message.
	if c, err := s.read(id); err == nil {
		for _, t := range c.branch(c.Head) {
			if title := titleOf(t.said()); title != "" {
				return title
			}
		}
	}
	if h.Format == formatName {
		return ""
	}
	return "(damaged)"
}
