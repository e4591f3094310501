package language

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Many servers publish twice, syntax first and then types, and LSP does not say which is the last. This much silence does.
const settleTime = 250 * time.Millisecond

// tsserverRequest is the command by which typescript-language-server passes a request on to TypeScript.
const tsserverRequest = "typescript.tsserverRequest"

// diagnose returns the diagnostics of those of the files that exist, and of any other that the server reports unasked, by Path.Real.
// Beside an error it returns those that it has got so far.
func (s *server) diagnose(ctx context.Context, h *Host, files []string) (map[string][]agentproto.Diagnostic, error) {
	if err := s.sync(ctx, h, files); err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(real string) bool { return s.open[real] == nil })
	ask := s.pull
	switch {
	case slices.Contains(s.offers.ExecuteCommandProvider.Commands, tsserverRequest):
		ask = s.askTypeScript
	case s.offers.DiagnosticProvider == nil || s.checksClosedFiles:
		return s.awaitPublished(ctx, h, files)
	}
	if err := s.awaitLoaded(ctx); err != nil {
		return nil, err
	}
	found := map[string][]agentproto.Diagnostic{}
	for _, real := range files {
		diagnostics, err := ask(ctx, real)
		if err != nil {
			return found, err
		}
		found[real] = diagnostics
	}
	return found, nil
}

// awaitLoaded waits for the work in progress. A server that is still loading the project answers as if it were empty.
func (s *server) awaitLoaded(ctx context.Context) error {
	return s.inbox.await(ctx, 0, func() bool { return true })
}

// awaitProject is awaitLoaded before a lookup in a file.
func (s *server) awaitProject(ctx context.Context, h *Host, real string) error {
	if s.checksClosedFiles {
		return nil // Its work in progress is the check of the whole workspace, and it holds a lookup back by itself.
	}
	if !s.hasAnswered.Load() {
		// Pyright shows no progress while it lists the project's files, but checks none before that is done.
		bounded, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		_, _ = s.diagnose(bounded, h, []string{real})
	}
	return s.awaitLoaded(ctx)
}

// request is a requester. It asks again where the server says that a change has overtaken the request.
func (s *server) request(ctx context.Context, method string, params map[string]any, result any) error {
	for {
		err := s.conn.Call(ctx, method, params, result)
		if !rpc.IsOvertaken(err) {
			return err
		}
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *server) pull(ctx context.Context, real string) ([]agentproto.Diagnostic, error) {
	var report *struct{ Items []agentproto.Diagnostic }
	if err := s.request(ctx, "textDocument/diagnostic", identify(real), &report); err != nil {
		return nil, err
	}
	if report == nil {
		return nil, errors.New("it answered null")
	}
	return report.Items, nil
}

// askTypeScript goes past typescript-language-server, which publishes late and says nothing where nothing has changed.
func (s *server) askTypeScript(ctx context.Context, real string) (diagnostics []agentproto.Diagnostic, err error) {
	severities := map[string]int{"error": 1, "warning": 2, "message": 3, "suggestion": 4}
	for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		params := map[string]any{"command": tsserverRequest, "arguments": []any{command, map[string]string{"file": workspace.FileURI(real)}}}
		if err := s.request(ctx, "workspace/executeCommand", params, &response); err != nil {
			return nil, err
		}
		if !response.Success {
			return nil, fmt.Errorf("TypeScript did not answer %s", command)
		}
		for _, d := range response.Body {
			at := text.Position{Line: d.Start.Line - 1}
			diagnostics = append(diagnostics, agentproto.Diagnostic{
				Range: text.Range{Start: at, End: at}, Severity: severities[d.Category], Message: agentproto.Markup(d.Text),
			})
		}
	}
	return diagnostics, nil
}

// awaitPublished is diagnose for a server that cannot be asked. It waits until each file's present text has been spoken of.
func (s *server) awaitPublished(ctx context.Context, h *Host, files []string) (map[string][]agentproto.Diagnostic, error) {
	silence := time.Duration(0)
	if !s.checksClosedFiles {
		silence = settleTime
		if err := s.reopenOutdated(ctx, h, files); err != nil {
			return nil, err
		}
	}
	isMissing := func(published map[string]publication, real string) bool {
		p, found := published[real]
		return !found || p.Version != 0 && p.Version != s.open[real].version
	}
	err := s.inbox.await(ctx, silence, func() bool {
		return len(s.inbox.loadErrors) > 0 || !slices.ContainsFunc(files, func(real string) bool { return isMissing(s.inbox.published, real) })
	})
	if err := s.inbox.loadError(); err != nil {
		return nil, err
	}
	found, published := map[string][]agentproto.Diagnostic{}, s.inbox.snapshot()
	for real, p := range published {
		_, isOnDisk := s.onDisk[real]
		// What it said of a document that is left open from an earlier question may be out of date.
		isCurrent := err == nil && (s.checksClosedFiles || s.open[real] == nil)
		if slices.Contains(files, real) && !isMissing(published, real) || isOnDisk && isCurrent {
			found[real] = p.Diagnostics
		}
	}
	return found, err
}

// reopenOutdated has the server look again at the documents that it last saw before another file changed.
// Otherwise nothing would tell "no new errors" from "not checked yet".
func (s *server) reopenOutdated(ctx context.Context, h *Host, files []string) error {
	outdated := slices.DeleteFunc(slices.Clone(files), func(real string) bool { return s.open[real].version >= s.lastChange })
	if len(outdated) == 0 {
		return nil
	}
	for _, real := range outdated {
		s.close(real)
	}
	// A server clears the diagnostics of a document that is closed, which must not pass for its answer.
	err := s.catchUp(ctx)
	for _, real := range outdated {
		s.openIfFound(h, real)
		if s.open[real] == nil {
			err = errors.Join(err, errors.New("a file went away while it was checked"))
		}
	}
	return err
}
