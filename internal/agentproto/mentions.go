package agentproto

// CompletePathParams holds what the user typed after an @.
type CompletePathParams struct {
	Query string `json:"query"`
}

// CompletePathResult has the matching paths, best match first. Folders end in a slash.
type CompletePathResult struct {
	Paths []string `json:"paths"`
}
