package history_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	args  = lsptest.Args
	files = lsptest.Files
	chat  = agentproto.ChatParams
)

var says, calls = llmtest.Says, llmtest.Calls

// pixel is a PNG.
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

// desk is an editor that can show questions, and its model.
type desk struct {
	*lsptest.Editor
	t     testing.TB
	model *llmtest.Server
}

func sit(t testing.TB, config lsptest.Config) desk {
	t.Helper()
	if config.Flags.Approve = true; config.Model == nil {
		config.Model = llmtest.Start(t)
	}
	return desk{lsptest.Start(t, config), t, config.Model}
}

func withTodo(t *testing.T, api string) desk {
	t.Parallel()
	return sit(t, lsptest.Config{API: api, Files: files{"todo.txt": "milk\n"}})
}

func eachAPI(t *testing.T, test func(t *testing.T, api string)) {
	t.Parallel()
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

func (d desk) restart() desk { return desk{d.Restart(), d.t, d.model} }
func (d desk) another() desk { return desk{d.Another(), d.t, d.model} }

// say runs a turn in which the model takes these steps and then answers "re: " and the message's start.
func (d desk) say(id, message string, steps ...llmtest.Step) *lsptest.Turn {
	d.t.Helper()
	d.model.Script(append(steps, says(fmt.Sprintf("re: %.20s", message)))...)
	return d.Chat(chat{ConversationID: id, Message: message})
}

func (d desk) lastRequest() llmtest.Request {
	requests := d.model.Requests()
	return requests[len(requests)-1]
}

// heard lists the texts of the model's last request.
func (d desk) heard() string {
	var texts []string
	for _, message := range d.lastRequest().Messages {
		texts = append(texts, notes.ReplaceAllString(message.Text, ""))
	}
	return strings.Join(texts, "|")
}

func (d desk) events(id string) []agentproto.Event {
	d.t.Helper()
	return lsptest.Must[agentproto.GetConversationResult](d.Editor, agentproto.MethodGetConversation, args{"conversationId": id}).Events
}

// outline is a conversation's events in brief, less usage.
func (d desk) outline(id string) string {
	d.t.Helper()
	var parts []string
	for _, event := range d.events(id) {
		if event.Type != agentproto.EventUsage {
			parts = append(parts, strings.TrimSpace(event.Type+" "+event.Message+event.Text+event.Tool+string(event.StopReason)))
		}
	}
	return strings.Join(parts, "|")
}

func (d desk) list() []agentproto.Conversation {
	d.t.Helper()
	return lsptest.Must[agentproto.ListConversationsResult](d.Editor, agentproto.MethodListConversations, nil).Conversations
}

func (d desk) titles() string {
	var titles []string
	for _, row := range d.list() {
		titles = append(titles, row.Title)
	}
	return strings.Join(titles, "|")
}

func (d desk) stateDir() string {
	return store.Dir(filepath.Join(d.Home, ".local", "state", "agent-ls"), d.Root)
}

func (d desk) file(id string) string {
	return filepath.Join(d.stateDir(), "conversations", id+".jsonl")
}

func (d desk) rewrite(path, old, replacement string) string {
	d.t.Helper()
	wantIn(d.t, d.Disk(path), old)
	d.WriteDisk(path, strings.Replace(d.Disk(path), old, replacement, 1))
	return d.Disk(path)
}

func (d desk) wantGrownFrom(path, start string) {
	d.t.Helper()
	if now := d.Disk(path); !strings.HasPrefix(now, start) || now == start {
		d.t.Fatalf("%s has not only grown:\n%s", path, now)
	}
}

func reads(path string) llmtest.Step { return calls("file_read", args{"path": path}) }

func swaps(from, to string) llmtest.Step {
	return calls("file_edit", args{"path": "todo.txt", "edits": []args{{"old_text": from, "new_text": to}}})
}

func notices(turn *lsptest.Turn) (all string) {
	for _, event := range turn.Events(agentproto.EventNotice) {
		all += event.Message + "\n"
	}
	return all
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

var (
	wantIn = lsptest.WantIn
)

// notes matches what travels with a message beside the user's own words.
var notes = regexp.MustCompile(`(?s)^<notes>\nIt is now [^\n]*\n</notes>\n\n`)
