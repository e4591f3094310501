package background

import (
	"agent-ls/internal/shell"
	"agent-ls/internal/shell/outputlog"
)

// Scope is what a tool needs to run the commands of one conversation beside its jobs, and to start and find those.
type Scope struct {
	Table *Table
	// ConversationID is empty for a client's direct calls, which count as one conversation.
	ConversationID string
	// NewJournal returns the journal for one job.
	NewJournal func() Journal
	// NewRedactor returns what takes the providers' keys out of one stream of text.
	NewRedactor func() outputlog.Redactor
	// OutputDir holds the long output of commands.
	OutputDir string
}

// All returns the conversation's jobs, oldest first.
func (s Scope) All() []*ShellJob { return s.Table.of(s.ConversationID) }

// NewLog returns the log that keeps all of one command's output.
func (s Scope) NewLog() *outputlog.Log {
	return outputlog.New(s.OutputDir, s.ConversationID, s.NewRedactor())
}

// Loopback returns the loopback on which the conversation's jobs run, for a command to use until it calls release.
// It returns nil if none runs: the command is then alone, and any empty network will do.
func (s Scope) Loopback() (loopback *shell.Loopback, release func()) {
	return s.Table.loopbacks.join(s.ConversationID)
}
