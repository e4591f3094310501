package mcp

import (
	"context"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessageBytes bounds one message from a server.
const maxMessageBytes = 32 << 20

// A link carries an attempt's messages.
type link struct {
	transport sdk.Transport
	// close releases it, and says what is known about why it ended.
	close func(cause error) string
}

// connect sets the attempt's session, and returns a link that can be closed even with an error.
// The SDK would open with the newest protocol's request, on which older servers hang or crash. So
// the older handshake goes first, and the newest follows where a server refuses it.
func (s *server) connect(a *attempt, changed chan<- struct{}) (link, error) {
	try := func(version string) (l link, refused bool, err error) {
		ctx, cancel := context.WithCancel(a.ctx)
		if l, err = s.open(ctx); err == nil {
			a.session, err = newClient(changed).Connect(ctx, l.transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
			refused = err != nil && !isHangUp(err) && a.ctx.Err() == nil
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
	l := link{close: error.Error}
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
