// Package config reads settings, and decides which source may set what.
package config

// Settings is the merged result of every source.
type Settings struct {
	Model     string
	MaxSteps  int
	Secrets   []string
	Providers map[string]Provider
	Models    map[string]Limits
	Approval  Approval
	Prompt    Prompt
	Actions   map[string]Action
	Edits     Edits
	Shell     Shell
	MCP       map[string]MCPServer
}

// Provider says how to reach a model server.
type Provider struct {
	API     string
	BaseURL string
	APIKey  string
	Limits
}

// Limits are set for a provider, or for one of its models.
type Limits struct {
	ContextWindow int
}

// Approval decides which calls run unasked.
type Approval struct {
	Auto  string
	Allow []string
	Deny  []string
}

// Prompt shapes the system prompt. A section's key replaces its text, but Instructions adds to it.
type Prompt struct {
	Identity     string
	Instructions string
	Runtime      string
	Datetime     string
	Tools        string
	Omit         []string
}

// Action is a code action of the user's own.
type Action struct {
	Title  string
	Prompt string
}

// Edits says where changes land.
type Edits struct {
	Unopened string
}

// Shell widens the command sandbox.
type Shell struct {
	Writable []string
	Readable []string
}

// MCPServer is started by Command, or reached at URL.
type MCPServer struct {
	Command []string
	URL     string
	Env     map[string]string
	Headers map[string]string
}
