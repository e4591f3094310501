package workspace

// Writes collects the files that the editor saves, or that Apply changes, while a command runs.
// Those changes are known not to be the command's.
type Writes struct {
	workspace *Workspace
	paths     map[string]bool
}

// WatchWrites starts collecting.
func (w *Workspace) WatchWrites() *Writes {
	writes := &Writes{w, map[string]bool{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes[writes] = struct{}{}
	return writes
}

// Close stops collecting, and returns the set of Path.Real that were written.
func (writes *Writes) Close() map[string]bool {
	w := writes.workspace
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.writes, writes)
	return writes.paths
}

// NoteChanges adds what a command has changed to the Writes of the commands that still run.
func (w *Workspace) NoteChanges(changes []Change) {
	for _, change := range changes {
		w.noteWrite(change.Path.Real)
	}
}

func (w *Workspace) noteWrite(real string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for writes := range w.writes {
		writes.paths[real] = true
	}
}
