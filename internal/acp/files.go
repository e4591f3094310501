package acp

// ACP does not say which files are open, and its only write replaces a whole file. Some clients answer a read from the
// disk, and yet replace an open buffer at a write. So:
//
//   - A file counts as open only where the client shows other text than the disk has. That proves that it shows its buffer.
//   - Any other file is written on disk, which harms no buffer. Only a client that is known to show its buffers gets those too.
//   - Every write follows a read that shows the text for which the change was planned (writes.go).

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	// A larger file, or one that the client does not show in time, is read from the disk.
	maxClientFileBytes = 4 << 20
	clientReadWait     = 10 * time.Second
	// maxFilesPerCall keeps a call that deletes a large folder from having the client open every file in it.
	maxFilesPerCall = 200
)

// files is the client's text as a workspace.Buffers.
type files struct {
	workspace.NoBuffers
	conn   *rpc.Conn
	client *client
	ws     *workspace.Workspace

	// talking is held across a read, and across a write with the read before it. Zed applies a write as the difference from
	// our last read, so a read in between would make it take back what the user has just typed. It guards known.
	talking sync.Mutex
	known   map[string]*knownFile

	mu sync.Mutex
	// readers are the running prompts. The client can only be asked in the name of one.
	readers []*reader
	// askedInCall holds the files that the client was asked for during the present call.
	askedInCall map[string]bool
	// changed holds the files that we have changed since the client was last asked for them.
	changed []string
}

type reader struct {
	ctx   context.Context
	began time.Time
	warn  func(string)
	// gaveUp says that the client let a read time out. files.talking guards it.
	gaveUp bool
}

// knownFile is what the client's answers have shown about one file.
type knownFile struct {
	// basis is the file's text from which the buffer descends, and diverged one that it is known to lack.
	basis, diverged        text.Sum
	differs, editedByAgent bool
	// bom is the byte order mark that the client showed as part of the text, if any. A write puts it back.
	bom string
}

type conversationKey struct{}

func withConversation(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, conversationKey{}, id)
}

func newFiles(conn *rpc.Conn, c *client) *files {
	return &files{conn: conn, client: c, known: map[string]*knownFile{}, askedInCall: map[string]bool{}}
}

// begin lets the client be asked until end is called. ctx is the prompt's, and names its conversation.
func (f *files) begin(ctx context.Context, warn func(string)) (end func()) {
	r := &reader{ctx: ctx, began: time.Now(), warn: warn}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers = append(f.readers, r)
	clear(f.askedInCall)
	return func() {
		f.compareChanged()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.readers = slices.DeleteFunc(f.readers, func(other *reader) bool { return other == r })
	}
}

// nextCall says that a tool call has ended.
func (f *files) nextCall() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.askedInCall)
}

func (f *files) noteChanged(uris []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changed = append(f.changed, uris[:min(len(uris), max(maxFilesPerCall-len(f.changed), 0))]...)
}

// compareChanged looks at the files that a prompt has changed, while it is still known that the change was not the user's
// own save. A later prompt can then tell a buffer that has missed the change from one that was edited after it.
func (f *files) compareChanged() {
	f.mu.Lock()
	changed := f.changed
	f.changed = nil
	clear(f.askedInCall)
	f.mu.Unlock()
	for _, uri := range changed {
		f.Find(workspace.RealOf(uri, false))
	}
}

// Find returns a file's buffer, if the client shows text that the file lacks.
func (f *files) Find(real string) (workspace.Buffer, bool) {
	f.talking.Lock()
	defer f.talking.Unlock()
	buffer, shown := f.look(f.readerFor(context.Background()), real)
	return buffer, shown && buffer.HasUnsavedChanges()
}

// Below knows only of the unsaved buffers that Find has come across.
func (f *files) Below(dir string) (buffers []workspace.Buffer) {
	f.talking.Lock()
	defer f.talking.Unlock()
	for _, real := range slices.Sorted(maps.Keys(f.known)) {
		if !f.known[real].differs || dir != "" && !workspace.Within(dir, real) {
			continue
		}
		if buffer, shown := f.look(f.readerFor(context.Background()), real); shown && buffer.HasUnsavedChanges() {
			buffers = append(buffers, buffer)
		}
	}
	return buffers
}

// readerFor returns the prompt that ctx belongs to, or else the one that began last. It is nil if none runs.
func (f *files) readerFor(ctx context.Context) *reader {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := ctx.Value(conversationKey{})
	for _, r := range slices.Backward(f.readers) {
		if id == nil || id == r.ctx.Value(conversationKey{}) {
			return r
		}
	}
	return nil
}

