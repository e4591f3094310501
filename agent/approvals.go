package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/store"
)

// allowances returns those that hold for this call: the stored ones, and those given for this conversation.
func (r *runner) allowances() []policy.Allowance {
	// A file that cannot be read allows nothing; agent/status says why.
	stored, _ := r.setup.approvals.read()
	if r.ref.Conversation != "" {
		own, _ := r.setup.approvalsOf(r.ref.Conversation).read()
		stored = append(stored, own...)
	}
	r.agent.mu.Lock()
	defer r.agent.mu.Unlock()
	return append(stored, r.agent.granted[r.ref.Conversation]...)
}

// approvalsOf is the file of the allowances that last for one conversation. It is apart from the conversation's own
// file, which is read leniently.
func (s *stores) approvalsOf(conversationID string) approvalFile {
	return approvalFile(filepath.Join(s.dir, "allowed", conversationID+".jsonl"))
}

// grant stores allowances, for the workspace if always is set and else for the conversation. Where that fails,
// they still hold for the conversation until the server ends.
func (r *runner) grant(lasting []policy.Allowance, always bool) {
	file := r.setup.approvals
	if !always {
		file = r.setup.approvalsOf(r.ref.Conversation)
	}
	var lines []any
	for _, a := range lasting {
		lines = append(lines, approvalLine{Allow: &a})
	}
	err := file.append(lines...)
	if err == nil {
		return
	}
	r.emit(warning(agentproto.NoticeNotStored, "The allowance could not be stored: "+err.Error()))
	if r.ref.Conversation != "" {
		r.agent.mu.Lock()
		defer r.agent.mu.Unlock()
		r.agent.granted[r.ref.Conversation] = append(r.agent.granted[r.ref.Conversation], lasting...)
	}
}

// Approvals lists the allowances that last for this workspace.
func (a *Agent) Approvals() ([]agentproto.Approval, error) {
	stored, err := a.current().approvals.readIgnoringDamage()
	var list []agentproto.Approval
	for _, allowed := range stored {
		list = append(list, agentproto.Approval{ID: allowed.ID(), Detail: allowed.String()})
	}
	return list, err
}

// Revoke removes a stored allowance, by the id that Approvals gave it.
func (a *Agent) Revoke(id string) error {
	file := a.current().approvals
	stored, err := file.readIgnoringDamage()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(stored, func(allowed policy.Allowance) bool { return allowed.ID() == id })
	if i < 0 {
		return failure(reasonNotFound, "", "This workspace has no approval %q. List them to see their ids.", id)
	}
	return file.append(approvalLine{Revoke: &stored[i]})
}

// approvalFile is the path of a log of allowances and revocations.
type approvalFile string

var approvalHeader = store.Header{Format: "agent-ls approvals", Version: 1}

// approvalLine is one line of that file: its header, an allowance or a revocation.
type approvalLine struct {
	Format  string `json:"format,omitzero"`
	Version int    `json:"version,omitzero"`

	Allow  *policy.Allowance `json:"allow,omitzero"`
	Revoke *policy.Allowance `json:"revoke,omitzero"`
}

// damagedApprovals is the error of a file with a damaged line. The file is only ever appended to, so the
// line stays, but the error is no longer reported once a later allowance has been stored.
type damagedApprovals struct{ path approvalFile }

func (d damagedApprovals) Error() string {
	return fmt.Sprintf("%s is damaged, so what you allowed always will be asked again.", d.path)
}

// readIgnoringDamage is read, but takes a damaged file for one that allows nothing.
func (f approvalFile) readIgnoringDamage() ([]policy.Allowance, error) {
	stored, err := f.read()
	if errors.Is(err, damagedApprovals{f}) {
		return nil, nil
	}
	return stored, err
}

// read replays the file, and returns the allowances that have not been revoked.
func (f approvalFile) read() (stored []policy.Allowance, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = store.CheckVersion(string(f), data, approvalHeader.Version)
	}
	if err != nil {
		return nil, err
	}
	for raw, whole := range store.Lines(data) {
		var line approvalLine
		// Decoding is strict, because a garbled or unknown field may be the one that narrows an allowance.
		unreadable := store.DecodeStrictly(raw, &line) != nil
		switch {
		case unreadable && whole:
			// The damaged line may have revoked any allowance above it.
			stored, err = nil, damagedApprovals{f}
		case unreadable:
			// A crash tore this line while it was being written, so it never took effect.
		case line.Allow != nil && !slices.Contains(stored, *line.Allow):
			stored, err = append(stored, *line.Allow), nil
		case line.Revoke != nil:
			stored = slices.DeleteFunc(stored, func(a policy.Allowance) bool { return a == *line.Revoke })
		}
	}
	return stored, err
}

func (f approvalFile) append(lines ...any) error {
	if _, err := f.readIgnoringDamage(); err != nil {
		return err
	}
	log, err := store.OpenLog(string(f), approvalHeader)
	if err != nil {
		return err
	}
	return errors.Join(log.Append(lines...), log.Sync(), log.Close())
}
