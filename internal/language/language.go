// Package language is what the project's language servers know: diagnostics, definitions, symbols and renames.
//
// Tools use the Servers interface, below. Borrowed implements it with the servers that the editor already runs, and
// Combined (combined.go, check.go) adds servers of our own for what those leave out.
//
// A server of our own is a row of catalog.go. The Pool (pool.go) starts it at first need, as a process in the sandbox
// (process.go). Before each question it is told what has changed (documents.go). diagnostics.go knows when it has answered.
package language

import (
	"context"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// Servers answers questions about code. Positions are in the workspace's unit.
type Servers interface {
	// Flags says whether Diagnostics works, and whether the other methods do (Lookup).
	Flags() agentproto.ClientFlags
	// Diagnostics with no URIs covers every file.
	Diagnostics(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error)
	// Lookup is of the kind "definition", "references" or "hover".
	Lookup(ctx context.Context, kind, uri string, at text.Position) ([]Finding, error)
	// Symbols lists those of a document or, with no URI, those of the workspace that match a query.
	Symbols(ctx context.Context, uri, query string) ([]Finding, error)
	Rename(ctx context.Context, uri string, at text.Position, newName string) ([]FileEdit, error)
}

// Finding is one answer to a lookup: a place in a file, a text, or both.
type Finding struct {
	URI  string
	Line int // from 0
	Text string
}

// FileEdit is what a rename does to one file. It either has edits, or moves the file to NewURI.
type FileEdit struct {
	URI, NewURI string
	Edits       []TextEdit
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   text.Range `json:"range"`
	NewText string     `json:"newText"`
}
