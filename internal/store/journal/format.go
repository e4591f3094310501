package journal

import (
	"io/fs"
	"slices"
	"time"
	"unicode/utf8"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// This file defines the stored format, which docs/storage.md describes. Every released version must
// keep opening. Version 2 only adds fields to version 1, so one set of types reads both.
var header = store.Header{Format: "agent-ls journal", Version: 2}

// line is one line of a log.
type line struct {
	Format  string `json:"format,omitzero"`
	Version int    `json:"version,omitzero"`

	Step *step `json:"step,omitzero"`
	// Landed and Failed give the outcome of steps, by number. A step in neither was interrupted.
	Landed []int  `json:"landed,omitempty"`
	Failed []int  `json:"failed,omitempty"`
	Mark   *mark  `json:"mark,omitzero"`
	Note   string `json:"note,omitzero"`
	// Command is true when a command starts, and false once its changes are recorded.
	Command *bool    `json:"command,omitzero"`
	Loss    *loss    `json:"loss,omitzero"`
	Summary *summary `json:"summary,omitzero"`
	Split   *split   `json:"split,omitzero"`
}

// step is one change of one path.
type step struct {
	Number   int        `json:"n"`
	Path     storedPath `json:"path"`
	From     storedPath `json:"from,omitzero"`
	Before   storedNode `json:"before,omitzero"`
	After    storedNode `json:"after,omitzero"`
	Implied  bool       `json:"implied,omitzero"`
	Observed bool       `json:"observed,omitzero"`
	// Command numbers the turn's commands from 1. It is 0 for the change of a file tool.
	Command int `json:"command,omitzero"`
}

// loss names what a command destroyed with no copy kept.
type loss struct {
	Command int      `json:"command"`
	Names   []string `json:"names"`
	// Taken names the command's results that are not in the journal, as someone else changed or moved them first.
	Taken []string `json:"taken,omitzero"`
}

// summary is written when a turn ends, or else before its first keep or undo.
// With it, reading the turn needs no diff.
type summary struct {
	Changes []netChange `json:"changes"`
}

// netChange merges steps of one file. A step that no netChange lists stands alone, and has no hunks.
type netChange struct {
	Steps []int `json:"steps"`
	// Before is the file before the first step, with whatever the user typed between the steps.
	Before storedNode `json:"before,omitzero"`
	Hunks  []hunk     `json:"hunks,omitempty"`
}

// hunk is a run of changed lines.
type hunk struct {
	ID string `json:"id"`
	// Old and New are byte ranges of the decoded text before and after the change.
	Old span `json:"old"`
	New span `json:"new"`
	// Typed is set on a piece of a split hunk. It holds the lines that the user inserted above the piece.
	Typed string `json:"typed,omitzero"`
}

// split replaces a hunk that the user has partly edited by pieces that can be undone separately.
type split struct {
	ID   string `json:"id"`
	Into []hunk `json:"into"`
}

// span is the half-open range of bytes or lines from Start to End.
type span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

func (s span) len() int                 { return s.End - s.Start }
func (s span) of(content string) string { return content[s.Start:s.End] }

// The values of mark.As.
const (
	markUndone = "undone"
	markRedone = "redone"
	markKept   = "kept"
	// markStarted is written just before a file is undone or redone. After a crash, it tells a
	// change that we took back from one that is missing for another reason, such as git stash.
	markStarted = "started"
	// markConflict records that the user was told why a change was left.
	markConflict = "conflict"
	// markDeclined records that the user chose to keep an observed change.
	markDeclined = "declined"
)

// mark records what has become of some changes.
type mark struct {
	As  string    `json:"as"`
	IDs []string  `json:"ids"`
	At  time.Time `json:"at"`
	// Name is the file as the model knows it.
	Name string `json:"name,omitzero"`
	// Displaced is set on markStarted. It holds, by id, content that is about to be replaced and that
	// the journal has no other copy of. Reversing the undo or redo puts that content back.
	Displaced map[string]storedNode `json:"displaced,omitempty"`
}

func (m mark) isToggle() bool { return m.As == markUndone || m.As == markRedone }

// storedPath holds a path in Text or, if it is not UTF-8 and JSON would garble it, in Bytes.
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

// storedNode is a workspace.Node. The zero value means that nothing is at the path.
type storedNode struct {
	Kind workspace.Kind `json:"kind,omitzero"`
	// Mode is the number that chmod takes. It is nil where the umask decided.
	Mode     *uint32 `json:"mode,omitzero"`
	InBuffer bool    `json:"inBuffer,omitzero"`
	Data     *blob   `json:"data,omitzero"`
	// Size and Modified, in Unix nanoseconds, identify a file that has no Data.
	Size     int64 `json:"size,omitzero"`
	Modified int64 `json:"modified,omitzero"`
}

// node returns the node without reading its content, which stays in the data file at dataPath.
func (n storedNode) node(dataPath string) (workspace.Node, error) {
	node := workspace.Node{Kind: n.Kind, Mode: loadMode(n.Mode), InBuffer: n.InBuffer, Size: n.Size}
	if n.Modified != 0 {
		node.Modified = time.Unix(0, n.Modified)
	} else {
		// No file has this size, so a file that cannot be identified equals no other.
		node.Size = -1
	}
	kinds := []workspace.Kind{workspace.Absent, workspace.File, workspace.Dir, workspace.Special}
	if n.Data != nil {
		kinds = []workspace.Kind{workspace.File, workspace.Link}
		node.Stored, node.Size = storedContent{dataPath, *n.Data}, n.Data.Size
	}
	if !slices.Contains(kinds, n.Kind) || n.Data != nil && n.Data.Size < 0 {
		return node, errDamaged
	}
	return node, nil
}

// specialBits maps Go's flags for the special permission bits to those of chmod.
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
