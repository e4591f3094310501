package agentproto

import (
	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// SaveParams asks the client to save buffers.
type SaveParams struct {
	URIs []string `json:"uris"`
}

// SaveResult names those that it saved.
type SaveResult struct {
	Saved []string `json:"saved"`
}

// DiagnosticsParams with no URIs asks for everything that the editor knows.
type DiagnosticsParams struct {
	URIs []string `json:"uris,omitzero"`
}

// DiagnosticsResult may hold more files than were asked for, such as those that an edit broke.
type DiagnosticsResult struct {
	Items []FileDiagnostics `json:"items"`
}

// FileDiagnostics is what the other language servers say of one file.
type FileDiagnostics struct {
	URI         string       `json:"uri"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Pending says that no server has answered for the file's current text.
	Pending bool `json:"pending,omitzero"`
}

// Diagnostic is the part of LSP's that we use. A missing severity means an error.
type Diagnostic struct {
	Range    text.Range `json:"range"`
	Severity int        `json:"severity,omitzero"`
	Source   string     `json:"source,omitzero"`
	Message  Markup     `json:"message"`
}

// LookupParams wraps a standard request for the editor's other language servers.
type LookupParams struct {
	Method string `json:"method"`
	Params any    `json:"params"`
}

// Markup is text that LSP sends as a string, as an object with a value, or as a list of those.
type Markup string

// UnmarshalJSON accepts all three forms.
func (m *Markup) UnmarshalJSON(raw []byte) error {
	var parts []Markup
	var object struct{ Value string }
	switch raw[0] {
	case '[':
		err := json.Unmarshal(raw, &parts)
		for _, part := range parts {
			*m += part + "\n"
		}
		return err
	case '{':
		err := json.Unmarshal(raw, &object)
		*m = Markup(object.Value)
		return err
	}
	return json.Unmarshal(raw, (*string)(m))
}
