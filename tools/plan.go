package tools

import (
	"context"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	maxSummaryBytes = 300
	maxPathWarnings = 10
	maxLocations    = 20
)

// Plan is what a call would do.
type Plan struct {
	// Tool is the tool's own name, however the caller spelled it.
	Tool string
	// Summary is one line for the user, and Warnings are for a user who is asked about the call.
	Summary  string
	Warnings []string
	// Effects are all that the policy decides from.
	Effects policy.Effects
	// Paths are those that the call is about. Unlike Effects.Paths, they leave out the contents of a folder.
	Paths []workspace.Path
	// Changes are applied by the caller, before Run.
	Changes []workspace.Change
	// Command is set where the call runs one.
	Command *Command
	// Run finishes the call.
	Run func(context.Context) (Result, error)

	// These restate Effects, for programs that were written before it existed. Nothing is decided from them.
	Risk            agentproto.Risk
	Sensitive       []string
	Writes, MustAsk bool

	// line is the line of the first of Paths that the call is about, from 1. It is 0 for the whole file.
	line int
	// failsOnceAllowed says that Run only reports an error, which the model may not see before the user is asked.
	failsOnceAllowed bool
	// commandDir is the folder that a command runs in, if the call names one.
	commandDir string
	// runByGit holds the hooks and scripts that git's settings name. It is nil until a change has needed it.
	runByGit []string
}

// declare notes a path that the call is about. It refuses a change of a path that no tool may change.
func (p *Plan) declare(ws *workspace.Workspace, access policy.Access, path workspace.Path) error {
	if !slices.Contains(p.Paths[:min(len(p.Paths), maxLocations)], path) {
		p.Paths = append(p.Paths, path)
	}
	p.addEffect(ws, access, path)
	if access == policy.Changes || access == policy.Moves {
		return ws.CheckChangeable(path)
	}
	return nil
}

// lists declares a path below which the call looks. Unlike a change, that is never refused here.
func (p *Plan) lists(ws *workspace.Workspace, path workspace.Path) {
	_ = p.declare(ws, policy.Lists, path)
}

// reads declares a path whose text the call may show to the model.
func (p *Plan) reads(ws *workspace.Workspace, path workspace.Path) {
	_ = p.declare(ws, policy.Reads, path)
}

// changes declares a path that the call creates, edits or deletes.
func (p *Plan) changes(ws *workspace.Workspace, path workspace.Path) error {
	return p.declare(ws, policy.Changes, path)
}

// addEffect tells the policy of a path, and warns the user where it is a sensitive one.
func (p *Plan) addEffect(ws *workspace.Workspace, access policy.Access, path workspace.Path) {
	effect := policy.Path{Access: access, Name: path.Name, Real: path.Real, Rel: path.Rel(), ResolvedName: ws.NameOf(path.Folder(), path.Rel())}
	effect.Secret = access != policy.Lists && ws.IsSecret(path)
	if access == policy.Changes || access == policy.Moves {
		effect.Protected = workspace.IsProtected(path.Name) || workspace.IsProtected(path.Rel()) || p.isRunByGit(ws, path)
	}
	p.Effects.Paths = append(p.Effects.Paths, effect)
	if !effect.IsSensitive() {
		return
	}
	p.Sensitive = append(p.Sensitive, path.Name)
	if len(p.Sensitive) > maxPathWarnings {
		return
	}
	if effect.Secret {
		p.Warnings = append(p.Warnings, oneLine(path.Name)+" is a secret file.")
	}
	if effect.Protected {
		p.Warnings = append(p.Warnings, oneLine(path.Name)+" is a protected file: agent-ls, the editor or git acts on it unasked.")
	}
}

func (p *Plan) isRunByGit(ws *workspace.Workspace, path workspace.Path) bool {
	if p.runByGit == nil {
		p.runByGit = append([]string{}, shell.PathsThatGitRuns(realFolders(ws))...)
	}
	return slices.ContainsFunc(p.runByGit, func(dir string) bool { return workspace.Within(dir, path.Real) })
}

// finish runs once the tool has filled in the plan.
func (p *Plan) finish() {
	p.Summary = oneLine(p.Summary)
	if len(p.Summary) > maxSummaryBytes {
		p.Summary = text.Cut(p.Summary, maxSummaryBytes) + "..."
	}
	p.Risk, p.Writes, p.MustAsk = p.Effects.Risk(), p.Effects.Action.ChangesFiles(), p.Effects.Irreversible || p.Effects.WaitsForSave
}

// Locations lists the first of Paths for a client.
func (p *Plan) Locations(ws *workspace.Workspace) (locations []agentproto.CallLocation) {
	for _, path := range p.Paths[:min(len(p.Paths), maxLocations)] {
		locations = append(locations, agentproto.CallLocation{URI: ws.URI(path.Real)})
	}
	if p.commandDir != "" {
		locations = append(locations, agentproto.CallLocation{URI: ws.URI(p.commandDir)})
	}
	if len(locations) > 0 && p.line > 0 {
		start := text.Position{Line: p.line - 1}
		locations[0].Range = &text.Range{Start: start, End: start}
	}
	return locations
}

// oneLine makes text from a file name or a model safe to show on one line.
func oneLine(s string) string { return strings.ReplaceAll(text.Printable(s), "\n", `\n`) }
