package agentproto

// Model is one model that the user can choose. Its ID is PROVIDER/NAME.
type Model struct {
	ID      string `json:"id"`
	Default bool   `json:"default"`
	// Efforts are the reasoning efforts that a turn can ask for, lowest first.
	Efforts []string `json:"efforts,omitzero"`
}

// ListModelsResult has the models of the providers that answered, and a message for each that did not.
type ListModelsResult struct {
	Models   []Model  `json:"models"`
	Problems []string `json:"problems"`
	// ProblemsByProvider holds the same messages, each under the name of the provider that failed.
	ProblemsByProvider map[string]string `json:"problemsByProvider,omitempty"`
}
