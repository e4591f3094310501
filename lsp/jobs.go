package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// jobs are the turns that run, which the user can stop.
type jobs struct {
	mu      sync.Mutex
	running []*job
	started int
}

// job shows a turn as standard work-done progress.
type job struct {
	server *server
	cancel context.CancelFunc
	token  json.RawMessage

	mu           sync.Mutex
	begun, ended bool
	message      string
}

type progressParams struct {
	Token json.RawMessage `json:"token"`
	Value any             `json:"value"`
}

func isToken(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// startJob uses the client's token where it gave one. The job also ends at shutdown.
func (s *server) startJob(ctx context.Context, token json.RawMessage) (context.Context, *job) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(s.life, cancel)
	j := &job{server: s, cancel: func() { unhook(); cancel() }, token: token}
	s.jobs.mu.Lock()
	if s.jobs.started++; !isToken(token) {
		j.token = fmt.Appendf(nil, `"agent-ls-%d"`, s.jobs.started)
	}
	s.jobs.running = append(s.jobs.running, j)
	s.jobs.mu.Unlock()
	if isToken(token) {
		j.begin()
	} else if s.client.progress {
		// The turn does not wait for the editor's answer.
		s.spawn(func() {
			asking, cancel := context.WithTimeout(s.life, courtesyTimeout)
			defer cancel()
			if s.conn.Call(asking, protocol.MethodWindowWorkDoneProgressCreate, map[string]any{"token": j.token}, nil) == nil {
				j.begin()
			}
		})
	}
	return ctx, j
}

func (j *job) send(value any) {
	j.server.conn.Notify(protocol.MethodProgress, progressParams{j.token, value})
}

func (j *job) begin() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.begun = true
	j.send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "Agent", Cancellable: new(true), Message: new(j.message)})
	if j.ended {
		j.send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	}
}

func (j *job) follow(event agentproto.Event) {
	switch event.Type {
	case agentproto.EventStart:
		j.report("Asking " + event.Model)
	case agentproto.EventToolCall:
		j.report(event.Summary)
	}
}

func (j *job) report(message string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.message = plain(message); j.begun {
		j.send(&protocol.WorkDoneProgressReport{Kind: "report", Cancellable: new(true), Message: new(j.message)})
	}
}

func (j *job) end() {
	j.cancel()
	all := &j.server.jobs
	all.mu.Lock()
	all.running = slices.DeleteFunc(all.running, func(other *job) bool { return other == j })
	all.mu.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.begun && !j.ended {
		j.send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	}
	j.ended = true
}

func (js *jobs) list() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.running)
}

func (s *server) cancelProgress(params struct{ Token json.RawMessage }) error {
	for _, j := range s.jobs.list() {
		if string(j.token) == string(params.Token) {
			j.cancel()
		}
	}
	return nil
}

// inBackground does the work of a command that has been answered, and shows its failure.
func (s *server) inBackground(work func() error) {
	s.spawn(func() {
		s.refreshSettings()
		if err := work(); err != nil && !errors.Is(err, context.Canceled) {
			s.client.tell(protocol.MessageTypeError, err.Error())
		}
	})
}
