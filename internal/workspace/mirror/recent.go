package mirror

import (
	"cmp"
	"maps"
	"slices"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// visit is the user's last sign of life in a document: opening it, changing it, or asking for something at its cursor.
type visit struct {
	// order is higher for later visits.
	order  int
	offset int
}

// noteVisit must be called with m.mu held.
func (m *Mirror) noteVisit(doc *document, offset int) {
	m.visits++
	doc.visit = visit{m.visits, offset}
}

// Visit notes that the user's cursor is at a position, and returns that place. It reports false for a document that is not open.
func (m *Mirror) Visit(uri string, cursor text.Position) (at workspace.Place, open bool) {
	m.remember(uri, func(doc *document) {
		m.noteVisit(doc, doc.latest.Text.Offset(cursor, m.unit))
		at, open = doc.place(), true
	})
	return at, open
}

// Recent returns the last place that was visited in each open document, the latest first.
func (m *Mirror) Recent() []workspace.Place {
	m.mu.Lock()
	defer m.mu.Unlock()
	docs := slices.SortedFunc(maps.Values(m.docs), func(a, b *document) int { return cmp.Compare(b.visit.order, a.visit.order) })
	places := make([]workspace.Place, len(docs))
	for i, doc := range docs {
		places[i] = doc.place()
	}
	return places
}

func (doc *document) place() workspace.Place {
	return workspace.Place{URI: doc.uri, Real: doc.real, Text: doc.latest.Text, Offset: doc.visit.offset}
}
