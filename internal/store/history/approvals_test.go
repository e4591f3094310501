package history_test

import (
	"path/filepath"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func (d desk) approvalsFile() string { return filepath.Join(d.stateDir(), "approvals.jsonl") }

func (d desk) approvals() []agentproto.Approval {
	d.t.Helper()
	return lsptest.Must[agentproto.ListApprovalsResult](d.Editor, agentproto.MethodListApprovals, nil).Approvals
}

func (d desk) problems() []string {
	return lsptest.Must[agentproto.Status](d.Editor, agentproto.MethodStatus, nil).Problems
}

// asksToWrite reports whether a write needs a question.
func (d desk) asksToWrite(decision agentproto.Decision) bool {
	d.Always(decision)
	asked := len(d.Questions())
	d.Tool("file_write", args{"path": "todo.txt", "content": d.Disk("todo.txt") + "more\n"})
	return len(d.Questions()) > asked
}

func TestAlwaysLastsForTheWorkspaceUntilRevoked(t *testing.T) {
	d := withTodo(t, "")
	d.asksToWrite(agentproto.AllowAlways)
	d = d.restart()
	wantEqual(t, "asks after a restart", d.asksToWrite(agentproto.Deny), false)
	wantEqual(t, "asks in another workspace", sit(t, lsptest.Config{Home: d.Home}).asksToWrite(agentproto.Deny), true)
	listed := d.approvals()
	wantEqual(t, "the detail", listed[0].Detail, "file_write up to medium risk")

	lsptest.Must[any](d.Another(), agentproto.MethodRevokeApproval, args{"id": listed[0].ID})

	wantEqual(t, "asks once revoked", d.asksToWrite(agentproto.Deny), true)
	_, err := lsptest.Call[any](d.Editor, agentproto.MethodRevokeApproval, args{"id": listed[0].ID})
	wantIn(t, err, "no approval")
}

func TestAnAllowanceForAConversationOutlastsARestartAndCoversNoOther(t *testing.T) {
	d := withTodo(t, "")
	d.Always(agentproto.AllowConversation)
	id := d.say("", "swap", swaps("milk", "tea"), swaps("tea", "rum")).ConversationID
	wantEqual(t, "questions", len(d.Questions()), 1)
	d = d.restart()
	d.Always(agentproto.Allow)
	d.say(id, "swap", swaps("rum", "gin"))
	wantEqual(t, "questions after a restart", len(d.Questions()), 0)
	d.say("", "swap", swaps("gin", "ale"))
	wantEqual(t, "questions in another conversation", len(d.Questions()), 1)
}

func TestDamageNeverWidensAnApproval(t *testing.T) {
	t.Parallel()
	for _, line := range []string{`{"revoke":{"tool":"file_wr`, `{"allow":{"tool":"file_write","risk":"high","paXh":"/one/file"}}`} {
		d := sit(t, lsptest.Config{})
		d.asksToWrite(agentproto.AllowAlways)
		damaged := d.Disk(d.approvalsFile()) + line + "\n"
		d.WriteDisk(d.approvalsFile(), damaged)

		wantIn(t, d.problems(), "approvals.jsonl is damaged")
		wantEqual(t, "approvals", len(d.approvals()), 0)
		wantEqual(t, "asks", d.asksToWrite(agentproto.AllowAlways), true)

		wantEqual(t, "asks once allowed anew", d.asksToWrite(agentproto.Deny), false)
		wantEqual(t, "problems", len(d.problems()), 0)
		d.wantGrownFrom(d.approvalsFile(), damaged)
	}
}

func TestNewerApprovalsAllowNothingAndAreLeftAlone(t *testing.T) {
	d := withTodo(t, "")
	d.asksToWrite(agentproto.AllowAlways)
	newer := d.rewrite(d.approvalsFile(), `"version":1`, `"version":2`)
	wantEqual(t, "asks", d.asksToWrite(agentproto.AllowAlways), true)
	wantIn(t, d.problems(), "newer agent-ls")
	d.WantDisk(d.approvalsFile(), newer)
}
