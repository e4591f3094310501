package language

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// server is one process of a language server.
type server struct {
	Program
	ws *workspace.Workspace
	// life ends with the process. Its cause says why.
	life        context.Context
	stop        context.CancelCauseFunc
	hasAnswered atomic.Bool
	inbox       inbox

	// turn holds a token whenever the server is ready for a question. Whoever takes it may use the fields below.
	turn chan struct{}
	conn *rpc.Conn
	// unit is what the server's columns count.
	unit   text.Unit
	offers capabilities
	documents
}

type capabilities struct {
	PositionEncoding       string
	DiagnosticProvider     any
	ExecuteCommandProvider struct{ Commands []string }
}

func newServer(p Program, ws *workspace.Workspace) *server {
	s := &server{Program: p, ws: ws, turn: make(chan struct{}, 1), inbox: newInbox(), documents: documents{open: map[string]*document{}}}
	s.life, s.stop = context.WithCancelCause(context.Background())
	return s
}

// run runs the process until it exits or is stopped. It is not asked to shut down first, as it has nothing to save.
func (s *server) run(command shell.Command) {
	itsInput, toServer, errIn := os.Pipe()
	fromServer, itsOutput, errOut := os.Pipe()
	var tasks conc.WaitGroup
	defer tasks.Wait()
	for _, end := range []*os.File{itsInput, toServer, fromServer, itsOutput} {
		defer end.Close()
	}
	if err := errors.Join(errIn, errOut); err != nil {
		s.stop(fmt.Errorf("%s could not start: %w", s.name, err))
		return
	}
	s.conn = rpc.New(fromServer, toServer)
	tasks.Go(func() {
		if err := s.conn.Serve(s.life, s.handle); err != nil {
			s.stop(fmt.Errorf("%s was stopped: %w", s.name, err))
		}
	})
	tasks.Go(s.initialize)

	command.Line, command.Stdin, command.Stdout, command.Timeout = "exec "+s.Line(), itsInput, itsOutput, math.MaxInt64
	if !s.InWorkspace {
		command.Policy.Readable = append([]string{s.Path}, command.Policy.Readable...)
	}
	result, err := shell.Run(s.life, command)
	if err != nil {
		s.stop(fmt.Errorf("%s could not start: %w", s.name, err))
		return
	}
	s.stop(fmt.Errorf("%s exited with code %d%s", s.name, result.ExitCode, lastWords(result.Output)))
}

// lastWords picks the line of a server's log that best says why it died: the last that names an error, or else the last.
func lastWords(log string) (words string) {
	namesError := false
	for line := range strings.Lines(strings.TrimSpace(log)) {
		lower := strings.ToLower(line)
		isError := strings.Contains(lower, "error:") || strings.HasPrefix(lower, "panic:")
		if isError || !namesError {
			words, namesError = ": "+text.Cut(strings.TrimSpace(line), 200), isError
		}
	}
	return strings.TrimSuffix(words, ".")
}

func (s *server) folders() (folders []map[string]string) {
	for _, folder := range s.ws.Folders() {
		folders = append(folders, map[string]string{"uri": workspace.FileURI(folder.Real), "name": filepath.Base(folder.Real)})
	}
	return folders
}

// initialize opens the conversation, and then gives out the first turn.
func (s *server) initialize() {
	type object = map[string]any
	folders := s.folders()
	if len(folders) == 0 {
		s.stop(errStopped)
		return
	}
	params := object{
		// Our process id would name another process, or none, inside the sandbox.
		"processId": nil, "clientInfo": object{"name": "agent-ls"},
		"rootUri": folders[0]["uri"], "workspaceFolders": folders, "initializationOptions": s.options,
		"capabilities": object{
			"general":      object{"positionEncodings": []string{"utf-8", "utf-16"}},
			"window":       object{"workDoneProgress": true},
			"experimental": object{"serverStatusNotification": true},
			"workspace": object{
				"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": object{"dynamicRegistration": true},
				"workspaceEdit": object{"documentChanges": true, "resourceOperations": []string{"create", "rename", "delete"}},
			},
			"textDocument": object{
				"publishDiagnostics": object{"versionSupport": true}, "diagnostic": object{},
				"hover":          object{"contentFormat": []string{"markdown", "plaintext"}},
				"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true},
			},
		},
	}
	var result struct{ Capabilities capabilities }
	if err := s.conn.Call(s.life, "initialize", params, &result); err != nil {
		s.stop(fmt.Errorf("%s could not start: %s", s.name, text.Cut(err.Error(), 300)))
		return
	}
	s.offers = result.Capabilities
	if s.offers.PositionEncoding == "utf-8" {
		s.unit = text.UTF8
	}
	s.conn.Notify("initialized", object{})
	s.turn <- struct{}{}
}

// handle answers what the server sends. A server may change nothing, so its edits are refused.
func (s *server) handle(_ context.Context, msg rpc.Message) (any, error) {
	switch msg.Method {
	case "workspace/configuration":
		var params struct{ Items []struct{ Section string } }
		err := json.Unmarshal(msg.Params, &params)
		values := []any{}
		for _, item := range params.Items {
			values = append(values, s.section(item.Section))
		}
		return values, err
	case "workspace/workspaceFolders":
		return s.folders(), nil
	case "workspace/applyEdit":
		return map[string]bool{"applied": false}, nil
	}
	return nil, s.inbox.receive(msg)
}

// section returns the part of the options that a dotted name leads to. The server's own name stands for all of them.
func (s *server) section(name string) any {
	var value any = s.options
	for part := range strings.SplitSeq(name, ".") {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	if value == nil && (name == "" || name == s.name) {
		return s.options
	}
	return value
}

// use waits for the server's turn and runs work, within a time limit. Its error says whether the server was slow or died.
func (s *server) use(ctx context.Context, wait time.Duration, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	var err error
	select {
	case <-s.turn:
		defer func() { s.turn <- struct{}{} }()
		err = work(bounded)
	case <-bounded.Done():
		err = bounded.Err()
	}
	switch {
	case err == nil:
		s.hasAnswered.Store(true)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case s.life.Err() != nil:
		return context.Cause(s.life)
	case bounded.Err() != nil:
		return fmt.Errorf("%s gave no answer within %s", s.name, wait.Round(time.Second))
	}
	return fmt.Errorf("%s: %s", s.name, text.Cut(err.Error(), 500))
}
