package agentproto

import (
	"slices"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// Risk is how much harm a call could do.
type Risk string

// The risks, lowest first.
const (
	RiskSafe     Risk = "safe"
	RiskLow      Risk = "low"
	RiskMedium   Risk = "medium"
	RiskHigh     Risk = "high"
	RiskCritical Risk = "critical"
)

// Above reports whether r is the greater risk. A value that is not in the list counts as lower than all.
func (r Risk) Above(other Risk) bool {
	order := []Risk{RiskSafe, RiskLow, RiskMedium, RiskHigh, RiskCritical}
	return slices.Index(order, r) > slices.Index(order, other)
}

// CallKind says what sort of thing a call does, so that a client can choose an icon for a tool that it does not know.
type CallKind string

// The kinds of call.
const (
	KindRead    CallKind = "read"
	KindSearch  CallKind = "search"
	KindEdit    CallKind = "edit"
	KindMove    CallKind = "move"
	KindDelete  CallKind = "delete"
	KindExecute CallKind = "execute"
	KindOther   CallKind = "other"
)

// CallLocation is a file or folder that a call is about. It has a Range where the call is about one line.
type CallLocation struct {
	URI   string      `json:"uri"`
	Range *text.Range `json:"range,omitzero"`
}

// Tool describes a tool to a client.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Category    string          `json:"category"`
	Tags        []string        `json:"tags"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Risk        Risk            `json:"risk"`
	Available   bool            `json:"available"`
}

// ListToolsResult holds every tool, available or not.
type ListToolsResult struct {
	Tools []Tool `json:"tools"`
}

// CallToolParams calls a tool with no model.
type CallToolParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
}

// The codes of a failed ToolResult.
const (
	CodeInvalidArguments = "INVALID_ARGUMENTS"
	CodeOutsideWorkspace = "OUTSIDE_WORKSPACE"
	CodeNotFound         = "NOT_FOUND"
	CodeAccessDenied     = "ACCESS_DENIED"
	CodeDenied           = "DENIED"
	CodeConflict         = "CONFLICT"
	CodeFailed           = "FAILED"
)

// ToolResult is the outcome of a call. The model gets Content, or Message where there is none.
type ToolResult struct {
	// Summary is one line for the user. Unlike Message, it holds no advice to the model.
	Summary string `json:"summary,omitzero"`

	OK      bool            `json:"ok"`
	Content string          `json:"content"`
	Message string          `json:"message"`
	Data    map[string]any  `json:"data"`
	Code    string          `json:"code,omitzero"`
	Errors  []ArgumentError `json:"errors,omitzero"`
	Changes []Change        `json:"changes,omitzero"`
	TurnID  string          `json:"turnId,omitzero"`
}

// ArgumentError is one fault in a call's arguments.
type ArgumentError struct {
	Parameter string `json:"parameter"`
	Code      string `json:"code"`
	Message   string `json:"message"`
}

// Decision answers a question.
type Decision string

// The decisions.
const (
	Deny              Decision = "deny"
	Allow             Decision = "allow"
	AllowConversation Decision = "allowConversation"
	AllowAlways       Decision = "allowAlways"
)

// Question asks the user about one call.
type Question struct {
	ConversationID string          `json:"conversationId,omitzero"`
	CallID         string          `json:"callId"`
	Tool           string          `json:"tool"`
	Arguments      json.RawMessage `json:"arguments"`
	Summary        string          `json:"summary"`
	Risk           Risk            `json:"risk"`
	Kind           CallKind        `json:"kind,omitzero"`
	Locations      []CallLocation  `json:"locations,omitzero"`
	// Detail holds any warnings, then what a lasting allowance would cover, a line each.
	Detail string `json:"detail,omitzero"`
	// Command is the whole command line, where the call runs one.
	Command   string     `json:"command,omitzero"`
	Changes   []Change   `json:"changes,omitzero"`
	Decisions []Decision `json:"decisions"`
	// OffersAuto says that the mode auto would run the call unasked, and that the user has chosen no mode for this workspace.
	OffersAuto bool `json:"offersAuto,omitzero"`
	// NeedsPerson says that a client must not allow this by itself, as under --yes: it is about a repository's own code.
	NeedsPerson bool `json:"needsPerson,omitzero"`
}

// WithdrawnQuestion follows the $/cancelRequest of a Question, for a client that cannot match its id.
type WithdrawnQuestion struct {
	ConversationID string `json:"conversationId,omitzero"`
	CallID         string `json:"callId"`
}

// Answer is the user's reply to a Question.
type Answer struct {
	Decision Decision `json:"decision"`
	Feedback string   `json:"feedback,omitzero"`
}

// Approval is a lasting allowance.
type Approval struct {
	ID     string `json:"id"`
	Detail string `json:"detail"`
}

// ListApprovalsResult holds this workspace's lasting allowances.
type ListApprovalsResult struct {
	Approvals []Approval `json:"approvals"`
}

// RevokeApprovalParams names the allowance to remove.
type RevokeApprovalParams struct {
	ID string `json:"id"`
}
