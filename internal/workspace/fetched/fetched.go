// Package fetched is the buffers of an editor that can only be asked for one file's text, and be given a whole file.
// Package mirror is for an editor that pushes its documents to us.
//
// Such an editor does not say which files are open. Some answer a read from the disk, and yet replace an open buffer at a write. So:
//
//   - A file counts as open only where the editor shows other text than the disk has. That proves that it shows its buffer.
//   - Any other file is written on disk, which harms no buffer. Only an editor that is known to show its buffers gets those too.
//   - Every write follows a read that shows the text for which the change was planned (writes.go).
package fetched

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	// A larger file, or one that the editor does not show in time, is read from the disk.
	maxFileBytes = 4 << 20
	readWait     = 10 * time.Second
	// maxFilesPerCall keeps a call that deletes a large folder from having the editor open every file in it.
	maxFilesPerCall = 200
)

// Editor is how one turn reaches the editor. Read and Write are nil where it lacks them.
type Editor struct {
	Read  func(ctx context.Context, path string) (string, error)
	Write func(ctx context.Context, path, content string) error
	Warn  func(message string)
	// ShowsBuffers says that the editor is known to read from its buffers, and to merge a write into them.
	ShowsBuffers bool
}

// Buffers is a workspace.Buffers. It has no document open but between Begin and its end.
type Buffers struct {
	workspace.NoBuffers
	// Workspace must be set before Begin.
	Workspace *workspace.Workspace

	// talking is held across a read, and across a write with the read before it. Zed applies a write as the difference from
	// our last read, so a read in between would make it take back what the user has just typed. It guards known.
	talking sync.Mutex
	known   map[string]*knownFile

	mu sync.Mutex
	// readers are the running turns. The editor can only be asked in the name of one.
	readers []*reader
	// askedInCall holds the files that the editor was asked for during the present call.
	askedInCall map[string]bool
	// changed holds the files that we have changed since the editor was last asked for them.
	changed []string
}

type reader struct {
	Editor
	began time.Time
	// gaveUp says that the editor let a read time out. Buffers.talking guards it.
	gaveUp bool
}

// knownFile is what the editor's answers have shown about one file.
type knownFile struct {
	// basis is the file's text from which the buffer descends, and diverged one that it is known to lack.
	basis, diverged        text.Sum
	differs, editedByAgent bool
	// basisLines are the lines of basis.
	basisLines lineSet
	// bom is the byte order mark that the editor showed as part of the text, if any. A write puts it back.
	bom string
}

type readerKey struct{}

// New returns buffers that know no file yet.
func New() *Buffers {
	return &Buffers{known: map[string]*knownFile{}, askedInCall: map[string]bool{}}
}

// Begin lets the editor be asked until end is called. A change that is made with the returned context goes through this Editor.
func (b *Buffers) Begin(ctx context.Context, editor Editor) (_ context.Context, end func()) {
	r := &reader{Editor: editor, began: time.Now()}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.readers = append(b.readers, r)
	clear(b.askedInCall)
	return context.WithValue(ctx, readerKey{}, r), func() {
		b.compareChanged()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.readers = slices.DeleteFunc(b.readers, func(other *reader) bool { return other == r })
	}
}

// NextCall says that a tool call has ended.
func (b *Buffers) NextCall() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.askedInCall)
}

// NoteChanged says that a turn, an undo or a redo has changed files.
func (b *Buffers) NoteChanged(uris []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changed = append(b.changed, uris[:min(len(uris), max(maxFilesPerCall-len(b.changed), 0))]...)
}

// compareChanged looks at the files that a turn has changed, while it is still known that the change was not the user's
// own save. A later turn can then tell a buffer that has missed the change from one that was edited after it.
func (b *Buffers) compareChanged() {
	b.mu.Lock()
	changed := b.changed
	b.changed = nil
	clear(b.askedInCall)
	b.mu.Unlock()
	for _, uri := range changed {
		b.Find(workspace.RealOf(uri, false))
	}
}

// Find returns a file's buffer, if the editor shows text that the file lacks.
func (b *Buffers) Find(real string) (workspace.Buffer, bool) {
	b.talking.Lock()
	defer b.talking.Unlock()
	buffer, shown := b.look(b.readerFor(context.Background()), real)
	return buffer, shown && buffer.HasUnsavedChanges()
}

// Below knows only of the unsaved buffers that Find has come across.
func (b *Buffers) Below(dir string) (buffers []workspace.Buffer) {
	b.talking.Lock()
	defer b.talking.Unlock()
	for _, real := range slices.Sorted(maps.Keys(b.known)) {
		if !b.known[real].differs || dir != "" && !workspace.Within(dir, real) {
			continue
		}
		if buffer, shown := b.look(b.readerFor(context.Background()), real); shown && buffer.HasUnsavedChanges() {
			buffers = append(buffers, buffer)
		}
	}
	return buffers
}

