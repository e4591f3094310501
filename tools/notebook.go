package tools

import (
	"strings"

	"agent-ls/internal/notebook"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// asNotebook returns nil for any other file. A broken notebook counts as plain text, so that it can be repaired.
func asNotebook(p workspace.Path, content string) *notebook.Notebook {
	if !notebook.HasExtension(p.Name) {
		return nil
	}
	book, _ := notebook.Parse(content)
	return book
}

// findEdits has find place a call's edits in the text that the caller was shown, and returns them as edits of the file.
// The two texts differ for a notebook, which a model reads as its cells.
func (e *Env) findEdits(f textFile, find func(shown string) ([]text.Edit, error)) ([]text.Edit, error) {
	book := asNotebook(f.path, f.text)
	if book == nil {
		return find(f.text)
	}
	if e.Model == nil {
		return findInJSON(f, find)
	}
	cells := book.Cells()
	edits, err := find(cells)
	if err != nil {
		// A search and a selection show the JSON, so the model may be quoting that.
		edits, errInJSON := findInJSON(f, find)
		if errInJSON == nil || isWorded(errInJSON) {
			return edits, errInJSON
		}
		return nil, err
	}
	after, err := book.WithCells(text.Apply(cells, edits))
	switch {
	case err != nil:
		return nil, errInvalidNotebook(f.path, err)
	case after == f.text && len(edits) > 0:
		return nil, failed("%s was not changed: the edit touches only saved output, cell numbers or spacing. Edit a cell's source.", f.path.Name)
	}
	return text.Diff(f.text, after), nil
}

func findInJSON(f textFile, find func(string) ([]text.Edit, error)) ([]text.Edit, error) {
	edits, err := find(f.text)
	if err != nil {
		return nil, err
	}
	if _, err := notebook.Parse(text.Apply(f.text, edits)); err != nil {
		return nil, errInvalidNotebook(f.path, err)
	}
	return edits, nil
}

// contentToWrite turns what a model writes to a notebook, its cells or its JSON, into valid JSON. It leaves all else as it is.
func (e *Env) contentToWrite(p workspace.Path, content string) (string, error) {
	if e.Model == nil || !notebook.HasExtension(p.Name) {
		return content, nil
	}
	if strings.HasPrefix(strings.TrimSpace(content), "{") {
		_, err := notebook.Parse(content)
		return content, errInvalidNotebook(p, err)
	}
	old, _ := e.loadText(p)
	book := asNotebook(p, old.text)
	if book == nil {
		book = asNotebook(p, notebook.Empty)
	}
	content, err := book.WithCells(content)
	return content, errInvalidNotebook(p, err)
}

func errInvalidNotebook(p workspace.Path, cause error) error {
	if cause == nil {
		return nil
	}
	return failed("%s was not changed, as it would not be a valid notebook: %v.", p.Name, cause)
}
