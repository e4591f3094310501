package language

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/workspace"
)

// inbox holds what a server has said unasked.
type inbox struct {
	mu sync.Mutex
	// published is by Path.Real.
	published map[string]publication
	// working holds the tokens of the work that is in progress.
	working map[string]bool
	// loadErrors says why the server cannot load the project, by the token of the progress that shows it.
	loadErrors map[string]string
	lastHeard  time.Time
	// changed is closed, and replaced, with each message.
	changed chan struct{}
}

type publication struct {
	URI         string
	Version     int
	Diagnostics []agentproto.Diagnostic
}

func newInbox() inbox {
	return inbox{published: map[string]publication{}, working: map[string]bool{}, loadErrors: map[string]string{}, changed: make(chan struct{})}
}

func (in *inbox) receive(msg rpc.Message) error {
	var params struct {
		publication
		Token     json.RawMessage
		Value     struct{ Kind, Title, Message string }
		Quiescent bool
	}
	var apply func()
	switch msg.Method {
	case "textDocument/publishDiagnostics":
		apply = func() { in.published[workspace.RealOf(params.URI, true)] = params.publication }
	case "window/workDoneProgress/create":
		// The work counts from here, as its first report may come after the answer to our next request.
		apply = func() { in.setWorking(string(params.Token), true) }
	case "$/progress":
		apply = func() {
			in.noteProgress(string(params.Token), params.Value.Kind, params.Value.Title, params.Value.Message)
		}
	case "experimental/serverStatus":
		// This is how rust-analyzer says that it is between two stages of loading.
		apply = func() { in.setWorking(msg.Method, !params.Quiescent) }
	default:
		return nil
	}
	if _, err := json.UnmarshalWhatFits(msg.Params, &params); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	apply()
	in.lastHeard = time.Now()
	close(in.changed)
	in.changed = make(chan struct{})
	return nil
}

// loadErrorTitle is that of the progress by which gopls shows an error, for as long as the error lasts.
const loadErrorTitle = "Error loading workspace"

func (in *inbox) noteProgress(token, kind, title, message string) {
	isLoadError := kind != "end" && (title == loadErrorTitle || in.loadErrors[token] != "")
	in.setWorking(token, kind != "end" && !isLoadError)
	delete(in.loadErrors, token)
	if isLoadError {
		in.loadErrors[token] = "it cannot load the project: " + message
	}
}

// loadError returns why the server cannot check the project, or nil.
func (in *inbox) loadError() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, message := range in.loadErrors {
		return errors.New(message)
	}
	return nil
}

func (in *inbox) setWorking(token string, isWorking bool) {
	if isWorking {
		in.working[token] = true
	} else {
		delete(in.working, token)
	}
}

func (in *inbox) snapshot() map[string]publication {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.published)
}

// forget drops what was published about a file.
func (in *inbox) forget(real string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.published, real)
}

// await waits until no work is in progress, done returns true, and the server has been silent for so long.
// done runs with the inbox locked.
func (in *inbox) await(ctx context.Context, silence time.Duration, done func() bool) error {
	for {
		in.mu.Lock()
		isDone, remaining, changed := len(in.working) == 0 && done(), time.Until(in.lastHeard.Add(silence)), in.changed
		in.mu.Unlock()
		var silent <-chan time.Time
		if isDone && remaining <= 0 {
			return nil
		} else if isDone {
			silent = time.After(remaining)
		}
		select {
		case <-changed:
		case <-silent:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
