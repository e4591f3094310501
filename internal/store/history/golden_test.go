package history_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// The files in testdata were written by released versions, in a folder that is spelled /workspace
// there. Never change one: add a folder for a new version.
const goldenID = "663720ab1f7ccz3afe"

func golden(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/v1/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAVersion1ConversationStillOpens(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		d.WriteDisk(d.file(goldenID), golden(t, goldenID))
		wantEqual(t, "the title", d.titles(), "Keep my list tidy.")
		var events string
		for _, event := range d.events(goldenID) {
			line, _ := json.Marshal(event)
			events += string(line) + "\n"
		}
		wantEqual(t, "the events", events, golden(t, "events"))

		wantEqual(t, "notices", notices(d.say(goldenID, "next")), "")

		request := d.lastRequest()
		wantIn(t, d.heard(), "The list is being changed.", "Keep my list tidy.", "Swapped.", "A pixel, é😀, and", "was cut off", "Plan mode is off")
		wantEqual(t, "the replaced turn is sent", request.Contains("was replaced"), false)
		wantEqual(t, "the results", len(request.Results()), 1)
		wantIn(t, string(request.Raw), pixel, "Edited todo.txt")
	})
}

func TestVersion1ApprovalsStillOpen(t *testing.T) {
	d := withTodo(t, "")
	d.WriteDisk(d.approvalsFile(), golden(t, "approvals"))
	var details []string
	for _, approval := range d.approvals() {
		details = append(details, approval.Detail)
	}
	wantEqual(t, "the approvals", fmt.Sprintf("%q", details),
		`["file_edit up to medium risk" "file_read on /workspace/.env alone" "the command 'go vet *' in the sandbox"]`)
	d.say("", "swap", swaps("milk", "tea"))
	d.WantDisk("todo.txt", "tea\n")
	wantEqual(t, "the revoked one asks", d.asksToWrite(agentproto.Deny), true)
}

// Whatever a conversation's file holds, it lists, opens, goes on with a strict provider and only grows.
func FuzzConversation(f *testing.F) {
	stored := golden(f, goldenID)
	f.Add(stored)
	for lines := range slices.Chunk(slices.Collect(strings.Lines(stored)), 3) {
		f.Add(strings.Join(lines, ""))
	}
	f.Add(`{"turn":"a","start":{"parent":"a"},"message":{"role":"tool","calls":[{}]},"tokens":1,"summary":"s","kept":-1}`)
	f.Fuzz(func(t *testing.T, stored string) {
		d := sit(t, lsptest.Config{Model: llmtest.New()})
		defer d.model.Close()
		d.model.Handle(func(llmtest.Request) llmtest.Step { return says("ok") })
		d.WriteDisk(d.file(goldenID), stored)
		wantEqual(t, "rows", len(d.list()), min(len(stored), 1))
		if _, err := lsptest.Call[any](d.Editor, agentproto.MethodGetConversation, args{"conversationId": goldenID}); err != nil {
			wantIn(t, err, "newer agent-ls")
			return
		}
		d.Chat(chat{ConversationID: goldenID, Message: "next"})
		// Only a provider can judge a damaged image, and the request is then sent again without it.
		for _, fault := range d.model.Faults() {
			wantIn(t, fault, "image")
		}
		wantIn(t, d.another().outline(goldenID), "start next", "text ok|done end")
		d.wantGrownFrom(d.file(goldenID), stored)
	})
}

// Whatever the approvals' file holds, each that is listed can be revoked, and a new one lasts.
func FuzzApprovals(f *testing.F) {
	f.Add(golden(f, "approvals"))
	f.Add(`{"allow":{},"revoke":{}}` + "\n" + `{"allow":{"tool":"file_wr`)
	f.Fuzz(func(t *testing.T, stored string) {
		d := sit(t, lsptest.Config{})
		d.WriteDisk(d.approvalsFile(), stored)
		listed, err := lsptest.Call[agentproto.ListApprovalsResult](d.Editor, agentproto.MethodListApprovals, nil)
		if err != nil {
			wantIn(t, err, "newer agent-ls")
			return
		}
		for _, approval := range listed.Approvals {
			lsptest.Must[any](d.Editor, agentproto.MethodRevokeApproval, args{"id": approval.ID})
		}
		wantEqual(t, "asks", d.asksToWrite(agentproto.AllowAlways), true)
		wantEqual(t, "approvals", len(d.approvals()), 1)
		d.wantGrownFrom(d.approvalsFile(), stored)
	})
}