// readerFor returns the turn that ctx belongs to, or else the one that began last. It is nil if none runs.
func (b *Buffers) readerFor(ctx context.Context) *reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := ctx.Value(readerKey{})
	for _, r := range slices.Backward(b.readers) {
		if own == nil || own == r {
			return r
		}
	}
	return nil
}

// look compares the editor's text of a file with the disk's. The caller holds talking.
func (b *Buffers) look(r *reader, real string) (buffer workspace.Buffer, shown bool) {
	if r == nil || r.gaveUp || r.Read == nil {
		return buffer, false
	}
	_, _, isText := b.saved(real)
	if !isText || !b.mayAsk(real) {
		return buffer, false
	}
	before, _ := os.Lstat(real)
	whole, err := b.read(r, real)
	content := strings.TrimPrefix(whole, "\uFEFF")
	saved, disk, isText := b.saved(real)
	// An editor that reads the disk differs from it too if the file was written meanwhile.
	wasWritten := before == nil || !before.ModTime().Equal(disk.Modified) || before.Size() != disk.Size
	if err != nil || !isText || !r.ShowsBuffers && (wasWritten || isCutShort(content, saved)) {
		return buffer, false
	}

	known := b.known[real]
	if known == nil {
		known = &knownFile{}
		b.known[real] = known
	}
	state := known.compare(r, content, saved, disk.Modified.After(r.began))
	buffer = workspace.Buffer{
		URI: b.Workspace.URI(real), Real: real, Text: content, State: state, HasFile: true, EditedByAgent: known.editedByAgent,
	}
	known.differs, known.bom = buffer.HasUnsavedChanges(), whole[:len(whole)-len(content)]
	return buffer, true
}

// compare works out a buffer's state. A file that changes between turns is taken to have been saved from its buffer,
// unless its new lines show otherwise.
func (k *knownFile) compare(r *reader, shown, saved string, fileChangedInTurn bool) workspace.BufferState {
	buffer, file, wasSeen := r.sum(shown), r.sum(saved), k.basis != text.Sum{}
	switch {
	case buffer == file:
		*k = knownFile{basis: file, basisLines: linesOf(saved)}
		return workspace.Saved
	case file == k.basis:
		return workspace.Unsaved
	case buffer == k.basis:
		return workspace.Outdated
	case fileChangedInTurn, file == k.diverged, wasSeen && cameFromElsewhere(k.basisLines, linesOf(saved), linesOf(shown)):
		k.diverged = file
		return workspace.Diverged
	}
	k.basis, k.basisLines = file, linesOf(saved)
	return workspace.Unsaved
}

// saved reads a file of the workspace from the disk. The editor is asked only about UTF-8 text that exists, as editors
// answer "" for a missing file, and drop the bytes that they cannot decode.
func (b *Buffers) saved(real string) (content string, disk workspace.Node, isText bool) {
	isInside := slices.ContainsFunc(b.Workspace.Folders(), func(folder workspace.Folder) bool { return workspace.Within(folder.Real, real) })
	if info, err := os.Lstat(real); !isInside || err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", disk, false
	}
	p, err := b.Workspace.ResolveRecorded(real)
	if err != nil {
		return "", disk, false
	}
	disk, errLoad := b.Workspace.LoadSaved(p)
	content, format, errText := disk.Text()
	return content, disk, errLoad == nil && errText == nil && disk.Kind == workspace.File && format.IsUTF8()
}

func (b *Buffers) mayAsk(real string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.askedInCall) < maxFilesPerCall {
		b.askedInCall[real] = true
	}
	return b.askedInCall[real] || b.known[real] != nil && b.known[real].differs
}

// read is not cancelled with its turn, as a turn that is stopped must still see what became of its last write.
func (b *Buffers) read(r *reader, real string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readWait)
	defer cancel()
	content, err := r.Read(ctx, b.pathFor(real))
	if errors.Is(err, context.DeadlineExceeded) {
		r.gaveUp = true
		r.Warn("The editor did not show " + workspace.BaseName(b.Workspace.URI(real)) + " in time, so the rest of this turn sees only saved text.")
	}
	return content, err
}

// pathFor names a file as the editor spells its folder, which may be through a link.
func (b *Buffers) pathFor(real string) string {
	path, _ := workspace.FilePath(b.Workspace.URI(real))
	return path
}

// sum is the same for texts that differ only in how editors read a file. Some drop the final line end.
func (r *reader) sum(content string) text.Sum {
	if r.ShowsBuffers {
		content += "." // Here a final line end is the user's typing, and must count.
	}
	return text.Fingerprint(text.WithLF(content))
}

// isCutShort reports whether an editor may have left out the end of a file, or all of it. Writing that back would lose the rest.
func isCutShort(shown, saved string) bool {
	shown, saved = strings.TrimSuffix(text.WithLF(shown), "\n"), strings.TrimSuffix(text.WithLF(saved), "\n")
	return len(shown) < len(saved) && strings.HasPrefix(saved, shown)
}
