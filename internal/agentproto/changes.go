package agentproto

import "agent-ls/internal/text"

// The kinds of Change.
const (
	ChangeCreate = "create"
	ChangeEdit   = "edit"
	ChangeMove   = "move"
	ChangeDelete = "delete"
)

// Change is what happened, or would happen, to one path.
type Change struct {
	URI    string `json:"uri"`
	Kind   string `json:"kind"`
	OldURI string `json:"oldUri,omitzero"`
	Diff   string `json:"diff"`
	// Directory is set where the path is one.
	Directory bool `json:"directory,omitzero"`
	// Files is set where the change stands for a created or deleted folder with this many files.
	Files int `json:"files,omitzero"`
	// More is set on the last change of a list that was cut short, and counts the files left out.
	More int `json:"more,omitzero"`
	// Observed is set where the change was only seen while a command ran, and so may be anyone's.
	Observed bool `json:"observed,omitzero"`
	// Before is the whole earlier text, in agent/changes and in a question; After in a question, and with WithAfter.
	Before *string `json:"before,omitzero"`
	After  *string `json:"after,omitzero"`
	// Hunks are those not undone, in agent/changes.
	Hunks []Hunk `json:"hunks,omitzero"`
}

// Hunk is a run of changed lines, located in the current text.
type Hunk struct {
	ID string `json:"id"`
	// TurnID is set in a Review.
	TurnID  string     `json:"turnId,omitzero"`
	Range   text.Range `json:"range"`
	OldText string     `json:"oldText"`
	NewText string     `json:"newText"`
	Kept    bool       `json:"kept,omitzero"`
	// Conflict is set where these lines have been changed again since.
	Conflict bool `json:"conflict,omitzero"`
}

// ChangesParams selects a turn, and for undo, redo and keep optionally some of its files or hunks.
type ChangesParams struct {
	TurnID         string   `json:"turnId,omitzero"`
	ConversationID string   `json:"conversationId,omitzero"`
	URIs           []string `json:"uris,omitzero"`
	HunkIDs        []string `json:"hunkIds,omitzero"`
	// Force undoes or redoes in spite of conflicts. The reverse operation gives back what it replaced.
	Force bool `json:"force,omitzero"`
	// DryRun reports what an undo or redo would do, and changes nothing.
	DryRun bool `json:"dryRun,omitzero"`
	// KeepObserved makes an undo leave observed changes, without asking.
	KeepObserved bool `json:"keepObserved,omitzero"`
	// KeepRunning lets a turn go on while part of it is undone or redone. Its model is told.
	KeepRunning bool `json:"keepRunning,omitzero"`
	// WithAfter adds each file's text as the turn left it to the result of agent/changes.
	WithAfter bool `json:"withAfter,omitzero"`
	// AskFirst is set within the server. An undo of observed changes then fails with a journal.ConsentError.
	AskFirst bool `json:"-"`
}

// ChangesResult has no TurnID where no turn has changes.
type ChangesResult struct {
	TurnID  string   `json:"turnId,omitzero"`
	Changes []Change `json:"changes"`
}

// UndoResult reports an undo or a redo. It has no TurnID where there was nothing to do.
type UndoResult struct {
	TurnID    string     `json:"turnId,omitzero"`
	Restored  []string   `json:"restored"`
	Conflicts []Conflict `json:"conflicts"`
	// Files says what is done to each file, with a large folder as one.
	Files []RestoredFile `json:"files,omitzero"`
	// Observed are those of Restored whose changes were only observed.
	Observed []string `json:"observed,omitzero"`
	// Unsaved are those of Restored whose buffers are restored, but whose files are not until they are saved.
	Unsaved []string `json:"unsaved,omitzero"`
	// Message sums up the whole result for the user.
	Message string `json:"message,omitzero"`
	// Notes say what an undo cannot take back, such as a commit.
	Notes []string `json:"notes,omitzero"`
}

// RestoredFile is one line in the list of what an undo or a redo does. Action is one of the kinds of Change.
type RestoredFile struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Action   string `json:"action"`
	Observed bool   `json:"observed,omitzero"`
}

// Conflict is a file that was left, whole or in part, as it is.
type Conflict struct {
	URI    string `json:"uri"`
	Reason string `json:"reason"`
	// HunkIDs are the hunks that were left.
	HunkIDs []string `json:"hunkIds,omitzero"`
	// CanForce is set if repeating the request with Force would override the conflict.
	CanForce bool `json:"canForce,omitzero"`
}

// DidChangeFilesParams says that a turn, an undo or a command changed files.
type DidChangeFilesParams struct {
	TurnID string   `json:"turnId"`
	URIs   []string `json:"uris"`
}

// CountFiles returns how many files a list of changes stands for, with those in folded folders and those left out.
func CountFiles(changes []Change) (files int) {
	for _, c := range changes {
		files += max(c.Files, 1) + c.More
	}
	return files
}
