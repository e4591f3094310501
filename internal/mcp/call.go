package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/json"
)

// stuckTimeout is how long a call may outlast its context, as when the server has stopped reading.
const stuckTimeout = time.Second

var errNotDelivered = errors.New("The server did not take the call.")

func (s *server) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	args = bytes.TrimSpace(args)
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	if args[0] != '{' || !json.Valid(args) {
		return Result{}, errors.New("the arguments must be a JSON object")
	}
	limited, cancel := context.WithTimeout(ctx, s.limits.call)
	defer cancel()
	params := &sdk.CallToolParams{Name: tool, Arguments: args}
	result, err := s.send(limited, params)
	if errors.Is(err, errNotDelivered) {
		// The server lost our session and never ran the call, so it is safe to send again.
		result, err = s.send(limited, params)
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case limited.Err() != nil:
		return Result{}, errors.New(s.report(fmt.Sprintf("did not answer within %v. The call may still have taken effect.", s.limits.call)))
	}
	return Result{}, err
}

// send makes one tools/call request, starting the server first if it is not running.
func (s *server) send(ctx context.Context, params *sdk.CallToolParams) (Result, error) {
	a := s.start()
	select {
	case <-a.ready:
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	if a.err != nil {
		return Result{}, a.err
	}

	var delivered atomic.Bool
	ctx, cancel := context.WithCancel(context.WithValue(ctx, deliveredKey{}, &delivered))
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	// The SDK cannot cancel a write to a full pipe, so a call that outlasts its context stops the server.
	returned := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(stuckTimeout):
			a.stop(errors.New("it stopped reading its input"))
		}
	})()
	answer, err := a.session.CallTool(ctx, params)
	close(returned)

	// Only an error that is wrapped once comes from the server. The SDK wraps its own more deeply.
	refusal, refused := errors.Unwrap(err).(*jsonrpc.Error) //nolint:errorlint // See above.
	switch {
	case err == nil:
		return toResult(answer), nil
	case ctx.Err() != nil && a.ctx.Err() == nil:
		return Result{}, err
	case refused && a.ctx.Err() == nil:
		return Result{Text: s.clean(refusal.Message), IsError: true}, nil
	case s.settings.URL == "" && !isHangUp(err) && a.ctx.Err() == nil:
		// A program is left running, so that it keeps its state. A session at a URL may have expired, and is ended below.
		return Result{}, errors.New(s.report("gave an answer that cannot be used: " + s.clean(err.Error())))
	}
	a.stop(err)
	<-a.ended
	s.mu.Lock()
	defer s.mu.Unlock()
	// The error cannot tell whether the call arrived, as it may only say that the session ended.
	if s.settings.URL != "" && !delivered.Load() {
		return Result{}, fmt.Errorf("%w %s", errNotDelivered, s.whyStopped)
	}
	return Result{}, errors.New(strings.TrimSpace("The call got no answer, and may have taken effect. " + s.whyStopped))
}
