//go:build !linux

package record

import "agent-ls/internal/shell/intercept"

// otherWriters has nothing to do where system calls cannot be intercepted, as a Recorder is never called there.
type otherWriters struct{}

func (otherWriters) watch(string)             {}
func (otherWriters) watchRenamed(_, _ string) {}
func (otherWriters) expect(intercept.Call)    {}
func (otherWriters) catchUp()                 {}
func (otherWriters) wrote(string) bool        { return false }
func (otherWriters) sawWritten(string) bool   { return false }
func (otherWriters) close()                   {}
