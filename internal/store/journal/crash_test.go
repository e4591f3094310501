package journal_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

const crashPoints = 200

// busyTurn changes many files, each once.
func busyTurn() (files, []llmtest.Step) {
	start, editing, writing := files{"lib/kept.txt": "moved\n"}, says("Editing.").Thinks("First the edits."), says("Writing.")
	for i := range 4 {
		name := fmt.Sprintf("src/%d.txt", i)
		start[name] = "first\n" + strings.Repeat("a line that stays\n", 500*i) + "last\n"
		editing = editing.Calls("file_edit", swap(name, "first", "FIRST", "last", "LAST"))
		writing = writing.Calls("file_write", args{"path": fmt.Sprintf("new/%d/deep.txt", i), "content": strings.Repeat("new\n", 500)})
	}
	for i := range 12 {
		start[fmt.Sprintf("gone/%d/%d.txt", i%3, i)] = fmt.Sprintln("deleted", i)
	}
	return start, []llmtest.Step{editing, deletesAll("gone").Calls("file_move", args{"from": "lib", "to": "pkg/lib"}), writing, says("Done.")}
}

func TestKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	start, steps := busyTurn()
	whole := sit(t, lsptest.Config{Files: start})
	before := whole.tree()
	events := whole.turn(steps[:len(steps)-1]...).Events()
	after := whole.tree()
	var halfway atomic.Int32
	t.Cleanup(func() {
		if t.Logf("%d kills left some files changed and others not", halfway.Load()); halfway.Load() == 0 {
			t.Error("no kill came in the middle of the work")
		}
	})
	// The server is at work on files after it announces a call, so most points lie there.
	var points []int
	for i, event := range events {
		if points = append(points, i+1); event.Type == agentproto.EventToolCall {
			points = append(points, i+1, i+1, i+1, i+1)
		}
	}
	for seed := range crashPoints {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, api := rand.New(rand.NewPCG(uint64(seed), 9)), llmtest.APIs()[seed%3]
			d := sit(t, lsptest.Config{Files: start, API: api, Binary: testenv.Binary(t), Model: llmtest.Start(t, steps...)})
			turn := d.Begin(agentproto.ChatParams{Message: "change it all"})
			point := points[random.IntN(len(points))]
			d.Await("the point", func() bool { return len(turn.Events()) >= point || len(turn.Events(agentproto.EventDone)) > 0 })
			for end := time.Now().Add(time.Duration(random.IntN(3000)) * time.Microsecond); time.Now().Before(end); {
				continue // Timers are too coarse to land between two system calls.
			}
			d.must(d.Process.Kill())
			d.Stop()
			if wantWhole(d, before, after) {
				halfway.Add(1)
			}

			next := sit(t, lsptest.Config{Root: d.Root, Home: d.Home, API: api, Model: llmtest.Start(t, says("Back."))})
			if seed%2 == 0 {
				next.wantConflicts(next.undo(which{}))
			}
			id := turn.Events()[0].ConversationID
			resumed := next.Chat(agentproto.ChatParams{ConversationID: id, Message: "go on"})
			wantEqual(t, "notices", len(resumed.Events(agentproto.EventNotice)), 0)
			wantEveryCallAnswered(next, id, len(turn.Results()))
			next.wantConflicts(next.undo(which{}))
			next.wantTree("after undo", before)
		})
	}
}

// wantWhole checks that each file is as before or as after, and reports whether there are both.
func wantWhole(d desk, before, after tree) (halfway bool) {
	d.t.Helper()
	now, anyOld, anyNew := d.tree(), false, false
	for _, names := range [][]string{before.names(isFile), now.names(isFile)} {
		for _, name := range names {
			isOld, isNew := now[name] == before[name], now[name] == after[name]
			if !isOld && !isNew && !strings.HasPrefix(path.Base(name), ".agent-ls-") {
				d.t.Fatalf("%s is neither old nor new: %.200q", name, now[name].content)
			}
			anyOld, anyNew = anyOld || isOld, anyNew || isNew
		}
	}
	return anyNew && (anyOld || len(now) != len(after))
}

func wantEveryCallAnswered(d desk, conversationID string, streamed int) {
	d.t.Helper()
	count := map[string]int{}
	for _, event := range lsptest.Must[agentproto.GetConversationResult](d.Editor, agentproto.MethodGetConversation, args{"conversationId": conversationID}).Events {
		count[event.Type]++
	}
	if count["toolCall"] != count["toolResult"] || count["toolResult"] < streamed || count["start"] != 2 || count["done"] != 2 {
		d.t.Fatalf("after %d results were streamed, the conversation holds %v", streamed, count)
	}
}
