package rpc

import (
	"errors"

	"go.lsp.dev/jsonrpc2"
)

// LSP's ContentModified and ServerCancelled.
const (
	codeContentModified jsonrpc2.Code = -32801
	codeServerCancelled jsonrpc2.Code = -32802
)

// IsOvertaken reports whether a language server gave up a request because its state changed, so that it may be sent again.
func IsOvertaken(err error) bool {
	coded, ok := errors.AsType[*jsonrpc2.Error](err)
	return ok && (coded.Code == codeContentModified || coded.Code == codeServerCancelled)
}
