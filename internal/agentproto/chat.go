package agentproto

import (
	"slices"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// Mode says what may run unasked in a turn.
type Mode string

// The modes.
const (
	ModeAgent    Mode = "agent"
	ModeAutoEdit Mode = "autoEdit"
	ModeAuto     Mode = "auto"
	ModePlan     Mode = "plan"
)

// Modes lists every mode.
func Modes() []Mode { return []Mode{ModeAgent, ModeAutoEdit, ModeAuto, ModePlan} }

// ChatParams asks for one turn.
type ChatParams struct {
	Message        string          `json:"message"`
	ConversationID string          `json:"conversationId,omitzero"`
	Context        []ContextItem   `json:"context,omitzero"`
	Model          string          `json:"model,omitzero"`
	Mode           Mode            `json:"mode,omitzero"`
	EditRange      *Location       `json:"editRange,omitzero"`
	ReplaceTurnID  string          `json:"replaceTurnId,omitzero"`
	StreamToken    json.RawMessage `json:"streamToken,omitzero"`
	WorkDoneToken  json.RawMessage `json:"workDoneToken,omitzero"`
	// Resume goes on with the conversation's last turn, with no Message.
	Resume bool `json:"resume,omitzero"`
	// ReuseContext sends the attachments of ReplaceTurnID again, with the content that they had.
	ReuseContext bool `json:"reuseContext,omitzero"`
	// Effort is one of the model's Efforts.
	Effort string `json:"effort,omitzero"`
	// Unattended says that nobody will answer a question that the model asks in its reply.
	Unattended bool `json:"unattended,omitzero"`
	// NoCommands refuses every command, also one that only looks.
	NoCommands bool `json:"noCommands,omitzero"`
	// Typed says that a person typed the message, so that its commands may loosen the mode or change the model.
	Typed bool `json:"typed,omitzero"`
}

// ContextItem is a file, selection or folder, a labelled text, an image in base64, or a resource of an MCP server.
type ContextItem struct {
	URI       string      `json:"uri,omitzero"`
	Range     *text.Range `json:"range,omitzero"`
	Text      string      `json:"text,omitzero"`
	Label     string      `json:"label,omitzero"`
	Image     string      `json:"image,omitzero"`
	MediaType string      `json:"mediaType,omitzero"`
	// Server names the MCP server whose resource URI is.
	Server string `json:"server,omitzero"`
	// With Cursor or Diagnostics, the item is those of the document URI, and not its text.
	Cursor      *text.Position `json:"cursor,omitzero"`
	Diagnostics []Diagnostic   `json:"diagnostics,omitzero"`
	// Implicit marks what the editor adds by itself, such as the cursor's place.
	Implicit bool `json:"implicit,omitzero"`
}

// Location is a range in a document.
type Location struct {
	URI   string     `json:"uri"`
	Range text.Range `json:"range"`
}

// ChatResult sums up a turn.
type ChatResult struct {
	ConversationID string     `json:"conversationId"`
	TurnID         string     `json:"turnId"`
	Text           string     `json:"text"`
	StopReason     StopReason `json:"stopReason"`
	Usage          Usage      `json:"usage"`
	Changes        []Change   `json:"changes"`
	// Remark is the end of Text: what the model said after its last call.
	Remark string `json:"remark,omitzero"`
	// Findings is nil unless the turn was a /review.
	Findings []Finding `json:"findings,omitzero"`
}

// StopReason is why a turn ended.
type StopReason string

// StopCancelled and StopError appear only in the done event.
const (
	StopEnd       StopReason = "end"
	StopLength    StopReason = "length"
	StopRefusal   StopReason = "refusal"
	StopDenied    StopReason = "denied"
	StopStepLimit StopReason = "stepLimit"
	StopCostLimit StopReason = "costLimit"
	StopHook      StopReason = "hook"
	StopLoop      StopReason = "loop"
	StopCancelled StopReason = "cancelled"
	StopError     StopReason = "error"
)

// CanResume reports whether a turn that ended so has left its work unfinished, and could go on.
func (r StopReason) CanResume() bool {
	return slices.Contains([]StopReason{StopError, StopCancelled, StopLength, StopStepLimit}, r)
}

// Usage counts a turn's tokens so far, and how full the model's context is.
type Usage struct {
	InputTokens   int `json:"inputTokens"`
	CachedTokens  int `json:"cachedTokens"`
	OutputTokens  int `json:"outputTokens"`
	ContextTokens int `json:"contextTokens"`
	ContextWindow int `json:"contextWindow"`
	// Cost is the turn's so far, and ConversationCost that of all its conversation's turns, in US dollars. Each is nil
	// where it is unknown.
	Cost             *float64 `json:"cost,omitzero"`
	ConversationCost *float64 `json:"conversationCost,omitzero"`
}

// The types of Event.
const (
	EventStart      = "start"
	EventText       = "text"
	EventReasoning  = "reasoning"
	EventToolCall   = "toolCall"
	EventToolOutput = "toolOutput"
	EventToolResult = "toolResult"
	EventReset      = "reset"
	EventSteered    = "steered"
	EventMode       = "mode"
	EventUsage      = "usage"
	EventNotice     = "notice"
	EventDone       = "done"
)

// The levels of a notice.
const (
	LevelInfo    = "info"
	LevelWarning = "warning"
)

// The codes of a notice. A client should show a notice whose code it does not know.
const (
	// These describe a lasting condition, so each is sent once in a conversation.
	NoticeModel        = "model"        // something is wrong with the model or its server
	NoticeMCP          = "mcp"          // something is wrong with an MCP server
	NoticeRule         = "rule"         // a deny rule matches no tool
	NoticeDamaged      = "damaged"      // part of the stored conversation was lost
	NoticeInstructions = "instructions" // an instruction file cannot be read
	NoticeNotStored    = "notStored"    // the conversation or an allowance could not be written

	NoticeCommand         = "command" // what a slash command did, or why it did nothing
	NoticeEffort          = "effort"  // the model does not take the effort that was asked for
	NoticeRetry           = "retry"
	NoticeCompacted       = "compacted"
	NoticeNotCompacted    = "notCompacted"
	NoticeNotAttached     = "notAttached"
	NoticeEmptyReply      = "emptyReply"
	NoticeCutOff          = "cutOff"
	NoticeBadCall         = "badCall" // a call was malformed, missing or written as text
	NoticeLoop            = "loop"
	NoticeStepLimit       = "stepLimit"
	NoticeCostLimit       = "costLimit"
	NoticeRefusal         = "refusal"         // the provider's reason for refusing to answer
	NoticeImagesRefused   = "imagesRefused"   // the model's server refused an image, which is left out from now on
	NoticeHook            = "hook"            // a hook failed, was not run, or had something to say
	NoticeFormatter       = "formatter"       // a formatter failed, or was not run
	NoticeInstructionKept = "instructionKept" // an ai: comment could not be removed
	NoticeUnsaved         = "unsaved"         // the event's locations are buffers that the turn left unsaved
)

// IsLastingNotice reports whether a notice's code stands for a condition that holds from turn to turn.
func IsLastingNotice(code string) bool {
	return slices.Contains([]string{NoticeModel, NoticeMCP, NoticeRule, NoticeDamaged, NoticeInstructions, NoticeNotStored}, code)
}

// Event is one item of a turn's stream. Type says which fields are set.
// Its JSON form is also part of the stored conversation format.
type Event struct {
	Type           string          `json:"type"`
	ConversationID string          `json:"conversationId,omitzero"`
	TurnID         string          `json:"turnId,omitzero"`
	Model          string          `json:"model,omitzero"`
	Mode           Mode            `json:"mode,omitzero"`
	Message        string          `json:"message,omitzero"`
	Attachments    []string        `json:"attachments,omitzero"`
	Text           string          `json:"text,omitzero"`
	CallID         string          `json:"callId,omitzero"`
	Tool           string          `json:"tool,omitzero"`
	Arguments      json.RawMessage `json:"arguments,omitzero"`
	Summary        string          `json:"summary,omitzero"`
	Risk           Risk            `json:"risk,omitzero"`
	Kind           CallKind        `json:"kind,omitzero"`
	Locations      []CallLocation  `json:"locations,omitzero"`
	Result         *ToolResult     `json:"result,omitzero"`
	Usage          *Usage          `json:"usage,omitzero"`
	Level          string          `json:"level,omitzero"`
	Code           string          `json:"code,omitzero"`
	StopReason     StopReason      `json:"stopReason,omitzero"`
	// ChangedFiles, in the done event, counts the files that the turn changed. A turn that fails has no result to list them.
	ChangedFiles int `json:"changedFiles,omitzero"`
	// Local marks the start of a turn that agent-ls answers itself, such as a bare /plan.
	Local bool `json:"local,omitzero"`
	// Resumed marks the start of a turn that goes on with the one before, and has no Message.
	Resumed bool   `json:"resumed,omitzero"`
	Effort  string `json:"effort,omitzero"`
	// These are for done. Interrupted says that the server ended during the turn. Reason and Provider are as in Failure.
	CanResume   bool   `json:"canResume,omitzero"`
	Interrupted bool   `json:"interrupted,omitzero"`
	Reason      string `json:"reason,omitzero"`
	Provider    string `json:"provider,omitzero"`
}

// SteerParams adds a message to a running turn.
type SteerParams struct {
	ConversationID string        `json:"conversationId"`
	Message        string        `json:"message"`
	Context        []ContextItem `json:"context,omitzero"`
	// Typed is as in ChatParams.
	Typed bool `json:"typed,omitzero"`
}

// SetModeParams changes the mode of a running turn.
type SetModeParams struct {
	ConversationID string `json:"conversationId"`
	Mode           Mode   `json:"mode"`
	// Remember stores the mode for this workspace. ConversationID may then be empty.
	Remember bool `json:"remember,omitzero"`
}

// SteerResult answers agent/steer and agent/setMode. It is false where the turn has ended.
type SteerResult struct {
	Accepted bool `json:"accepted"`
}

// ConversationParams names a conversation.
type ConversationParams struct {
	ConversationID string `json:"conversationId"`
}

// Conversation is one row of a listing.
type Conversation struct {
	ConversationID string    `json:"conversationId"`
	Title          string    `json:"title"`
	UpdatedAt      time.Time `json:"updatedAt"`
	// Running says that a turn of it runs, in this window or another.
	Running bool `json:"running,omitzero"`
}

// ListConversationsResult is newest first.
type ListConversationsResult struct {
	Conversations []Conversation `json:"conversations"`
}

// GetConversationResult replays a conversation.
type GetConversationResult struct {
	Events []Event `json:"events"`
}
