package mcp

import (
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

// open returns a link that can be closed, even with an error.
func (s *server) open(a *attempt) (link, error) {
	l := link{close: error.Error}
	switch hasCommand := len(s.settings.Command) > 0; {
	case hasCommand == (s.settings.URL != ""):
		return l, errors.New("it needs either a command or a url")
	case hasCommand:
		err := s.openProgram(a, &l)
		return l, err
	}
	err := s.openURL(a, &l)
	return l, err
}
