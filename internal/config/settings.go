// Package config reads the settings, and decides which source may set what. Start at Load.
//
// The struct tags here are the whole schema. `toml` names a key, `check` names a rule of
// checks.go for its value, and `config` holds flags:
//
//	workspace  a workspace's file may add to it
//	restricts  a list that only grows or a budget that a workspace only lowers, which must not be lost to a mistake
//	endpoint   it says where code is sent, so a mistake must not fall back to another place
package config

import "time"

// Settings is the merged result of every source.
type Settings struct {
	Model    string `toml:"model" check:"model" config:"endpoint"`
	Mode     string `toml:"mode" check:"mode"`
	MaxSteps int    `toml:"max_steps"`
	// MaxCost is the most US dollars that one turn may spend. Zero means no limit.
	MaxCost   float64              `toml:"max_cost" config:"workspace,restricts"`
	Secrets   []string             `toml:"secrets" check:"glob" config:"workspace,restricts"`
	Providers map[string]Provider  `toml:"providers" config:"endpoint"`
	Models    map[string]Limits    `toml:"models"`
	Approval  Approval             `toml:"approval" config:"restricts"`
	Prompt    Prompt               `toml:"prompt"`
	Actions   map[string]Action    `toml:"actions" config:"workspace"`
	Read      Read                 `toml:"read"`
	Edits     Edits                `toml:"edits"`
	Shell     Shell                `toml:"shell"`
	MCP       map[string]MCPServer `toml:"mcp"`
	Hooks     Hooks                `toml:"hooks" config:"restricts"`
	// Completion is inline completion, as the user types.
	Completion Completion `toml:"completion"`
	// Format holds a formatter for each glob of files.
	Format map[string]Formatter `toml:"format" config:"workspace"`
	// LanguageServers is by the server's name.
	LanguageServers map[string]LanguageServer `toml:"language_servers"`

	// Broken says why a restriction or an endpoint could not be read. While it is set, nothing
	// should run: it would have fewer restrictions, or another endpoint, than the user meant.
	Broken string
}

// The wire formats that Provider.API can name.
const (
	APIAnthropic = "anthropic"
	APIResponses = "openai-responses"
	APIChat      = "openai-chat"
)

// The wire formats that Provider.FIM can name. FIM is "fill in the middle".
const (
	FIMLlama   = "llama.cpp"
	FIMOllama  = "ollama"
	FIMOpenAI  = "openai"
	FIMMistral = "mistral"
)

// Completion is off while Model is empty.
type Completion struct {
	Model     string `toml:"model" check:"model"`
	MaxTokens int    `toml:"max_tokens"`
}

// Provider says how to reach a model server.
type Provider struct {
	API           string            `toml:"api" check:"api"`
	FIM           string            `toml:"fim" check:"fim"`
	BaseURL       string            `toml:"base_url" check:"url" config:"endpoint"`
	APIKey        string            `toml:"api_key"`
	APIKeyEnv     string            `toml:"api_key_env" check:"variable"`
	APIKeyCommand []string          `toml:"api_key_command"`
	Auth          string            `toml:"auth" check:"auth"`
	Headers       map[string]string `toml:"headers" check:"header"`
	Limits
}

// Limits can be set for a provider, or for one of its models. Zero means not set.
type Limits struct {
	ContextWindow   int            `toml:"context_window"`
	MaxOutputTokens int            `toml:"max_output_tokens"`
	EditTool        string         `toml:"edit_tool" check:"editTool"`
	ReasoningEffort string         `toml:"reasoning_effort"`
	IdleTimeout     time.Duration  `toml:"idle_timeout"`
	ExtraBody       map[string]any `toml:"extra_body"`
	// Prices are in US dollars for a million tokens. They are pointers because 0 is a price.
	InputPrice      *float64 `toml:"input_price"`
	OutputPrice     *float64 `toml:"output_price"`
	CacheReadPrice  *float64 `toml:"cache_read_price"`
	CacheWritePrice *float64 `toml:"cache_write_price"`
}

// Approval decides which calls run without a permission prompt.
type Approval struct {
	Auto  string   `toml:"auto" check:"risk"`
	Allow []string `toml:"allow" check:"rule"`
	Deny  []string `toml:"deny" check:"denyRule" config:"workspace,restricts"`
}

// Prompt shapes the system prompt. A section's key replaces its text, but Instructions adds to it.
type Prompt struct {
	Identity     string   `toml:"identity"`
	Instructions string   `toml:"instructions" config:"workspace"`
	Runtime      string   `toml:"runtime"`
	Datetime     string   `toml:"datetime"`
	Tools        string   `toml:"tools"`
	Omit         []string `toml:"omit" check:"section"`
}

// Action is a code action of the user's own.
type Action struct {
	Title  string `toml:"title" config:"workspace"`
	Prompt string `toml:"prompt" config:"workspace"`
}

// Read names folders outside the workspace that tools may read. They are absolute, or start with "~/".
type Read struct {
	Folders []string `toml:"folders" check:"folder"`
}

// Edits says whether changes to files that are not open go to the disk or through the editor.
type Edits struct {
	Unopened string `toml:"unopened" check:"route"`
}

// Shell widens the command sandbox. Paths are as the user wrote them, so they may start with "~".
type Shell struct {
	Writable []string `toml:"writable"`
	Readable []string `toml:"readable"`
}

// MCPServer is started by Command, or reached at URL.
type MCPServer struct {
	Command []string          `toml:"command"`
	URL     string            `toml:"url" check:"url"`
	Env     map[string]string `toml:"env"`
	Headers map[string]string `toml:"headers" check:"header"`
	// These are for a sign-in server at which agent-ls cannot register itself.
	ClientID     string `toml:"client_id"`
	ClientSecret string `toml:"client_secret"`
	CallbackPort int    `toml:"callback_port"`
}
