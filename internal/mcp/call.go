package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/json"
	"agent-ls/internal/mcp/oauth"
)

// stuckTimeout is how long a call may outlast its context, as when the server has stopped reading.
const stuckTimeout = time.Second

var errNotDelivered = errors.New("The server did not take the call.")

// refusal is an error with which a server answered a request.
type refusal string

func (r refusal) Error() string { return string(r) }

func (s *server) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	args = bytes.TrimSpace(args)
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	if args[0] != '{' || !json.Valid(args) {
		return Result{}, errors.New("the arguments must be a JSON object")
	}
	answer, err := request(ctx, s, s.limits.call, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		// The notice of a change can arrive after the result of the call that caused it, so we do not wait to be told.
		if offers := session.InitializeResult().Capabilities; offers != nil && offers.Tools != nil && offers.Tools.ListChanged {
			defer s.toolsChanged.Store(true)
		}
		return session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
	})
	if refused, ok := errors.AsType[refusal](err); ok {
		return Result{Text: string(refused), IsError: true}, nil
	} else if err != nil {
		return Result{}, err
	}
	return s.withoutTokens(toResult(answer)), nil
}

// request has ask send one request to a server, within a time limit.
func request[T any](ctx context.Context, s *server, limit time.Duration, ask func(context.Context, *sdk.ClientSession) (T, error)) (T, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var answer T
	keepAnswer := func(ctx context.Context, session *sdk.ClientSession) (err error) {
		answer, err = ask(ctx, session)
		return err
	}
	err := s.send(limited, keepAnswer)
	if errors.Is(err, errNotDelivered) {
		// The server lost our session and never ran the call, so it is safe to send again.
		err = s.send(limited, keepAnswer)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		err = errors.New(s.report(fmt.Sprintf("did not answer within %v. The call may still have taken effect.", limit)))
	}
	return answer, err
}

// send makes one try at a request, starting the server first if it is not running.
func (s *server) send(ctx context.Context, ask func(context.Context, *sdk.ClientSession) error) error {
	a := s.start()
	select {
	case <-a.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.err != nil {
		return a.err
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
	err := ask(ctx, a.session)
	close(returned)

	// Only an error that is wrapped once comes from the server. The SDK wraps its own more deeply.
	answered, refused := errors.Unwrap(err).(*jsonrpc.Error) //nolint:errorlint // See above.
	switch {
	case err == nil:
		return nil
	case a.ctx.Err() != nil:
	case ctx.Err() != nil:
		return err
	case refused:
		return refusal(s.clean(answered.Message))
	case errors.Is(err, oauth.ErrNeedsScope):
		return errors.New(s.report("needs more rights for this. To grant them, run `" + s.loginCommand() + "`."))
	case errors.Is(err, oauth.ErrForbidden):
		return errors.New(s.report("answered 403 Forbidden: this account or token may not do that."))
	case s.settings.URL == "" && !isHangUp(err):
		// A program is left running, so that it keeps its state. A session at a URL may have expired, and is ended below.
		return errors.New(s.report("gave an answer that cannot be used: " + s.clean(err.Error())))
	}
	a.stop(err)
	<-a.ended
	s.mu.Lock()
	defer s.mu.Unlock()
	// The error cannot tell whether the call arrived, as it may only say that the session ended.
	if s.settings.URL != "" && !delivered.Load() {
		return fmt.Errorf("%w %s", errNotDelivered, cmp.Or(s.whyStopped, s.whyNotStarted))
	}
	return errors.New(strings.TrimSpace("The call got no answer, and may have taken effect. " + s.whyStopped))
}
