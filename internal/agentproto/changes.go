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
	// Before is the whole earlier text, in agent/changes and in a question; After only in a question.
	Before *string `json:"before,omitzero"`
	After  *string `json:"after,omitzero"`
	// Hunks are those not undone, in agent/changes.
	Hunks []Hunk `json:"hunks,omitzero"`
}

// Hunk is a run of changed lines, located in the current text.
type Hunk struct {
	ID      string     `json:"id"`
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
	// Notes say what an undo cannot take back, such as a commit.
	Notes []string `json:"notes,omitzero"`
}

// Conflict is a file that was left, whole or in part, as it is.
type Conflict struct {
	URI    string `json:"uri"`
	Reason string `json:"reason"`
}

// DidChangeFilesParams says that a turn, an undo or a command changed files.
type DidChangeFilesParams struct {
	TurnID string   `json:"turnId"`
	URIs   []string `json:"uris"`
}