// look compares the client's text of a file with the disk's. The caller holds talking.
func (f *files) look(r *reader, real string) (buffer workspace.Buffer, shown bool) {
	if r == nil || r.gaveUp || !f.client.ClientCapabilities.FS.ReadTextFile {
		return buffer, false
	}
	_, _, isText := f.saved(real)
	if !isText || !f.mayAsk(real) {
		return buffer, false
	}
	before, _ := os.Lstat(real)
	whole, err := f.read(r, real)
	content := strings.TrimPrefix(whole, "\uFEFF")
	saved, disk, isText := f.saved(real)
	// A client that reads the disk differs from it too if the file was written meanwhile.
	wasWritten := before == nil || !before.ModTime().Equal(disk.Modified) || before.Size() != disk.Size
	if err != nil || !isText || !f.client.showsBuffers() && (wasWritten || isCutShort(content, saved)) {
		return buffer, false
	}

	known := f.known[real]
	if known == nil {
		known = &knownFile{}
		f.known[real] = known
	}
	state := known.compare(f.sum(content), f.sum(saved), disk.Modified.After(r.began))
	buffer = workspace.Buffer{URI: f.ws.URI(real), Real: real, Text: content, State: state, HasFile: true, EditedByAgent: known.editedByAgent}
	known.differs, known.bom = buffer.HasUnsavedChanges(), whole[:len(whole)-len(content)]
	return buffer, true
}

// compare works out a buffer's state. Between prompts, a file that changes is taken to have been saved from its buffer.
func (k *knownFile) compare(buffer, file text.Sum, fileChangedInPrompt bool) workspace.BufferState {
	switch {
	case buffer == file:
		*k = knownFile{basis: file}
		return workspace.Saved
	case file == k.basis:
		return workspace.Unsaved
	case buffer == k.basis:
		return workspace.Outdated
	case fileChangedInPrompt || file == k.diverged:
		k.diverged = file
		return workspace.Diverged
	}
	k.basis = file
	return workspace.Unsaved
}

// saved reads a file of the workspace from the disk. The client is asked only about UTF-8 text that exists, as clients
// answer "" for a missing file, and drop the bytes that they cannot decode.
func (f *files) saved(real string) (content string, disk workspace.Node, isText bool) {
	isInside := slices.ContainsFunc(f.ws.Folders(), func(folder workspace.Folder) bool { return workspace.Within(folder.Real, real) })
	if info, err := os.Lstat(real); !isInside || err != nil || !info.Mode().IsRegular() || info.Size() > maxClientFileBytes {
		return "", disk, false
	}
	p, err := f.ws.ResolveRecorded(real)
	if err != nil {
		return "", disk, false
	}
	disk, errLoad := f.ws.LoadSaved(p)
	content, format, errText := disk.Text()
	return content, disk, errLoad == nil && errText == nil && disk.Kind == workspace.File && format.IsUTF8()
}

func (f *files) mayAsk(real string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.askedInCall) < maxFilesPerCall {
		f.askedInCall[real] = true
	}
	return f.askedInCall[real] || f.known[real] != nil && f.known[real].differs
}

// read is not cancelled with its prompt, as a turn that is stopped must still see what became of its last write.
func (f *files) read(r *reader, real string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), clientReadWait)
	defer cancel()
	var reply struct{ Content *string }
	err := f.conn.Call(ctx, "fs/read_text_file", f.paramsFor(r, real), &reply)
	if errors.Is(err, context.DeadlineExceeded) {
		r.gaveUp = true
		r.warn("The editor did not show " + workspace.BaseName(f.ws.URI(real)) + " in time, so the rest of this turn sees only saved text.")
	}
	if err != nil || reply.Content == nil {
		return "", errors.Join(err, errors.New("the editor showed no text"))
	}
	return *reply.Content, nil
}

// paramsFor names a file as the client spells its folder, which may be through a link.
func (f *files) paramsFor(r *reader, real string) object {
	path, _ := workspace.FilePath(f.ws.URI(real))
	return object{"sessionId": r.ctx.Value(conversationKey{}), "path": path}
}

// sum is the same for texts that differ only in how clients read a file. Some drop the final line end.
func (f *files) sum(content string) text.Sum {
	if f.client.showsBuffers() {
		content += "." // Here a final line end is the user's typing, and must count.
	}
	return text.Fingerprint(withLF(content))
}

// withLF also converts a lone CR, as Zed and Python do.
func withLF(content string) string {
	return strings.ReplaceAll(text.WithEOL(content, "\n"), "\r", "\n")
}

// isCutShort reports whether a client may have left out the end of a file, or all of it. Writing that back would lose the rest.
func isCutShort(shown, saved string) bool {
	shown, saved = strings.TrimSuffix(withLF(shown), "\n"), strings.TrimSuffix(withLF(saved), "\n")
	return len(shown) < len(saved) && strings.HasPrefix(saved, shown)
}
