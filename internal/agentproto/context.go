package agentproto

import "agent-ls/internal/text"

// DescribeContextParams holds what the user has attached so far.
type DescribeContextParams struct {
	Context []ContextItem `json:"context"`
}

// DescribeContextResult leaves out the items that repeat an earlier one.
type DescribeContextResult struct {
	Items []DescribedItem `json:"items"`
}

// DescribedItem names a ContextItem for the user.
type DescribedItem struct {
	// Index is the item's place in the request.
	Index int    `json:"index"`
	Label string `json:"label"`
	// Mention, with its @, attaches the same from within a message. Texts, images and files outside the workspace have none.
	Mention string `json:"mention,omitzero"`
}

// ResolvePathParams holds a path as someone wrote it, which may end in ":3" or ":3-9".
type ResolvePathParams struct {
	Reference string `json:"reference"`
}

// ResolvePathResult has no URI where the workspace has no such file or folder.
type ResolvePathResult struct {
	URI       string      `json:"uri,omitzero"`
	Range     *text.Range `json:"range,omitzero"`
	Directory bool        `json:"directory,omitzero"`
}
