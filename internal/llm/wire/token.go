package wire

import (
	"context"
	"maps"
	"net/http"
	"slices"
)

// header returns what is sent with every request, with the newest key.
func (s *Server) header() http.Header {
	if renewed := s.renewedHeader.Load(); renewed != nil {
		return *renewed
	}
	return s.Header
}

// renewKey replaces a key that has stopped working, and reports whether it got another. A cloud's token lasts about an
// hour, so it may well expire in the middle of a turn. A key that never worked is wrong, not old.
func (s *Server) renewKey(ctx context.Context) bool {
	if s.Renew == nil || !s.keyWorked.Swap(false) {
		return false
	}
	header, err := s.Renew(ctx)
	if err != nil || maps.EqualFunc(header, s.header(), slices.Equal) {
		return false
	}
	s.renewedHeader.Store(&header)
	return true
}
