package agentproto

// RewindParams takes a conversation back to just before one of its turns.
type RewindParams struct {
	ConversationID string `json:"conversationId"`
	TurnID         string `json:"turnId"`
	// KeepFiles leaves the files as they are.
	KeepFiles bool `json:"keepFiles,omitzero"`
	UndoOptions
}

// RewindResult reports what became of the files, and has what a client needs to offer the message again.
type RewindResult struct {
	UndoResult
	// Turns counts those that leave the conversation.
	Turns int `json:"turns"`
	// Draft is the turn's message, and Attachments the labels of what came with it.
	Draft       string   `json:"draft"`
	Attachments []string `json:"attachments,omitzero"`
}
