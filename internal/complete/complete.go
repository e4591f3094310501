// Package complete suggests the text that comes next at a cursor, as the user types. It stores nothing.
//
// Start with Engine.Suggest, below. privacy.go decides which files may be sent, prompt.go builds the prompt, ask.go
// talks to the model, shape.go and trim.go turn its text into a suggestion, and cache.go serves that again.
package complete

import (
	"context"
	"sync"

	"agent-ls/internal/config"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Request asks for a suggestion at a document's cursor.
type Request struct {
	workspace.Place
	// Recent returns the places in the other open documents that were last edited or seen, the latest first.
	Recent func() []workspace.Place
}

// Setup is what follows from one reading of the settings.
type Setup struct {
	Settings config.Completion
	// Broken is config.Settings.Broken.
	Broken  string
	Catalog *models.Catalog
	Deny    []policy.Rule
}

// Options are fixed for the life of an Engine.
type Options struct {
	Workspace *workspace.Workspace
	// Warn shows the user a message.
	Warn func(message string)
	// Life ends the work that outlasts a request, and Go runs it.
	Life context.Context
	Go   func(work func())
}

// Engine serves one Setup, so new settings start with an empty cache and no pause. It is safe for concurrent use.
type Engine struct {
	opts  Options
	setup Setup

	mu         sync.Mutex
	cache      cache
	connection *connection
	outage     outage
}

// New does no I/O.
func New(setup Setup, opts Options) *Engine { return &Engine{opts: opts, setup: setup} }

// Serves reports whether the engine was made for this reading of the settings.
func (e *Engine) Serves(setup Setup) bool { return e.setup.Catalog == setup.Catalog }

// Ready returns the suggestion for a place if the model need not be asked. The suggestion may be empty.
func (e *Engine) Ready(at workspace.Place) (suggestion string, found bool) {
	around, fits := surroundingsOf(at.Text, at.Offset)
	if !fits {
		return "", true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.cache.find(at.URI, around)
}

// Suggest returns the text to insert at the cursor, with LF line ends, or "". It fails only when ctx ends: the user is
// told of any other failure, once.
func (e *Engine) Suggest(ctx context.Context, request Request) (string, error) {
	if suggestion, found := e.Ready(request.Place); found || e.isPaused() {
		return suggestion, ctx.Err()
	}
	gate := newGate(e.opts.Workspace, e.setup.Deny)
	name, allowed := gate.admit(request.Place)
	if !allowed {
		return "", nil
	}
	around, _ := surroundingsOf(request.Text, request.Offset)
	suggestion, err := e.ask(ctx, name, around, piecesFor(request, name, around, gate))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		e.noteFailure(err)
		return "", nil
	}
	e.outage = outage{}
	e.cache.add(request.URI, around, suggestion)
	return suggestion, nil
}

// Sample asks for a suggestion at the end of a text that is none of the user's. Unlike Suggest, it returns any failure.
func (e *Engine) Sample(ctx context.Context, name, content string) (string, error) {
	around, _ := surroundingsOf(text.NewRope(content, false), len(content))
	return e.ask(ctx, name, around, nil)
}
