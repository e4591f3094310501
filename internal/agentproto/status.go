package agentproto

// StatusParams are those of agent/status.
type StatusParams struct {
	// CheckMCP starts the MCP servers, so that the result has their problems.
	CheckMCP bool `json:"checkMcp,omitzero"`
}

// Status describes the server. Model is empty where none is set up.
type Status struct {
	Version string `json:"version"`
	Model   string `json:"model"`
	// Mode is the default mode, for a turn that asks for none.
	Mode             Mode     `json:"mode"`
	WorkspaceFolders []string `json:"workspaceFolders"`
	Sandbox          Sandbox  `json:"sandbox"`
	Problems         []string `json:"problems"`
}

// Sandbox names what confines commands, such as "bubblewrap" or "none". Full means that it enforces every
// protection. Gaps are sentences about what it leaves open.
type Sandbox struct {
	Name string   `json:"name"`
	Full bool     `json:"full"`
	Gaps []string `json:"gaps"`
}
