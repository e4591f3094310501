package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell/cmdline"
)

// A call that touches a sensitive file and more paths than this can be allowed only once.
const maxAllowedPaths = 10

// Allowance is what an answer of "for this conversation" or "always" covers: a tool up to a risk, a tool on
// one path, a command or a host. Its JSON form is part of the stored format, which docs/storage.md describes.
type Allowance struct {
	// Tool is a tool's name, or for a command its Reach.
	Tool    string          `json:"tool"`
	Risk    agentproto.Risk `json:"risk"`
	Path    string          `json:"path,omitzero"`
	Command string          `json:"command,omitzero"`
	Host    string          `json:"host,omitzero"`
}

// fromRepository is the Tool of an allowance for a repository's hook or formatter. No call has this name, so it allows none.
const fromRepository = "repository"

// ForRepository is the allowance for a hook or a formatter in a repository's settings. It holds for exactly this text.
func ForRepository(text string) Allowance {
	return Allowance{Tool: fromRepository, Risk: agentproto.RiskHigh, Command: text}
}

// toStartServer is the Tool of an allowance for a language server. No call has this name either.
const toStartServer = "language_server"

// ForLanguageServer is the allowance to start a language server by exactly this command line.
func ForLanguageServer(line string) Allowance {
	return Allowance{Tool: toStartServer, Risk: agentproto.RiskHigh, Command: line}
}

// AllowancesFor returns what a lasting answer about a call would allow. It is empty where no answer can last.
func AllowancesFor(call Effects) (allowances []Allowance) {
	risk := call.Risk()
	switch {
	case call.AlwaysAsks():
	case len(call.Parts) > 0:
		return allowancesOfParts(call.Parts, AllowancesFor)
	case call.Host != nil:
		return []Allowance{{Tool: call.Tool, Risk: risk, Host: call.Host.String()}}
	case call.Command != nil:
		for _, prefix := range cmdline.Prefixes(call.Command.Line, call.Command.Reach == Unsandboxed) {
			allowances = append(allowances, Allowance{Tool: string(call.Command.Reach), Risk: risk, Command: prefix})
		}
	case !call.touchesSensitivePath():
		allowances = append(allowances, Allowance{Tool: call.Tool, Risk: risk})
	case len(call.Paths) <= maxAllowedPaths:
		for _, p := range call.Paths {
			allowances = append(allowances, Allowance{Tool: call.Tool, Risk: risk, Path: p.Real})
		}
	}
	return slices.Compact(allowances)
}

// ForConversation is AllowancesFor for the answer "for this conversation". One such answer about an
// ordinary change covers writing, editing, moving and making folders alike.
func ForConversation(call Effects) []Allowance {
	if len(call.Parts) > 0 {
		return allowancesOfParts(call.Parts, ForConversation)
	}
	if call.Action.ChangesFiles() && !call.Risk().Above(agentproto.RiskMedium) && !call.AlwaysAsks() {
		return []Allowance{{Tool: everyFileChange, Risk: agentproto.RiskMedium}}
	}
	return AllowancesFor(call)
}

// String describes the allowance to the user.
func (a Allowance) String() string {
	switch {
	case a.Tool == everyFileChange:
		return "writing, editing and moving files and making folders"
	case a.Tool == fromRepository:
		return "the repository's " + a.Command
	case a.Tool == toStartServer:
		return "starting the language server " + a.Command
	case a.Host != "":
		return a.Tool + " from " + a.Host + " alone"
	case a.Path != "":
		return a.Tool + " on " + a.Path + " alone"
	case a.Command == "":
		return fmt.Sprintf("%s up to %s risk", a.Tool, a.Risk)
	case Reach(a.Tool) == Network:
		return "the command '" + a.Command + "' with the network"
	case Reach(a.Tool) == Unsandboxed:
		return "the command '" + a.Command + "' unsandboxed"
	}
	return "the command '" + a.Command + "' in the sandbox"
}

// ID is the short name by which the user revokes the allowance.
func (a Allowance) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", a.Tool, a.Risk, a.Path, a.Command+a.Host))
	return hex.EncodeToString(sum[:4])
}

func (a Allowance) concerns(call Effects) bool {
	return a.Tool == call.Tool || a.Tool == everyFileChange && call.Action.ChangesFiles()
}
