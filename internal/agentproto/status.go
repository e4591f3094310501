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
	// RememberedMode is the one that the user chose for this workspace, if any. Efforts are those of Model.
	RememberedMode Mode     `json:"rememberedMode,omitzero"`
	Efforts        []string `json:"efforts,omitzero"`
	// ProblemsByTopic holds the same messages, each under one of the Topic constants.
	ProblemsByTopic map[string][]string `json:"problemsByTopic,omitempty"`
	// LanguageServers are those that agent-ls would start itself.
	LanguageServers []LanguageServer `json:"languageServers,omitempty"`
	// CompletionModel is empty while inline completion is off.
	CompletionModel string `json:"completionModel,omitzero"`
}

// CompletionCheck is the result of agent/checkCompletion.
type CompletionCheck struct {
	// Problem says why the model gave no answer.
	Problem string `json:"problem,omitzero"`
	// Milliseconds has the times of two requests. The first may include loading the model.
	Milliseconds []int `json:"milliseconds,omitzero"`
	HasSuggested bool  `json:"hasSuggested,omitzero"`
}

// LanguageServer is one that is installed. InWorkspace says that its program is the repository's own.
type LanguageServer struct {
	Name        string   `json:"name"`
	Path        string   `json:"path"`
	Extensions  []string `json:"extensions"`
	InWorkspace bool     `json:"inWorkspace,omitzero"`
}

// What a problem of the Status is about.
const (
	TopicFolder   = "folder"
	TopicSettings = "settings"
	TopicFiles    = "files" // instruction files, skills and commands
	TopicModel    = "model"
	TopicMCP      = "mcp"
	TopicLanguage = "language"
)

// AddProblems appends problems to the list, and files them under their topic.
func (s *Status) AddProblems(topic string, problems ...string) {
	if len(problems) == 0 {
		return
	}
	if s.ProblemsByTopic == nil {
		s.ProblemsByTopic = map[string][]string{}
	}
	s.Problems = append(s.Problems, problems...)
	s.ProblemsByTopic[topic] = append(s.ProblemsByTopic[topic], problems...)
}

// Sandbox names what confines commands, such as "bubblewrap" or "none". Full means that it enforces every
// protection. Gaps are sentences about what it leaves open.
type Sandbox struct {
	Name string   `json:"name"`
	Full bool     `json:"full"`
	Gaps []string `json:"gaps"`
}
