package mirror

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Some file systems keep modification times in steps of two seconds, so a file that is
// younger than this can be rewritten without its time changing.
const modTimeStep = 2 * time.Second

// fileState identifies the text of a document's file. The zero value means that there is no file.
type fileState struct {
	sum            text.Sum
	legacyEncoding bool
	// info lets a later stat show that the file is unchanged. It is nil for a file younger than modTimeStep.
	info fs.FileInfo
}

func (s fileState) exists() bool { return s.sum != text.Sum{} }

func readFileState(real string) fileState {
	content, format, info := readFile(real)
	if info == nil {
		return fileState{}
	}
	state := fileState{sum: text.Fingerprint(content), legacyEncoding: format.IsLegacy()}
	if time.Since(info.ModTime()) > modTimeStep {
		state.info = info
	}
	return state
}

// refreshed returns the file's state now, without reading it where a stat shows no change.
func (s fileState) refreshed(real string) fileState {
	if s.info != nil {
		now, err := os.Stat(real)
		if err == nil && os.SameFile(now, s.info) && now.Size() == s.info.Size() && now.ModTime().Equal(s.info.ModTime()) {
			return s
		}
	}
	return readFileState(real)
}

// readFile reads the file of an open document. The info is nil where there is no regular file.
func readFile(real string) (string, text.Format, fs.FileInfo) {
	if !filepath.IsAbs(real) {
		return "", text.Format{}, nil
	}
	file, err := os.OpenFile(real, os.O_RDONLY|workspace.NonBlocking, 0)
	if err != nil {
		return "", text.Format{}, nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", text.Format{}, nil
	}
	raw := bytes.NewBuffer(make([]byte, 0, min(info.Size(), workspace.MaxFileBytes)+bytes.MinRead))
	_, _ = raw.ReadFrom(io.LimitReader(file, workspace.MaxFileBytes))
	content, format, err := text.Decode(raw.Bytes())
	if err != nil {
		content = raw.String()
	}
	return content, format, info
}

// SavedText returns what the file of an open document holds.
func SavedText(uri string) string {
	content, _, _ := readFile(workspace.RealOf(uri, true))
	return content
}

// pendingRead stands for one open or save whose file has yet to be read.
type pendingRead struct {
	// saved is the buffer as it was at the save. It is nil for an open.
	saved *Revision
}

// readPendingFiles reads the files of the documents that were just opened or saved. The buffer cannot stand in
// for its file, as an editor may open a document with unsaved text, or report a save after further typing.
func (m *Mirror) readPendingFiles() {
	m.readingFiles.Lock()
	defer m.readingFiles.Unlock()
	for _, doc := range m.documents(func(doc *document) bool { return doc.pendingRead != nil }) {
		file := readFileState(doc.real)
		cleanSum := file.sum
		if file.legacyEncoding && doc.pendingRead.saved != nil {
			// We may decode such a file differently from the editor, so its text would never equal the buffer's.
			cleanSum = doc.pendingRead.saved.fingerprint()
		}
		m.remember(doc.uri, func(live *document) {
			if live.pendingRead == doc.pendingRead {
				live.file, live.cleanSum, live.pendingRead = file, cleanSum, nil
			}
		})
	}
}

// withFileRead returns a copy of the document for which no read of its file is pending.
func (m *Mirror) withFileRead(doc document) document {
	for doc.pendingRead != nil {
		m.readPendingFiles()
		doc.pendingRead = nil
		m.remember(doc.uri, func(live *document) { doc = *live })
	}
	return doc
}

// remember runs under the lock on a document that is still open. Unlike updateDocument, it wakes nobody.
func (m *Mirror) remember(uri string, change func(live *document)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if live := m.docs[uri]; live != nil {
		change(live)
	}
}

// version is the workspace.Buffer.Version of a mirrored document.
type version struct {
	revision *Revision
	file     fileState
}

// describe compares a document with its file as that is now.
func (m *Mirror) describe(doc document) workspace.Buffer {
	doc = m.withFileRead(doc)
	file, bufferSum := doc.file.refreshed(doc.real), doc.latest.fingerprint()
	state := stateOf(doc, bufferSum, file)
	m.remember(doc.uri, func(live *document) {
		switch {
		case state == workspace.Saved && live.latest == doc.latest:
			// An editor may reload or save a buffer with no notification that says so.
			live.file, live.cleanSum, live.editedByAgent = file, bufferSum, false
		case file.sum == live.file.sum:
			// The file may have become old enough for its modification time to be trusted.
			live.file = file
		}
	})
	return workspace.Buffer{
		URI: doc.uri, Real: doc.real, Text: doc.latest.String(), State: state, HasFile: file.exists(),
		LegacyEncoding: doc.file.legacyEncoding, EditedByAgent: doc.editedByAgent, Version: version{doc.latest, file},
	}
}

func stateOf(doc document, bufferSum text.Sum, file fileState) workspace.BufferState {
	isClean, fileChanged := bufferSum == doc.cleanSum, file.sum != doc.file.sum
	// A buffer that was opened before its file existed is clean while it is empty.
	isNewAndEmpty := !doc.file.exists() && doc.latest.Text.Len() == 0
	switch {
	case bufferSum == file.sum, isClean && !fileChanged:
		return workspace.Saved
	case fileChanged && (isClean || isNewAndEmpty):
		return workspace.Outdated
	case fileChanged:
		return workspace.Diverged
	}
	return workspace.Unsaved
}
