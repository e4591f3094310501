package limits

import (
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// BenchmarkGrowth does each job at a usual size and at ten and a hundred times that, as far as the
// limits allow. Each run has a new server, so use -benchtime 1x.
func BenchmarkGrowth(b *testing.B) {
	for _, j := range jobs {
		for _, size := range j.sizes {
			b.Run(fmt.Sprint(j.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					s := start(b)
					s.Ask("Warm up.")
					work := j.prepare(s, size)
					before := s.cpu()
					b.StartTimer()
					work()
					b.ReportMetric(float64((s.cpu()-before).Microseconds())/1000, "server-cpu-ms")
					b.ReportMetric(float64(s.peakMB()), "server-MB")
				}
			})
		}
	}
}

func TestEachJobWorksAtTenTimesTheUsualSize(t *testing.T) {
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) { j.prepare(start(t), j.sizes[1])() })
	}
}

var texts, counts = []int{200 * KiB, 2 * MiB, 20 * MiB}, []int{100, 1000, 10_000}

var jobs = []struct {
	name    string
	sizes   []int
	prepare func(s server, size int) (work func())
}{
	{"message", []int{35 * KiB, 350 * KiB, 3500 * KiB}, func(s server, n int) func() {
		message := lines("@name", n)
		return func() { s.Ask(message) }
	}},
	{"attachment", texts, func(s server, n int) func() {
		item := agentproto.ContextItem{Text: lines("line", n)}
		return func() { s.Chat(agentproto.ChatParams{Message: "Look.", Context: []agentproto.ContextItem{item}}) }
	}},
	{"document", texts, func(s server, n int) func() {
		s.WriteDisk("b", lines("line", n))
		return func() {
			s.Open("b")
			s.Append("b", "typed\n")
			s.undo(s.succeeds("file_edit", edit("b", "line 0000007", "changed")).TurnID)
		}
	}},
	{"file_write", texts, func(s server, n int) func() {
		s.WriteDisk("b", lines("old", n))
		content := lines("new", n)
		return func() { s.undo(s.succeeds("file_write", args{"path": "b", "content": content}).TurnID) }
	}},
	{"file_edit", []int{100 * KiB, MiB, 10 * MiB}, func(s server, n int) func() {
		old, changed := lines("old", n), strings.ReplaceAll(lines("old", n), "0 is", "0 was")
		s.WriteDisk("b", old)
		return func() { s.undo(s.succeeds("file_edit", edit("b", old, changed)).TurnID) }
	}},
	{"edits in a call", counts, func(s server, n int) func() { return manyEdits(s, n) }},
	{"edits in a call, open", counts, func(s server, n int) func() {
		work := manyEdits(s, n)
		s.Open("b")
		return work
	}},
	{"thirty edits in a step", []int{50 * KiB, 500 * KiB, 5 * MiB}, func(s server, n int) func() {
		s.WriteDisk("b", lines("line", n))
		step := llmtest.Says("")
		for i := range 30 {
			step = step.Calls("file_edit", edit("b", fmt.Sprintf("line %07d", i*10), fmt.Sprint("changed ", i)))
		}
		return func() {
			s.model.Script(step)
			turn := s.Ask("Edit.").TurnID
			lsptest.Must[any](s.Editor, agentproto.MethodChanges, args{"turnId": turn})
			s.undo(turn)
		}
	}},
	{"one edit of so many short lines", []int{19_000, 190_000, 1_900_000, 30_000_000}, func(s server, n int) func() {
		s.WriteDisk("b", "first\n"+strings.Repeat("x\n", n))
		return func() { s.undo(s.succeeds("file_edit", edit("b", "first", "changed")).TurnID) }
	}},
	{"every other line of so many", []int{1900, 19_000, 1_900_000}, func(s server, n int) func() {
		s.WriteDisk("b", strings.Repeat("x\ny\n", n/2))
		content := strings.Repeat("x\nz\n", n/2)
		return func() { s.undo(s.succeeds("file_write", args{"path": "b", "content": content}).TurnID) }
	}},
	{"calls in a step", []int{1, 12, 120}, func(s server, n int) func() {
		return func() { s.writeInSteps(1, n) }
	}},
	{"changed files in a turn", []int{10, 100, 1000}, func(s server, n int) func() {
		return func() {
			turn := s.writeInSteps(max(n/100, 1), min(n, 100))
			lsptest.Must[any](s.Editor, agentproto.MethodChanges, args{"turnId": turn})
			s.undo(turn)
		}
	}},
	{"deleted folder", []int{50, 500, 5000}, func(s server, n int) func() {
		s.fill("dir", n)
		return func() { s.undo(s.succeeds("directory_delete", args{"path": "dir", "recursive": true}).TurnID) }
	}},
	{"moved folder", counts, func(s server, n int) func() {
		s.fill("dir", n)
		return func() { s.undo(s.succeeds("file_move", args{"from": "dir", "to": "other"}).TurnID) }
	}},
	{"open documents", []int{50, 500, 5000}, func(s server, n int) func() {
		s.fill("dir", n)
		return func() {
			for i := range n {
				s.Open(fmt.Sprintf("dir/%d/%d.txt", i/100, i))
			}
			s.succeeds("file_search", args{"pattern": "absent"})
			s.succeeds("file_edit", edit("a.txt", "a", "b"))
			s.succeeds("file_move", args{"from": "dir", "to": "other"})
		}
	}},
	{"ten keystrokes in a chat file", []int{100 * KiB, MiB, 10 * MiB}, func(s server, n int) func() {
		const exchange = "## You\n\nWhy?\n\n## Agent (test/scripted) <!-- agent-ls:1 66371d3ea1335j7lfp 66371d3ea1592xksi7 685df1 -->\n\n"
		s.OpenText("a.chat.md", strings.Repeat(exchange+lines("line", 2*KiB)+"\n", n/(2*KiB))+"## You\n\n")
		lenses := func() {
			lsptest.Must[any](s.Editor, "textDocument/codeLens", args{"textDocument": args{"uri": s.URI("a.chat.md")}})
		}
		lenses()
		return func() {
			for range 10 {
				s.Append("a.chat.md", "x")
				lenses()
			}
		}
	}},
	{"a turn and its undo, after so many", []int{20, 200, 2000}, func(s server, n int) func() {
		for i := range n {
			s.succeeds("file_write", args{"path": "b", "content": fmt.Sprint(i)})
		}
		return func() { s.undo(s.writeInSteps(1, 1)) }
	}},
	{"an undo of the oldest of so many turns", []int{20, 200, 2000}, func(s server, n int) func() {
		oldest := s.writeInSteps(1, 1)
		for i := range n {
			s.succeeds("file_write", args{"path": "b", "content": fmt.Sprint(i)})
		}
		return func() { s.undo(oldest) }
	}},
}

