package agentproto

// ListResourcesParams may narrow the list to the resources whose mention or name holds Query.
type ListResourcesParams struct {
	Query string `json:"query,omitzero"`
}

// ListResourcesResult is in the order of the servers' names.
type ListResourcesResult struct {
	Resources []Resource `json:"resources"`
}

// Resource is something of an MCP server that can be attached: by its Server and URI in a ContextItem, or by its
// Mention after an @.
type Resource struct {
	Server      string `json:"server"`
	URI         string `json:"uri"`
	Mention     string `json:"mention"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	MediaType   string `json:"mediaType,omitzero"`
	// Template says that URI has {variables} for the user to fill in.
	Template bool `json:"template,omitzero"`
}
