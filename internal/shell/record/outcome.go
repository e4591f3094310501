package record

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/workspace"
)

// MaxResultBytes is how much of one command's new content is copied at once. Undo copies the rest when it removes it.
const MaxResultBytes = 256 << 20

// Store keeps file contents for undo. It is the turn's journal.
type Store interface {
	// Store returns node with Stored and Size set. Equal contents get equal values of Stored.
	// After an error it takes up no space.
	Store(node workspace.Node, content io.Reader) (workspace.Node, error)
}

// CheckStore returns an error if a store has no room, as on a full disk. It writes some bytes and then makes the write
// fail, so that the store gives the space back.
func CheckStore(store Store) error {
	const trialBytes = 256 << 10
	errTrial := errors.New("only a trial")
	trial := io.MultiReader(bytes.NewReader(make([]byte, trialBytes)), failingReader{errTrial})
	if _, err := store.Store(workspace.Node{Kind: workspace.File}, trial); !errors.Is(err, errTrial) {
		return err
	}
	return nil
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// Outcome is what one command changed.
type Outcome struct {
	// Changes repeat the command when applied in order, and undo it when reverted from last to first.
	Changes []workspace.Change
	// Lost names what the command destroyed with no copy kept. Undo then leaves its new files, which may be the last copy.
	Lost []string
	// Taken names what the command wrote and someone else then changed or moved. It is not among the changes.
	Taken []string
	// Notes are sentences that say what else undo leaves.
	Notes []string
	// Ignored names the new files and folders that are ignored, and so stay.
	Ignored []string
}

// Collector builds the changes of an Outcome from the paths that may have changed.
type Collector struct {
	Workspace *workspace.Workspace
	Store     Store

	changes     []workspace.Change
	storedBytes int64
	// foldersLeftOut names the new folders that Changes has dropped.
	foldersLeftOut []string
}

// Add stores the new content of a file, and keeps the change unless the path turns out to be as it was.
func (c *Collector) Add(change workspace.Change) {
	before, after := change.Before, change.After
	mayBeSame := before.Stored != nil && before.Size == after.Size
	if after.Kind == workspace.File && (mayBeSame || c.storedBytes+after.Size <= MaxResultBytes) {
		if stored, err := storeFile(c.Workspace, c.Store, change.Path, after); err == nil {
			change.After = stored
			c.storedBytes += stored.Size
		}
	}
	if !same(before, change.After) {
		c.changes = append(c.changes, change)
	}
}

// Changes returns what was added, in the order of an Outcome. A folder that was made or removed for the sake of its
// contents is marked as implied.
func (c *Collector) Changes() []workspace.Change {
	c.dropFoldersOfOtherFiles()
	holdsChanges := map[string]bool{}
	for _, change := range c.changes {
		holdsChanges[filepath.Dir(change.Path.Real)] = true
	}
	for i, change := range c.changes {
		appearsOrGoes := change.Before.Kind == workspace.Absent || change.After.Kind == workspace.Absent
		c.changes[i].Implied = appearsOrGoes && isFolder(change) && holdsChanges[change.Path.Real]
	}
	slices.SortFunc(c.changes, inReplayOrder)
	return c.changes
}

// dropFoldersOfOtherFiles leaves out the new folders that hold something, but no change. Git does not see them, and undo could
// never remove them. The usual one is a cache that ignores its own contents, such as .pytest_cache.
func (c *Collector) dropFoldersOfOtherFiles() {
	// Contents come before their folder, so that a folder which holds only such folders goes too.
	slices.SortFunc(c.changes, func(a, b workspace.Change) int { return strings.Compare(b.Path.Real, a.Path.Real) })
	holdsChanges := map[string]bool{}
	var kept []workspace.Change
	for _, change := range c.changes {
		isNewFolder := change.Before.Kind == workspace.Absent && change.After.Kind == workspace.Dir
		if isNewFolder && !holdsChanges[change.Path.Real] && hasEntries(change.Path.Real) {
			c.foldersLeftOut = append(c.foldersLeftOut, change.Path.Name)
			continue
		}
		kept = append(kept, change)
		holdsChanges[filepath.Dir(change.Path.Real)] = true
	}
	c.changes = kept
}

func hasEntries(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) > 0
}

func isFolder(change workspace.Change) bool {
	return change.Before.Kind == workspace.Dir || change.After.Kind == workspace.Dir
}

func storeFile(ws *workspace.Workspace, store Store, p workspace.Path, node workspace.Node) (workspace.Node, error) {
	file, err := ws.Open(p)
	if err != nil {
		return node, err
	}
	defer file.Close()
	return store.Store(node, file)
}

func same(a, b workspace.Node) bool {
	if a.Stored != nil && b.Stored != nil {
		return a.Mode == b.Mode && a.Stored == b.Stored
	}
	return a.Mode == b.Mode && a.Same(b)
}

// inReplayOrder puts removals first, contents before their folder, and then the rest, a folder before its contents.
func inReplayOrder(a, b workspace.Change) int {
	switch aGoes, bGoes := a.After.Kind == workspace.Absent, b.After.Kind == workspace.Absent; {
	case aGoes && bGoes:
		return strings.Compare(b.Path.Real, a.Path.Real)
	case aGoes:
		return -1
	case bGoes:
		return 1
	}
	return strings.Compare(a.Path.Real, b.Path.Real)
}
