package agentproto

// Command is something that a message can begin with, after a slash.
type Command struct {
	Name         string `json:"name"`
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint,omitzero"`
	Source       string `json:"source,omitzero"`
}

// The sources of a Command.
const (
	SourceBuiltIn = "builtIn"
	SourceCommand = "command"
	SourceSkill   = "skill"
	SourceMCP     = "mcp"
)

// ListCommandsResult has the built-in commands first.
type ListCommandsResult struct {
	Commands []Command `json:"commands"`
}

// Finding is one thing that /review found. Line counts from 0, as in LSP.
type Finding struct {
	URI      string `json:"uri"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// The severities of a Finding.
const (
	SeverityError   = "error"
	SeverityWarning = "warning"
	SeverityNote    = "note"
)
