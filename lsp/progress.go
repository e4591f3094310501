package lsp

import (
	"context"
	"fmt"
	"sync"

	"go.lsp.dev/protocol"

	"agent-ls/internal/json"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
)

// progress shows a job as standard work-done progress. Nothing is sent until the editor has accepted its token.
type progress struct {
	conn  *rpc.Conn
	token json.RawMessage

	mu           sync.Mutex
	begun, ended bool
	message      string
}

type progressParams struct {
	Token json.RawMessage `json:"token"`
	Value any             `json:"value"`
}

func isToken(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// NewProgress asks the editor to accept a new token. The job does not wait for the answer.
func (s *server) NewProgress() session.Progress {
	token := fmt.Sprintf("agent-ls-%d", s.progressTokens.Add(1))
	p := &progress{conn: s.conn, token: encode(token)}
	if s.client.showsProgress {
		s.session.Go(func() {
			ctx, cancel := context.WithTimeout(s.session.Context(), displayTimeout)
			defer cancel()
			if s.conn.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, map[string]string{"token": token}, nil) == nil {
				p.begin()
			}
		})
	}
	return p
}

// startJob shows the job under the token that came with the client's request, if there is one.
func (s *server) startJob(ctx context.Context, token json.RawMessage) *session.Job {
	if !isToken(token) {
		return s.session.StartJob(ctx, nil)
	}
	p := &progress{conn: s.conn, token: token}
	job := s.session.StartJob(ctx, p)
	p.begin()
	return job
}

func (s *server) cancelProgress(params struct{ Token json.RawMessage }) error {
	for _, job := range s.session.Jobs() {
		if string(job.Progress.(*progress).token) == string(params.Token) {
			job.Cancel()
		}
	}
	return nil
}

func (p *progress) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.begun = true
	p.send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "Agent", Cancellable: new(true), Message: new(p.message)})
	if p.ended {
		p.send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	}
}

func (p *progress) Report(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.message = plain(message)
	if p.begun {
		p.send(&protocol.WorkDoneProgressReport{Kind: "report", Cancellable: new(true), Message: new(p.message)})
	}
}

func (p *progress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	if p.begun {
		p.send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	}
}

func (p *progress) send(value any) {
	p.conn.Notify(protocol.MethodProgress, progressParams{p.token, value})
}
