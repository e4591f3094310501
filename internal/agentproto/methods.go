// Package agentproto holds the agent/* messages, for the server and its clients. docs/protocol.md describes them.
// Start with the method names in methods.go; chat.go has a turn and its events.
package agentproto

// Version is announced in capabilities.experimental.agent.
const Version = 1

// Requests to the server.
const (
	MethodChat               = "agent/chat"
	MethodSteer              = "agent/steer"
	MethodSetMode            = "agent/setMode"
	MethodListCommands       = "agent/listCommands"
	MethodListTools          = "agent/listTools"
	MethodCallTool           = "agent/callTool"
	MethodListModels         = "agent/listModels"
	MethodStatus             = "agent/status"
	MethodCompletePath       = "agent/completePath"
	MethodListResources      = "agent/listResources"
	MethodListConversations  = "agent/listConversations"
	MethodGetConversation    = "agent/getConversation"
	MethodDeleteConversation = "agent/deleteConversation"
	MethodCompact            = "agent/compact"
	MethodChanges            = "agent/changes"
	MethodUndo               = "agent/undo"
	MethodRedo               = "agent/redo"
	MethodKeep               = "agent/keep"
	MethodReview             = "agent/review"
	MethodKeepChanges        = "agent/keepChanges"
	MethodRevertChanges      = "agent/revertChanges"
	MethodReviewBase         = "agent/reviewBase"
	MethodRewind             = "agent/rewind"
	MethodListProviders      = "agent/listProviders"
	MethodCheckProvider      = "agent/checkProvider"
	MethodCheckCompletion    = "agent/checkCompletion"
	MethodDescribeContext    = "agent/describeContext"
	MethodResolvePath        = "agent/resolvePath"
	MethodListApprovals      = "agent/listApprovals"
	MethodRevokeApproval     = "agent/revokeApproval"
	MethodListShellJobs      = "agent/listShellJobs"
	MethodStopShellJob       = "agent/stopShellJob"
	MethodOpenShellJob       = "agent/openShellJob"
)

// Messages to the client.
const (
	MethodApprove        = "agent/approve"
	MethodSave           = "agent/save"
	MethodDiagnostics    = "agent/diagnostics"
	MethodLookup         = "agent/lookup"
	MethodDidChangeFiles = "agent/didChangeFiles"

	MethodDidChangeReview     = "agent/didChangeReview"
	MethodDidWithdrawQuestion = "agent/didWithdrawQuestion"
)

// ClientFlags is a client's capabilities.experimental.agent.
type ClientFlags struct {
	Approve     bool `json:"approve,omitzero"`
	Save        bool `json:"save,omitzero"`
	Diagnostics bool `json:"diagnostics,omitzero"`
	Lookup      bool `json:"lookup,omitzero"`
	Review      bool `json:"review,omitzero"`
}

// Failure is the data of error -32803.
type Failure struct {
	Reason         string `json:"reason"`
	ConversationID string `json:"conversationId,omitzero"`
	// Provider names the one that failed, where the reason is its.
	Provider string `json:"provider,omitzero"`
	// NeedsSetup says that no model has been set up at all, so that a client can offer its own way to do that.
	NeedsSetup bool `json:"needsSetup,omitzero"`
}
