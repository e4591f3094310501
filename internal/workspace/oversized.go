package workspace

import "agent-ls/internal/agentproto"

// MaxDocumentBytes is the largest open document that is mirrored. A larger one is read from its
// file, and cannot be changed, as its buffer may hold what the file lacks.
const MaxDocumentBytes = 64 << 20

// stopMirroring lasts until the document is opened again. Its caller holds w.mu.
func (w *Workspace) stopMirroring(uri, resolved string) {
	delete(w.docs, uri)
	w.oversized[uri] = resolved
}

func (w *Workspace) checkMirrored(c Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, resolved := range w.oversized {
		if resolved == c.Path.Real || c.From != nil && Within(c.From.Real, resolved) {
			return Errorf(agentproto.CodeFailed, "%s is open with more than the limit of %d MiB, so it cannot be changed. Ask the user to close it.",
				resolved, MaxDocumentBytes>>20)
		}
	}
	return nil
}
