package agentproto

// Model is one model that can be asked.
type Model struct {
	ID      string `json:"id"`
	Default bool   `json:"default"`
}

// ListModelsResult also says why a provider's models could not be listed.
type ListModelsResult struct {
	Models   []Model  `json:"models"`
	Problems []string `json:"problems"`
	// ProblemsByProvider holds the same messages, each under the name of the provider that failed.
	ProblemsByProvider map[string]string `json:"problemsByProvider,omitempty"`
}

// StatusParams with CheckMCP starts the MCP servers, so that their problems show.
type StatusParams struct {
	CheckMCP bool `json:"checkMcp,omitzero"`
}

// Status describes the server. Model is empty where none is set up.
type Status struct {
	Version string `json:"version"`
	Model   string `json:"model"`
	// Mode is that of a turn which names none.
	Mode             Mode     `json:"mode"`
	WorkspaceFolders []string `json:"workspaceFolders"`
	Sandbox          Sandbox  `json:"sandbox"`
	Problems         []string `json:"problems"`
}

// Sandbox says what confines commands, and what it leaves open.
type Sandbox struct {
	Name string   `json:"name"`
	Full bool     `json:"full"`
	Gaps []string `json:"gaps"`
}

// CompletePathParams holds what the user typed after an @.
type CompletePathParams struct {
	Query string `json:"query"`
}

// CompletePathResult is best first. Folders end in a slash.
type CompletePathResult struct {
	Paths []string `json:"paths"`
}
