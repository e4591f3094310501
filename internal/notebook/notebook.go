// Package notebook shows a Jupyter notebook as plain text, cell after cell, and takes an edit of that text back
// into the JSON. So a model edits a notebook with the tools that it uses for any file.
//
// Start at Parse. cells.go has the text, and rewrite.go the way back.
package notebook

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"agent-ls/internal/json"
)

// Empty is a notebook with no cells, as Jupyter writes it.
const Empty = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

// The types of cell.
const (
	codeCell     = "code"
	markdownCell = "markdown"
	rawCell      = "raw"
)

// HasExtension reports whether a file is named as a notebook.
func HasExtension(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// Notebook is a file of format 4.
type Notebook struct {
	source string
	cells  []cell
	// needsIDs is set from format 4.5 on. An earlier format forbids ids.
	needsIDs bool
}

type cell struct {
	Type    string     `json:"cell_type"`
	Source  *multiline `json:"source"`
	Outputs []output   `json:"outputs"`

	raw string
}

// multiline is text, which a notebook stores as one string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(m))
	}
	var lines []string
	err := json.Unmarshal(raw, &lines)
	*m = multiline(strings.Join(lines, ""))
	return err
}

// Parse fails where the text is no valid notebook.
func Parse(source string) (*Notebook, error) {
	var file struct {
		Cells []json.RawMessage `json:"cells"`
		Major int               `json:"nbformat"`
		Minor int               `json:"nbformat_minor"`
	}
	if err := json.Unmarshal([]byte(source), &file); err != nil {
		return nil, err
	}
	if file.Major != 4 || file.Cells == nil {
		return nil, errors.New(`it needs "nbformat": 4 and a list of "cells"`)
	}
	n := &Notebook{source: source, needsIDs: file.Minor >= 5}
	for i, raw := range file.Cells {
		c, err := parseCell(raw)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		n.cells = append(n.cells, c)
	}
	return n, nil
}

func parseCell(raw json.RawMessage) (cell, error) {
	c := cell{raw: string(raw)}
	switch err := json.Unmarshal(raw, &c); {
	case err != nil:
		return c, err
	case c.Type != codeCell && c.Type != markdownCell && c.Type != rawCell:
		return c, errors.New(`its "cell_type" must be code, markdown or raw`)
	case c.Source == nil:
		return c, errors.New(`it needs a "source"`)
	case (c.Type == codeCell) != (c.Outputs != nil):
		return c, errors.New(`a code cell, and no other, has a list of "outputs"`)
	}
	return c, nil
}

// text is the cell's source without line ends at its end, which the text of cells cannot tell from spacing.
func (c cell) text() string { return strings.TrimRight(string(*c.Source), "\n") }
