package session

import (
	"context"
	"sync"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/complete"
)

// suggestions is the state of inline completion. It stays empty until a model is set and a request comes.
type suggestions struct {
	mu     sync.Mutex
	engine *complete.Engine
	// Only the latest request is worked on. cancel ends it and its context.
	uri    string
	offset int
	ctx    context.Context
	cancel context.CancelFunc
}

// Suggest cancels the last request for a suggestion, and returns the work for a new one. It does no I/O itself, so a
// front end can call it in the order of the user's keystrokes. The work fails only if it is cancelled.
func (s *Session) Suggest(ctx context.Context, request complete.Request) (work func() (string, error)) {
	ctx, cancel := s.supersede(ctx, request)
	return func() (string, error) {
		defer cancel()
		engine := s.completionEngine()
		if engine == nil {
			return "", nil
		}
		return engine.Suggest(ctx, request)
	}
}

// SuggestAtOnce is Suggest for a menu, which must not wait. Where no suggestion is ready, it asks for one in the
// background, and says that one is coming.
func (s *Session) SuggestAtOnce(request complete.Request) (work func() (suggestion string, isComing bool)) {
	if s.suggestions.isRunning(request) {
		// Opening the menu again must not start the model afresh.
		return func() (string, bool) { return "", true }
	}
	ctx, cancel := s.supersede(s.life, request)
	return func() (string, bool) {
		engine := s.completionEngine()
		if engine == nil {
			cancel()
			return "", false
		}
		suggestion, found := engine.Ready(request.Place)
		if found {
			cancel()
			return suggestion, false
		}
		s.Go(func() {
			defer cancel()
			_, _ = engine.Suggest(ctx, request) // The cache keeps the suggestion for the next menu.
		})
		return "", true
	}
}

// CancelSuggestion ends the request for a document that has changed or closed.
func (s *Session) CancelSuggestion(uri string) {
	s.suggestions.mu.Lock()
	defer s.suggestions.mu.Unlock()
	if s.suggestions.uri == uri && s.suggestions.cancel != nil {
		s.suggestions.cancel()
	}
}

func (state *suggestions) isRunning(request complete.Request) bool {
	state.mu.Lock()
	defer state.mu.Unlock()
	return state.uri == request.URI && state.offset == request.Offset && state.ctx.Err() == nil
}

func (s *Session) supersede(ctx context.Context, request complete.Request) (context.Context, context.CancelFunc) {
	ctx, cancel := s.bound(ctx)
	s.suggestions.mu.Lock()
	defer s.suggestions.mu.Unlock()
	if s.suggestions.cancel != nil {
		s.suggestions.cancel()
	}
	s.suggestions.uri, s.suggestions.offset, s.suggestions.ctx, s.suggestions.cancel = request.URI, request.Offset, ctx, cancel
	return ctx, cancel
}

// completionEngine returns the engine for the settings as they are now, or nil while completion is off.
func (s *Session) completionEngine() *complete.Engine {
	setup := s.agent.CompletionSetup()
	s.suggestions.mu.Lock()
	defer s.suggestions.mu.Unlock()
	if setup.Settings.Model == "" {
		s.suggestions.engine = nil
	} else if s.suggestions.engine == nil || !s.suggestions.engine.Serves(setup) {
		warn := func(message string) { s.Tell(LevelWarning, message) }
		s.suggestions.engine = complete.New(setup, complete.Options{Workspace: s.ws, Warn: warn, Life: s.life, Go: s.Go})
	}
	return s.suggestions.engine
}

// CheckCompletion times two suggestions for a sample text. The first may include loading the model.
func (s *Session) CheckCompletion(ctx context.Context) (check agentproto.CompletionCheck) {
	engine := s.completionEngine()
	if engine == nil {
		return agentproto.CompletionCheck{Problem: "Set completion.model to turn completion on."}
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	const sample = "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return"
	for _, typed := range []string{"", " a"} {
		start := time.Now()
		suggestion, err := engine.Sample(ctx, "sample.py", sample+typed)
		if err != nil {
			return agentproto.CompletionCheck{Problem: err.Error()}
		}
		check.Milliseconds = append(check.Milliseconds, int(time.Since(start).Milliseconds()))
		check.HasSuggested = check.HasSuggested || suggestion != ""
	}
	return check
}
