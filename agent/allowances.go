package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell"
	"agent-ls/internal/store"
	"agent-ls/tools"
)

const maxAllowedPaths = 10

// allowance is what a lasting decision covers: a tool up to a risk, a tool on one path, or a command.
// Its JSON form is part of the stored format, which docs/storage.md describes.
type allowance struct {
	// Tool is, for a command, the kind of rule that it needs.
	Tool    string          `json:"tool"`
	Risk    agentproto.Risk `json:"risk"`
	Path    string          `json:"path,omitzero"`
	Command string          `json:"command,omitzero"`
}

func allowancesFor(plan *tools.Plan) (lasting []allowance) {
	switch {
	case plan.Risk == agentproto.RiskCritical || plan.MustAsk:
	case plan.Command != nil:
		for _, prefix := range shell.Prefixes(plan.Command.Line, plan.Command.Rule == tools.RuleUnsandboxed) {
			lasting = append(lasting, allowance{Tool: plan.Command.Rule, Risk: plan.Risk, Command: prefix})
		}
	case len(plan.Sensitive) == 0:
		lasting = append(lasting, allowance{Tool: plan.Tool, Risk: plan.Risk})
	case len(plan.Paths) <= maxAllowedPaths:
		for _, p := range plan.Paths {
			lasting = append(lasting, allowance{Tool: plan.Tool, Risk: plan.Risk, Path: p.Real})
		}
	}
	return slices.Compact(lasting)
}

func (a allowance) String() string {
	switch {
	case a.Path != "":
		return a.Tool + " on " + a.Path + " alone"
	case a.Command == "":
		return fmt.Sprintf("%s up to %s risk", a.Tool, a.Risk)
	case a.Tool == tools.RuleNetwork:
		return "the command '" + a.Command + "' with the network"
	case a.Tool == tools.RuleUnsandboxed:
		return "the command '" + a.Command + "' unsandboxed"
	}
	return "the command '" + a.Command + "' in the sandbox"
}

func describeAll(allowances []allowance) string {
	var parts []string
	for _, a := range allowances {
		parts = append(parts, a.String())
	}
	return strings.Join(parts, ", and ")
}

func (a allowance) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", a.Tool, a.Risk, a.Path, a.Command))
	return hex.EncodeToString(sum[:4])
}

func (r *runner) allowances() []allowance {
	// A file that cannot be read allows nothing; agent/status says why.
	stored, _ := r.setup.approvals.read()
	r.agent.mu.Lock()
	defer r.agent.mu.Unlock()
	return append(stored, r.agent.granted[r.ref.Conversation]...)
}

func (r *runner) grant(lasting []allowance, always bool) {
	if always {
		var lines []any
		for _, a := range lasting {
			lines = append(lines, approvalLine{Allow: &a})
		}
		err := r.setup.approvals.append(lines...)
		if err == nil {
			return
		}
		r.emit(agentproto.Event{Type: agentproto.EventNotice, Level: agentproto.LevelWarning, Message: "The allowance could not be stored: " + err.Error()})
	}
	if r.ref.Conversation != "" {
		r.agent.mu.Lock()
		defer r.agent.mu.Unlock()
		r.agent.granted[r.ref.Conversation] = append(r.agent.granted[r.ref.Conversation], lasting...)
	}
}

// Approvals lists the allowances that last for this workspace.
func (a *Agent) Approvals() ([]agentproto.Approval, error) {
	stored, err := a.current().approvals.usable()
	var list []agentproto.Approval
	for _, allowed := range stored {
		list = append(list, agentproto.Approval{ID: allowed.id(), Detail: allowed.String()})
	}
	return list, err
}

// Revoke removes one of them.
func (a *Agent) Revoke(id string) error {
	file := a.current().approvals
	stored, err := file.usable()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(stored, func(allowed allowance) bool { return allowed.id() == id })
	if i < 0 {
		return failure(reasonNotFound, "", "This workspace has no approval %q. List them to see their ids.", id)
	}
	return file.append(approvalLine{Revoke: &stored[i]})
}

// approvalFile is the path of a log of allowances and revocations.
type approvalFile string

var approvalHeader = store.Header{Format: "agent-ls approvals", Version: 1}

type approvalLine struct {
	Format  string `json:"format,omitzero"`
	Version int    `json:"version,omitzero"`

	Allow  *allowance `json:"allow,omitzero"`
	Revoke *allowance `json:"revoke,omitzero"`
}

// damagedApprovals stands until the next approval, as the file never loses its damaged line.
type damagedApprovals struct{ path approvalFile }

func (d damagedApprovals) Error() string {
	return fmt.Sprintf("%s is damaged, so what you allowed always will be asked again.", d.path)
}

// usable is read, for a caller that can go on after damage.
func (f approvalFile) usable() ([]allowance, error) {
	stored, err := f.read()
	if errors.Is(err, damagedApprovals{f}) {
		return nil, nil
	}
	return stored, err
}

func (f approvalFile) read() (stored []allowance, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = store.CheckVersion(string(f), data, approvalHeader.Version)
	}
	if err != nil {
		return nil, err
	}
	for raw, whole := range store.Lines(data) {
		var line approvalLine
		// A field that is garbled or unknown may be the one that narrows an allowance.
		switch bad := store.DecodeStrictly(raw, &line) != nil; {
		case bad && whole:
			// The damaged line may have revoked any of them.
			stored, err = nil, damagedApprovals{f}
		case bad:
		case line.Allow != nil && !slices.Contains(stored, *line.Allow):
			stored, err = append(stored, *line.Allow), nil
		case line.Revoke != nil:
			stored = slices.DeleteFunc(stored, func(a allowance) bool { return a == *line.Revoke })
		}
	}
	return stored, err
}

func (f approvalFile) append(lines ...any) error {
	if _, err := f.usable(); err != nil {
		return err
	}
	log, err := store.OpenLog(string(f), approvalHeader)
	if err != nil {
		return err
	}
	return errors.Join(log.Append(lines...), log.Sync(), log.Close())
}
