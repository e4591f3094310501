package policy

import (
	"slices"

	"agent-ls/internal/agentproto"
)

// Effects is what one tool call would do. A tool declares them, and never decides anything from them.
type Effects struct {
	// Tool is the name by which rules and allowances refer to the call.
	Tool   string
	Action Action
	// Paths are all that the call touches, those inside a folder that it moves or deletes included.
	Paths []Path
	// Command is set where the call runs one.
	Command *Command
	// Host is set where the call contacts one.
	Host *Host
	// Parts are set where the call does the work of other tools, whose rules then bind it; see AddPart.
	Parts []Effects
	// partOf names the tool of the whole call, whose rules bind the part too.
	partOf string
	// Irreversible says that the call destroys files of which undo can keep no copy.
	Irreversible bool
	// WaitsForSave says that the call cannot start until the user has saved something.
	WaitsForSave bool
}

// Action is the sort of thing that a call does.
type Action int

// The actions.
const (
	Nothing      Action = iota // the call of a tool that does not exist
	Read                       // reads one file
	Search                     // looks through many files, or asks a language server
	CreateFolder               // makes an empty folder
	Edit                       // creates or changes files
	Move                       // renames a file or a folder
	Delete                     // deletes one file, or an empty folder
	DeleteTree                 // deletes a folder and all that it holds
	Execute                    // runs a command
	Fetch                      // gets a page from a web server
	TendJob                    // reads the output of a background command, or stops it
	CallServer                 // calls an MCP server, which runs outside the sandbox and outside undo
)

// actions holds what follows from each action: how a client shows it, its least risk, and whether it is a file change.
var actions = [...]struct {
	kind         agentproto.CallKind
	risk         agentproto.Risk
	changesFiles bool
}{
	Nothing:      {agentproto.KindOther, agentproto.RiskSafe, false},
	Read:         {agentproto.KindRead, agentproto.RiskSafe, false},
	Search:       {agentproto.KindSearch, agentproto.RiskSafe, false},
	CreateFolder: {agentproto.KindEdit, agentproto.RiskLow, true},
	Edit:         {agentproto.KindEdit, agentproto.RiskMedium, true},
	Move:         {agentproto.KindMove, agentproto.RiskMedium, true},
	Delete:       {agentproto.KindDelete, agentproto.RiskHigh, true},
	DeleteTree:   {agentproto.KindDelete, agentproto.RiskCritical, true},
	Execute:      {agentproto.KindExecute, agentproto.RiskMedium, false},
	Fetch:        {agentproto.KindOther, agentproto.RiskHigh, false},
	TendJob:      {agentproto.KindExecute, agentproto.RiskSafe, false},
	CallServer:   {agentproto.KindOther, agentproto.RiskHigh, false},
}

// Kind is the action's name on the wire.
func (a Action) Kind() agentproto.CallKind { return actions[a].kind }

// OnlyLooks reports whether the action can change nothing at all.
func (a Action) OnlyLooks() bool { return actions[a].risk == agentproto.RiskSafe }

// ChangesFiles reports whether the action is that of a file tool which writes.
func (a Action) ChangesFiles() bool { return actions[a].changesFiles }

// Path is a file or folder that a call touches.
type Path struct {
	Access Access
	// Name is the path as the call spelled it. The others have links resolved: Real is absolute, Rel is
	// relative to its workspace folder, and ResolvedName is in the form of Name.
	// Rel is empty for an attached document outside the workspace.
	Name, Real, Rel, ResolvedName string
	// Secret is set for a file that may hold keys. Protected is set where the call changes a file
	// that an editor or git acts on without asking.
	Secret, Protected bool
}

// Access is what a call does with one path.
type Access int

// The kinds of access.
const (
	Lists   Access = iota // looks below it, and leaves out whatever may not be read
	Reads                 // may show its text to the model
	Changes               // creates, edits or deletes it
	Moves                 // takes its text to another name, or brings text to this one
)

// IsSensitive reports whether touching the path needs a permission that names it.
func (p Path) IsSensitive() bool { return p.Secret || p.Protected }

func (e Effects) touchesSensitivePath() bool { return slices.ContainsFunc(e.Paths, Path.IsSensitive) }

// Command is a command line, and how it would be confined.
type Command struct {
	Line  string
	Reach Reach
	// PartialSandbox says that this machine's sandbox leaves gaps.
	PartialSandbox bool
	// ReadOnly says that the command only looks, and that a full sandbox will hold it to that.
	ReadOnly bool
	// MayShowSecret says that the command could print a secret that the sandbox cannot hide, such as one in git's history.
	MayShowSecret bool
}

// Reach is how far a command can get. Each value is also the tool name of the rules that allow that much.
type Reach string

// The reaches.
const (
	Sandboxed   Reach = "shell_run"
	Network     Reach = "shell_network"
	Unsandboxed Reach = "shell_unsandboxed"
)

// reaches go from the narrowest to the widest.
var reaches = []Reach{Sandboxed, Network, Unsandboxed}

// andWider lists the reaches that include this one.
func (r Reach) andWider() []Reach { return reaches[slices.Index(reaches, r):] }

// andNarrower lists the reaches that this one includes.
func (r Reach) andNarrower() []Reach { return reaches[:slices.Index(reaches, r)+1] }

// Risk sums up the effects in the one word that clients show and that the setting approval.auto compares with.
func (e Effects) Risk() agentproto.Risk {
	risk := actions[e.Action].risk
	leavesSandbox := e.Command != nil && (e.Command.Reach != Sandboxed || e.Command.PartialSandbox)
	if (leavesSandbox || e.touchesSensitivePath()) && agentproto.RiskHigh.Above(risk) {
		return agentproto.RiskHigh
	}
	return risk
}

// AlwaysAsks reports whether no setting, rule or allowance can let the call run unasked. Only auto mode can, where
// undo keeps all that the call changes.
func (e Effects) AlwaysAsks() bool { return e.Action == DeleteTree || e.Irreversible || e.WaitsForSave }

func (e Effects) onlyLooks() bool {
	return e.Action.OnlyLooks() || e.Action == Fetch || e.Command != nil && e.Command.ReadOnly
}

// isContained reports whether the sandbox and undo answer for all that a change or a command could do.
func (e Effects) isContained() bool {
	if e.Irreversible || e.touchesSensitivePath() {
		return false
	}
	if c := e.Command; c != nil {
		return c.Reach == Sandboxed && !c.PartialSandbox && !c.MayShowSecret
	}
	return e.Action.ChangesFiles()
}
