package llm

// ToolsError is an Error for which the provider blames the request's tools, so that one with fewer might pass.
type ToolsError struct {
	Err *Error
	// Said is the provider's own wording, in one short line.
	Said string
	// Limit is the most tools to send, where there were too many.
	Limit int
	// Refused names the tools that the provider does not take. With no Limit either, it did not say which they are.
	Refused []string
}

func (e *ToolsError) Error() string { return e.Err.Message }

func (e *ToolsError) Unwrap() error { return e.Err }