func manyEdits(s server, count int) func() {
	s.WriteDisk("b", lines("line", count*250))
	var edits []args
	for i := range count {
		edits = append(edits, args{"old_text": fmt.Sprintf("line %07d", i*10), "new_text": fmt.Sprint("changed ", i)})
	}
	return func() { s.undo(s.succeeds("file_edit", args{"path": "b", "edits": edits}).TurnID) }
}

func (s server) writeInSteps(steps, calls int) (turnID string) {
	for i := range steps {
		step := llmtest.Says("")
		for j := range calls {
			step = step.Calls("file_write", args{"path": fmt.Sprintf("new/%d/%d.txt", i, j), "content": fmt.Sprintln(i, j)})
		}
		s.model.Script(step)
	}
	turn := s.Ask("Write.")
	if len(turn.Results()) != steps*calls || len(turn.Changes) == 0 {
		s.t.Fatalf("%d results and %d changes", len(turn.Results()), len(turn.Changes))
	}
	return turn.TurnID
}

func (s server) undo(turnID string) {
	s.t.Helper()
	result := lsptest.Must[agentproto.UndoResult](s.Editor, agentproto.MethodUndo, args{"turnId": turnID})
	if len(result.Restored) == 0 || len(result.Conflicts) > 0 {
		s.t.Fatalf("the undo gave %+v", result)
	}
}
