package agentproto

// ShellJob is a command that runs in the background, or that did so lately.
type ShellJob struct {
	ID string `json:"id"`
	// ConversationID is empty for a job that a client started with agent/callTool.
	ConversationID string `json:"conversationId,omitzero"`
	// TurnID names what the job itself changed, for agent/changes and agent/undo.
	TurnID  string `json:"turnId"`
	Command string `json:"command"`
	Running bool   `json:"running"`
	// ExitCode is set once the job has ended. It is -1 if the job was stopped.
	ExitCode *int  `json:"exitCode,omitzero"`
	Ports    []int `json:"ports"`
	// OutputURI is a file with what the job has printed so far. It is empty if that cannot be written.
	OutputURI string `json:"outputUri,omitzero"`
}

// ListShellJobsResult is oldest first.
type ListShellJobsResult struct {
	Jobs []ShellJob `json:"jobs"`
}

// StopShellJobParams names a job.
type StopShellJobParams struct {
	ID string `json:"id"`
}

// OpenShellJobParams names one of a job's ports. The default is its lowest.
type OpenShellJobParams struct {
	ID   string `json:"id"`
	Port int    `json:"port,omitzero"`
}

// OpenShellJobResult is where a browser on the server's machine reaches the port.
type OpenShellJobResult struct {
	URL string `json:"url"`
}
