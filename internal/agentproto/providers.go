package agentproto

// Whether a first run has to ask for a Provider's URL or key.
const (
	NeedRequired = "required"
	NeedOptional = "optional"
	NeedNone     = "none"
)

// Provider is one choice of a first run.
type Provider struct {
	// Name is the provider's in the settings, and the start of its models' ids.
	Name        string `json:"name"`
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
	// Featured marks the few that a welcome screen has room for.
	Featured bool `json:"featured,omitzero"`
	// URL and Key are each one of the Need constants.
	URL         string `json:"url"`
	DefaultURL  string `json:"defaultUrl,omitzero"`
	Key         string `json:"key"`
	KeyVariable string `json:"keyVariable,omitzero"`
	SetUp       bool   `json:"setUp,omitzero"`
	// Custom marks the row that adds a server. Its Name is not in use yet.
	Custom bool `json:"custom,omitzero"`
}

// ListProvidersResult is in the order to show.
type ListProvidersResult struct {
	Providers []Provider `json:"providers"`
}

// CheckProviderParams holds what the user has typed. What it leaves out comes from the settings and the environment.
type CheckProviderParams struct {
	Name    string `json:"name"`
	BaseURL string `json:"baseUrl,omitzero"`
	APIKey  string `json:"apiKey,omitzero"`
}

// CheckProviderResult has the provider's models, or why it did not work. Reason is as in Failure.
type CheckProviderResult struct {
	OK           bool     `json:"ok"`
	Reason       string   `json:"reason,omitzero"`
	Message      string   `json:"message,omitzero"`
	Models       []string `json:"models"`
	DefaultModel string   `json:"defaultModel,omitzero"`
}
