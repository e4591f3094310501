package mcp

import (
	"net/http"
	"strings"

	"agent-ls/internal/config"
)

// UsesLogin reports whether a server gets the token of `agent-ls mcp login`. The user's own Authorization header wins.
func UsesLogin(settings config.MCPServer) bool {
	for name := range settings.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return false
		}
	}
	return settings.URL != ""
}

// loginCommand is what the user types to sign in to the server.
func (s *server) loginCommand() string {
	name := s.name
	if legalName(name) != strings.ReplaceAll(name, ".", "_") {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return "agent-ls mcp login " + name
}

// hasNewLogin reports whether the server last failed for want of a sign-in, and the user has signed in since.
// The caller holds s.mu.
func (s *server) hasNewLogin() bool {
	return s.refusedLogin != "" && s.refusedLogin != s.login.Stamp()
}

// withoutTokens hides the user's token in a result, as a server that shows its request's headers would repeat it.
func (s *server) withoutTokens(result Result) Result {
	const minTokenBytes = 12 // A shorter one could be a word.
	if token := s.login.SentToken(); len(token) >= minTokenBytes {
		result.Text = strings.ReplaceAll(result.Text, token, "***")
	}
	return result
}
