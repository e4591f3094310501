package journal

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// docs/storage.md describes this format. Released versions must keep opening.
var header = store.Header{Format: "agent-ls journal", Version: 2}

// line is one line of a log.
type line struct {
	Format  string `json:"format,omitzero"`
	Version int    `json:"version,omitzero"`

	Step *step `json:"step,omitzero"`
	// Landed and Failed settle steps by number. A step in neither was interrupted.
	Landed []int  `json:"landed,omitempty"`
	Failed []int  `json:"failed,omitempty"`
	Mark   *mark  `json:"mark,omitzero"`
	Note   string `json:"note,omitzero"`
	// Command is true as one starts, and false once its changes are recorded.
	Command *bool `json:"command,omitzero"`
}

type step struct {
	Number   int        `json:"n"`
	Path     storedPath `json:"path"`
	From     storedPath `json:"from,omitzero"`
	Before   storedNode `json:"before,omitzero"`
	After    storedNode `json:"after,omitzero"`
	Implied  bool       `json:"implied,omitzero"`
	Observed bool       `json:"observed,omitzero"`
}

// storedPath keeps a name that is not UTF-8, which a JSON string would garble, in Bytes.
type storedPath struct {
	Text  string `json:"text,omitzero"`
	Bytes []byte `json:"bytes,omitzero"`
}

func storePath(p string) storedPath {
	if utf8.ValidString(p) {
		return storedPath{Text: p}
	}
	return storedPath{Bytes: []byte(p)}
}

func (p storedPath) String() string { return p.Text + string(p.Bytes) }

type storedNode struct {
	Kind workspace.Kind `json:"kind,omitzero"`
	// Mode is as chmod takes it, and unset where the umask decided.
	Mode     *uint32 `json:"mode,omitzero"`
	InBuffer bool    `json:"inBuffer,omitzero"`
	Data     *blob   `json:"data,omitzero"`
}

const markUndone, markRedone, markKept, markConflict = "undone", "redone", "kept", "conflict"

type mark struct {
	As  string    `json:"as"`
	IDs []string  `json:"ids"`
	At  time.Time `json:"at"`
	// Name is the file as the model knows it.
	Name string `json:"name,omitzero"`
}

var specialBits = map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}

func storeMode(mode fs.FileMode) *uint32 {
	if mode == workspace.DefaultMode {
		return nil
	}
	bits := uint32(mode.Perm())
	for flag, bit := range specialBits {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return &bits
}

func loadMode(bits *uint32) fs.FileMode {
	if bits == nil {
		return workspace.DefaultMode
	}
	mode := fs.FileMode(*bits).Perm()
	for flag, bit := range specialBits {
		if *bits&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

// contents is a turn's data file. Steps share most blobs, so each is read once.
type contents struct {
	file *io.SectionReader
	read map[blob][]byte
}

func (c *contents) of(b blob) ([]byte, error) {
	if content, found := c.read[b]; found {
		return content, nil
	}
	if b.Size < 0 || b.Size > c.file.Size() {
		return nil, errDamaged
	}
	content := make([]byte, b.Size)
	if read, _ := c.file.ReadAt(content, b.Offset); read < len(content) || crc32.ChecksumIEEE(content) != b.CRC {
		return nil, errDamaged
	}
	c.read[b] = content
	return content, nil
}

func (n storedNode) load(data *contents) (node workspace.Node, err error) {
	// No file has this size, so one that was not copied equals no other.
	node = workspace.Node{Kind: n.Kind, Mode: loadMode(n.Mode), InBuffer: n.InBuffer, Size: -1}
	switch hasData := n.Data != nil; {
	case hasData && (n.Kind == workspace.File || n.Kind == workspace.Link):
		node.Data, err = data.of(*n.Data)
		node.Loaded, node.Size = err == nil, n.Data.Size
	case hasData, !slices.Contains([]workspace.Kind{workspace.Absent, workspace.File, workspace.Dir, workspace.Special}, n.Kind):
		err = errDamaged
	}
	return node, err
}

// turnLog is a turn's log, summed up.
type turnLog struct {
	steps  []step
	landed map[int]bool // false for a step that failed, absent for one that was interrupted
	marks  []mark
	notes  []string
	// inCommand says that the log ends while a command runs.
	inCommand bool

	undone, kept, conflicted map[string]bool
}

func (j *Journal) readLog(ref Ref) (*turnLog, error) {
	path := j.path(ref, logSuffix)
	data, err := os.ReadFile(path)
	// One that was just removed is as good as empty.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("The undo journal cannot be read: %w", err)
	}
	if err := store.CheckVersion(path, data, header.Version); err != nil {
		return nil, err
	}
	return parseLog(data), nil
}

func parseLog(data []byte) *turnLog {
	log := &turnLog{landed: map[int]bool{}, undone: map[string]bool{}, kept: map[string]bool{}, conflicted: map[string]bool{}}
	damaged := false
	for raw, whole := range store.Lines(data) {
		var l line
		// With a garbled field name, a step would say that there was nothing before it.
		if store.DecodeStrictly(raw, &l) != nil {
			damaged = damaged || whole
			continue
		}
		for _, n := range l.Landed {
			log.landed[n] = true
		}
		for _, n := range l.Failed {
			log.landed[n] = false
		}
		switch {
		case l.Step != nil:
			log.steps = append(log.steps, *l.Step)
		case l.Mark != nil:
			log.note(*l.Mark)
		case l.Command != nil:
			log.inCommand = *l.Command
		case l.Note != "":
			log.notes = append(log.notes, l.Note)
		}
	}
	if damaged {
		log.notes = append(log.notes, "Part of this turn's journal is damaged, so some of its changes may remain.")
	}
	return log
}

func (l *turnLog) note(m mark) {
	l.marks = append(l.marks, m)
	for _, id := range m.IDs {
		switch m.As {
		case markUndone:
			l.undone[id] = true
			delete(l.kept, id)
			delete(l.conflicted, id)
		case markRedone:
			delete(l.undone, id)
			delete(l.conflicted, id)
		case markKept:
			l.kept[id] = true
		case markConflict:
			l.conflicted[id] = true
		}
	}
}
