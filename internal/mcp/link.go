package mcp

import (
	"context"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessageBytes bounds one message from a server.
const maxMessageBytes = 32 << 20

// link is the transport of one attempt: the pipes of a program, or an HTTP client.
type link struct {
	transport sdk.Transport
	// close waits until the transport is released, and explains the cause of its end for the user.
	close func(cause error) string
	// needsLogin reports whether the cause of its end is that the user has to sign in.
	needsLogin func(cause error) bool
}

// connect does the handshake and sets the attempt's session. The link must be closed even after an error. By default
// the SDK opens with the newest protocol's request, on which older servers hang or crash. So we try the older
// handshake first, and the newest only if the server refuses that.
func (s *server) connect(a *attempt) (link, error) {
	try := func(version string) (l link, refused bool, err error) {
		ctx, cancel := context.WithCancel(a.ctx)
		l, err = s.open(ctx)
		if err == nil {
			a.session, err = s.newClient().Connect(ctx, l.transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
			refused = err != nil && !isHangUp(err) && !l.needsLogin(err) && a.ctx.Err() == nil
		}
		release := l.close
		l.close = func(cause error) string { cancel(); return release(cause) }
		return l, refused, err
	}
	l, refused, err := try("2025-11-25")
	if refused {
		l.close(err)
		l, _, err = try("")
	}
	return l, err
}

func (s *server) open(ctx context.Context) (link, error) {
	l := link{close: error.Error, needsLogin: func(error) bool { return false }}
	switch hasCommand := len(s.settings.Command) > 0; {
	case hasCommand == (s.settings.URL != ""):
		return l, errors.New("it needs either a command or a url")
	case hasCommand:
		err := s.openProgram(ctx, &l)
		return l, err
	}
	err := s.openURL(ctx, &l)
	return l, err
}
