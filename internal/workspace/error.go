package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"agent-ls/internal/agentproto"
)

// Error is the failure of a tool call.
type Error struct {
	// Code is one of a tool result's codes.
	Code string
	// Message is for the model. Its first sentence says what happened, and the rest what to try next.
	Message string
	// Summary is for the user. Where it is empty, they get the first sentence of Message.
	Summary string
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of an Error, and FAILED for any other.
func CodeOf(err error) string {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return agentproto.CodeFailed
}

func errChanged(name string) error {
	return Errorf(agentproto.CodeConflict, "%s changed meanwhile, so it was left as it is. Read it again and retry.", name)
}

// osError turns an error of the operating system into an Error that names the path as the model knows it.
func osError(name string, err error) error {
	if _, ok := errors.AsType[*Error](err); ok || err == nil {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return Errorf(agentproto.CodeAccessDenied, "Access denied: %s", name)
	case errors.Is(err, fs.ErrNotExist):
		return Errorf(agentproto.CodeNotFound, "Not found: %s", name)
	case errors.Is(err, fs.ErrExist):
		return errChanged(name)
	}
	return Errorf(agentproto.CodeFailed, "%s: %v", name, err)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
