package notebook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// WithCells returns the notebook's JSON after an edit of the text that Cells gave. What the text does not show,
// such as metadata and ids, stays byte for byte. So do a cell's outputs, unless all their lines were deleted.
func (n *Notebook) WithCells(cells string) (string, error) {
	sections, err := parseSections(cells, n.markers())
	if err != nil {
		return "", err
	}
	style := layoutOf(n.source)
	var encoded []string
	for i, old := range n.pair(sections) {
		if old == nil {
			encoded = append(encoded, style.encode(n.newCell(sections[i], i), 2))
		} else {
			encoded = append(encoded, old.updated(sections[i], style))
		}
	}
	if slices.EqualFunc(encoded, n.cells, func(raw string, c cell) bool { return raw == c.raw }) {
		return n.source, nil
	}
	list := "[]"
	if len(encoded) > 0 {
		list = "[" + style.newLine(2) + strings.Join(encoded, ","+style.newLine(2)) + style.newLine(1) + "]"
	}
	return withMember(n.source, "cells", list), nil
}

// pair finds the cell that each section stands for, or nil for a new one. A model may renumber the cells or
// give a new one a number that is taken, so equal text counts for more than the number does.
func (n *Notebook) pair(sections []section) []*cell {
	paired, taken := make([]*cell, len(sections)), make([]bool, len(n.cells))
	for _, fits := range []func(s section, number int, c cell) bool{
		func(s section, number int, c cell) bool { return s.number == number && s.text == c.text() },
		func(s section, _ int, c cell) bool { return s.text == c.text() },
		func(s section, number int, _ cell) bool { return s.number == number && s.keepsOutput },
		func(s section, number int, _ cell) bool { return s.number == number },
	} {
		for i, s := range sections {
			for j := 0; j < len(n.cells) && paired[i] == nil; j++ {
				if !taken[j] && s.cellType == n.cells[j].Type && fits(s, j+1, n.cells[j]) {
					paired[i], taken[j] = &n.cells[j], true
				}
			}
		}
	}
	return paired
}

func (c *cell) updated(s section, style layout) string {
	raw := c.raw
	if s.text != c.text() {
		raw = withMember(raw, "source", style.encode(slices.Collect(strings.Lines(s.text)), 3))
	}
	if !s.keepsOutput && c.shownOutput() != "" {
		raw = withMember(withMember(raw, "outputs", "[]"), "execution_count", "null")
	}
	return raw
}

func (n *Notebook) newCell(s section, index int) map[string]any {
	members := map[string]any{"cell_type": s.cellType, "metadata": map[string]any{}, "source": slices.Collect(strings.Lines(s.text))}
	if s.cellType == codeCell {
		members["outputs"], members["execution_count"] = []any{}, nil
	}
	if n.needsIDs {
		// The hash covers the notebook with its present ids, so no later edit makes the same id again.
		members["id"] = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, index, n.source)))
	}
	return members
}

// layout is how a file spaces its JSON. Its zero value puts all on one line.
type layout struct{ eol, indent string }

func layoutOf(source string) layout {
	_, rest, _ := strings.Cut(strings.TrimSpace(source), "\n")
	if rest == "" {
		return layout{}
	}
	return layout{eol: text.EOL(source), indent: rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]}
}

func (l layout) newLine(depth int) string { return l.eol + strings.Repeat(l.indent, depth) }

// encode writes a value that will stand at some depth of the file.
func (l layout) encode(value any, depth int) string {
	raw, _ := json.Marshal(value) // Maps and lists of strings always encode.
	encoded := json.RawMessage(raw)
	if l.eol != "" {
		_ = encoded.Indent(jsontext.WithIndent(l.indent))
	}
	return strings.ReplaceAll(string(encoded), "\n", l.newLine(depth))
}

// withMember replaces the value of one member of a valid JSON object, and leaves every other byte as it is.
func withMember(object, name, value string) string {
	decoder := jsontext.NewDecoder(strings.NewReader(object), json.Options)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		isWanted := strings.EqualFold(key.String(), name)
		var old jsontext.Value
		old, err = decoder.ReadValue()
		if end := int(decoder.InputOffset()); isWanted && err == nil {
			return object[:end-len(old)] + value + object[end:]
		}
	}
	return object
}
