package agentproto

import "agent-ls/internal/text"

// Review lists the changes that are neither kept nor reverted, of every turn under review.
type Review struct {
	// Revision grows with each new list, so that a client can tell which of two is the later.
	Revision int          `json:"revision"`
	Files    []ReviewFile `json:"files"`
	// More counts the files that a long list leaves out.
	More int `json:"more,omitzero"`
}

// ReviewFile is what is unreviewed in one file or folder. Fields that Change has too mean the same.
type ReviewFile struct {
	URI       string `json:"uri"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	OldURI    string `json:"oldUri,omitzero"`
	Directory bool   `json:"directory,omitzero"`
	Files     int    `json:"files,omitzero"`
	Observed  bool   `json:"observed,omitzero"`
	// Added and Removed count the lines of Hunks.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// TurnIDs is oldest first.
	TurnIDs []string `json:"turnIds"`
	Hunks   []Hunk   `json:"hunks"`
}

// ReviewParams are those of agent/review.
type ReviewParams struct {
	// AddTurnID takes a turn under review that another client ran.
	AddTurnID string `json:"addTurnId,omitzero"`
}

// ReviewSelection picks unreviewed changes to keep or revert. Each field that is set narrows it.
type ReviewSelection struct {
	URI string `json:"uri,omitzero"`
	// Range picks the hunks on its lines of URI.
	Range   *text.Range `json:"range,omitzero"`
	HunkIDs []string    `json:"hunkIds,omitzero"`
	TurnID  string      `json:"turnId,omitzero"`
	UndoOptions
}

// UndoOptions say how changes of several turns are taken back. Each is as in ChangesParams.
type UndoOptions struct {
	Force        bool `json:"force,omitzero"`
	DryRun       bool `json:"dryRun,omitzero"`
	KeepObserved bool `json:"keepObserved,omitzero"`
}

// KeepChangesResult says whether the selection held anything.
type KeepChangesResult struct {
	Found bool `json:"found"`
}

// RevertChangesResult adds whether the selection held anything.
type RevertChangesResult struct {
	UndoResult
	Found bool `json:"found"`
}

// ReviewBaseParams names a file under review.
type ReviewBaseParams struct {
	URI string `json:"uri"`
}

// ReviewBaseResult is a file's text without its unreviewed changes.
type ReviewBaseResult struct {
	Text string `json:"text"`
}
