//go:build !linux

package shell

import (
	"context"
	"errors"
	"net"
)

// Loopback is a private network for several commands. Only Linux has one.
type Loopback struct{}

// NewLoopback returns nil, as commands use the machine's own loopback here.
func NewLoopback(context.Context, []string) (*Loopback, error) { return nil, nil }

// Close does nothing.
func (*Loopback) Close() {}

// Dial fails.
func (*Loopback) Dial(context.Context, int) (net.Conn, error) { return nil, errors.ErrUnsupported }
