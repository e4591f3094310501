package models

import "strings"

// The start of a key is held back only from this length on, or any word that ends in "s" would wait for the next.
const minHeldBytes = 4

// Redactor is Catalog.Redact for a text that comes in pieces, of which several may share a key.
type Redactor struct {
	catalog *Catalog
	// tail is the end of the text, as far as it could start a key. So many of its bytes are shown already.
	tail  string
	shown int
}

// Redactor starts one text.
func (c *Catalog) Redactor() *Redactor { return &Redactor{catalog: c} }

// Next takes a piece, and returns what can be shown now.
func (r *Redactor) Next(piece string) string {
	text, from := r.catalog.Redact(r.tail+piece), 0
	for from < min(r.shown, len(text)) && text[from] == r.tail[from] {
		from++
	}
	start, to := r.catalog.keys.startAtEnd(text), len(text)
	if len(text)-start >= minHeldBytes {
		to = max(start, from)
	}
	r.tail, r.shown = text[start:], to-start
	return text[from:to]
}

// Rest returns what was held back, and starts another text.
func (r *Redactor) Rest() string {
	rest := r.tail[r.shown:]
	r.tail, r.shown = "", 0
	return rest
}

// startAtEnd finds the longest end of text that starts a key.
func (r *keyring) startAtEnd(text string) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	start := len(text)
	for _, key := range r.longestFirst {
		for at := max(0, len(text)-len(key)); at < start; at++ {
			if text[at] == key[0] && strings.HasPrefix(key, text[at:]) {
				start = at
			}
		}
	}
	return start
}
