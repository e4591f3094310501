package history_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// grown stores a conversation whose turns each read 2 KB and answer with 500 bytes, never compacted.
func grown(b *testing.B, turns int) (d desk, id string) {
	d = sit(b, lsptest.Config{API: llmtest.Anthropic, Files: files{"a.go": strings.Repeat("\tfmt.Println(\"a line of code\")\n", 64)}})
	steps := []llmtest.Step{reads("a.go").Thinks("Look first."), says(strings.Repeat("an answer ", 50))}
	d.model.Script(slices.Repeat(steps, 2)...)
	first := d.Ask("What does it do?")
	id = first.ConversationID
	stored := d.Disk(d.file(id))
	second := first.Then("And now?")
	template, parent := d.Disk(d.file(id))[len(stored):], first.TurnID
	var file strings.Builder
	file.WriteString(stored)
	for i := range turns - 1 {
		turn := store.NewID()
		file.WriteString(strings.NewReplacer(second.TurnID, turn, first.TurnID, parent, `"call_`, fmt.Sprintf(`"call_%d`, i)).Replace(template))
		parent = turn
	}
	d.WriteDisk(d.file(id), file.String())
	return d, id
}

// measure reports the median of what round returns, and fails past a target.
func measure(b *testing.B, target time.Duration, round func() time.Duration) {
	var times []time.Duration
	for b.Loop() {
		times = append(times, round())
	}
	slices.Sort(times)
	median := times[len(times)/2]
	b.ReportMetric(0, "ns/op")
	if b.ReportMetric(median.Seconds()*1000, "median-ms"); median > target {
		b.Errorf("the median is %v, and the target %v", median, target)
	}
}

// cold times a request to the real binary that has just started.
func (d desk) cold(method string, params any) time.Duration {
	fresh := sit(d.t, lsptest.Config{Root: d.Root, Home: d.Home, Binary: testenv.Binary(d.t)})
	defer fresh.Stop()
	start := time.Now()
	lsptest.Must[struct{}](fresh.Editor, method, params)
	return time.Since(start)
}

// From agent/chat, in a new process, until the provider has the whole history.
func BenchmarkResume1000Turns(b *testing.B) {
	d, id := grown(b, 1000)
	stored, arrived := d.Disk(d.file(id)), make(chan time.Time, 1)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if size, _ := io.Copy(io.Discard, r.Body); size > 2<<20 {
			arrived <- time.Now()
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer provider.Close()
	settings := args{"providers": args{"test": args{"api": llmtest.Anthropic, "base_url": provider.URL, "api_key": llmtest.Key, "context_window": 2_000_000}}}
	measure(b, 100*time.Millisecond, func() time.Duration {
		d.WriteDisk(d.file(id), stored)
		fresh := sit(b, lsptest.Config{Root: d.Root, Home: d.Home, Binary: testenv.Binary(b), Settings: settings})
		defer fresh.Stop()
		start := time.Now()
		fresh.Begin(chat{ConversationID: id, Message: "next"}).Wait()
		wantEqual(b, "requests with the history", len(arrived), 1)
		return (<-arrived).Sub(start)
	})
}

func BenchmarkGet1000Turns(b *testing.B) {
	d, id := grown(b, 1000)
	wantEqual(b, "turns", strings.Count(d.outline(id), "done end"), 1000)
	measure(b, 100*time.Millisecond, func() time.Duration { return d.cold(agentproto.MethodGetConversation, args{"conversationId": id}) })
}

func BenchmarkList1000Conversations(b *testing.B) {
	d, id := grown(b, 10)
	for range 999 {
		d.WriteDisk(d.file(store.NewID()), d.Disk(d.file(id)))
	}
	wantEqual(b, "rows", len(d.list()), 1000)
	measure(b, 50*time.Millisecond, func() time.Duration { return d.cold(agentproto.MethodListConversations, nil) })
}

// The time must not depend on the length of the conversation.
func BenchmarkStoreATurn(b *testing.B) {
	for _, turns := range []int{1, 1000, 10_000} {
		b.Run(fmt.Sprint("after", turns), func(b *testing.B) {
			d, id := grown(b, turns)
			conversations := history.NewStore(filepath.Dir(d.file(id)))
			storeTurn := func() {
				c, err := conversations.Take(id)
				wantEqual(b, "taking", err, nil)
				defer c.Release()
				turn := store.NewID()
				wantEqual(b, "starting", c.Append(history.Record{Turn: turn, Start: &history.Start{Parent: c.Head}}), nil)
				for range 8 {
					wantEqual(b, "appending", c.Append(history.Record{Turn: turn, Message: &llm.Message{Role: llm.RoleUser, Text: strings.Repeat("word ", 100)}}), nil)
				}
			}
			storeTurn()
			for b.Loop() {
				storeTurn()
			}
		})
	}
}
