package models

import "strings"

// Text that could be the start of a key is held back only from this length on. Otherwise every word that ends
// in "s", as "sk-" starts, would wait for the next piece.
const minHeldBytes = 4

// Redactor is Catalog.Redact for streamed text, in which a key may be split across pieces.
type Redactor struct {
	catalog *Catalog
	// tail is the end of the text that could be the start of a key. Next has returned its first shown bytes.
	tail  string
	shown int
}

// Redactor returns a redactor for one stream of text.
func (c *Catalog) Redactor() *Redactor { return &Redactor{catalog: c} }

// Next takes a piece, and returns what can be shown now.
func (r *Redactor) Next(piece string) string {
	text, from := r.catalog.Redact(r.tail+piece), 0
	// Skip what was returned before, as far as redaction has left it unchanged.
	for from < min(r.shown, len(text)) && text[from] == r.tail[from] {
		from++
	}
	start, to := r.catalog.keys.partialKeyStart(text), len(text)
	if len(text)-start >= minHeldBytes {
		to = max(start, from)
	}
	r.tail, r.shown = text[start:], to-start
	return text[from:to]
}

// Rest returns what was held back, and resets the redactor for another text.
func (r *Redactor) Rest() string {
	rest := r.tail[r.shown:]
	r.tail, r.shown = "", 0
	return rest
}

// partialKeyStart returns the offset of the longest suffix of text that is a prefix of a key, or len(text).
func (r *keyring) partialKeyStart(text string) int {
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
