package lsptest

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

type documentChange struct {
	Kind, URI, OldURI, NewURI string
	TextDocument              struct {
		URI     string
		Version *int32
	}
	Edits []textEdit
}

type textEdit struct {
	Range   text.Range
	NewText string
}

// ApplyEdit does what the editor does with the params of workspace/applyEdit, and returns its answer.
func (e *Editor) ApplyEdit(params json.RawMessage) (any, error) {
	var request struct {
		Edit struct {
			DocumentChanges []documentChange
			Changes         map[string][]textEdit
		}
	}
	applied := true
	err := json.Unmarshal(params, &request)
	for uri, edits := range request.Edit.Changes {
		change := documentChange{Edits: edits}
		change.TextDocument.URI = uri
		request.Edit.DocumentChanges = append(request.Edit.DocumentChanges, change)
	}
	e.update(func() {
		for _, change := range request.Edit.DocumentChanges {
			if change.Kind == "" {
				applied = applied && (e.applyText(change) || e.config.Acts.ClaimsStaleEdits)
			} else {
				applied = applied && !e.config.Acts.NoFileOperations && e.applyOperation(change) == nil
			}
		}
	})
	return Args{"applied": applied}, err
}

func (e *Editor) applyText(change documentChange) bool {
	uri, acts := change.TextDocument.URI, e.config.Acts
	b := e.open(uri)
	if version := change.TextDocument.Version; version != nil && *version != b.version {
		// Neovim accepts version 1 for a buffer that has not changed since it was opened.
		tolerated := acts.Name == Neovim.Name && *version == 1 && b.version == 0
		if !tolerated {
			return false
		}
	}
	base := b.text
	for _, edit := range slices.Backward(change.Edits) {
		e.edit(b, text.Edit{Start: base.Offset(edit.Range.Start, acts.Unit), End: base.Offset(edit.Range.End, acts.Unit), New: edit.NewText})
	}
	// Skip a version, as Neovim does, so that the server cannot rely on counting them.
	b.version++
	if acts.ReportsLate {
		time.AfterFunc(reportDelay, func() { e.update(func() { e.report(uri, b) }) })
	} else {
		e.report(uri, b)
	}
	return true
}

func (e *Editor) applyOperation(change documentChange) error {
	path, _ := workspace.FilePath(change.URI)
	switch change.Kind {
	case "create":
		return os.WriteFile(path, nil, 0o644)
	case "delete":
		e.close(change.URI)
		return os.RemoveAll(path)
	}
	from, _ := workspace.FilePath(change.OldURI)
	to, _ := workspace.FilePath(change.NewURI)
	if err := os.Rename(from, to); err != nil {
		return err
	}
	for _, uri := range slices.Sorted(maps.Keys(e.buffers)) {
		if b := e.buffers[uri]; uri == change.OldURI || strings.HasPrefix(uri, change.OldURI+"/") {
			e.close(uri)
			e.show(change.NewURI+uri[len(change.OldURI):], b)
		}
	}
	return nil
}
