package limits

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

var far = flag.Bool("far", false, "also try each limit far past it, which takes minutes and gigabytes")

type excess struct {
	name string
	// limit and far are sizes for try, which returns what the server said.
	limit, far int
	want       string
	try        func(s server, size int) string
}

func TestPastALimitTheServerNamesItAndGoesOn(t *testing.T) {
	for _, e := range slices.Concat(ofTheEditor, ofAMessage, ofTheModel, ofTools, ofOtherPrograms) {
		sizes := []int{e.limit + 1}
		if *far {
			sizes = append(sizes, e.far)
		}
		for _, size := range sizes {
			t.Run(fmt.Sprint(e.name, "/", size), func(t *testing.T) {
				s := start(t)
				if said := e.try(s, size); !strings.Contains(said, e.want) {
					t.Errorf("%q is missing from %.600q", e.want, said)
				}
				t.Logf("%d ms of processor time, %d MB at most", s.cpu().Milliseconds(), s.peakMB())
				s.succeeds("file_edit", edit("a.txt", "a", "b"))
				s.Ask("Are you there?")
			})
		}
	}
}

func xs(size int) string { return strings.Repeat("x", size) }

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func many(count int) string { return "[" + strings.Repeat("{},", count-1) + "{}]" }

func (s server) chats(params agentproto.ChatParams) string {
	turn := s.Begin(params).Wait()
	said := fmt.Sprint(turn.Err)
	for _, result := range turn.Results() {
		said += result.Message
	}
	return said
}

func (s server) replies(step llmtest.Step) string {
	s.model.Script(step)
	return s.chats(agentproto.ChatParams{Message: "Go."})
}

func (s server) attaches(count int, item agentproto.ContextItem) string {
	return s.chats(agentproto.ChatParams{Message: "Look.", Context: slices.Repeat([]agentproto.ContextItem{item}, count)})
}

func (s server) modelReads(params agentproto.ChatParams) string {
	s.Chat(params)
	request := s.model.Requests()[0]
	return request.Last().Text + request.System
}

// firstRefusal makes requests that wait, until one is refused. Then it lets the others end.
func firstRefusal(count int, release chan struct{}, request func() string) string {
	var waiting conc.WaitGroup
	defer waiting.Wait()
	defer close(release)
	said := make(chan string, count)
	for range count {
		waiting.Go(func() { said <- request() })
	}
	return <-said
}

func manyCalls(s server, count int) string {
	step := llmtest.Says("")
	for range count {
		step = step.Calls("file_read", args{"path": "a.txt"})
	}
	return s.replies(step)
}

var ofTheEditor = []excess{
	{"message", 128 * MiB, 512 * MiB, "limit is 128 MiB", func(s server, n int) string { return s.says("file_read", args{"path": xs(n)}) }},
	{"nesting of params", 1000, 9000, "limit of 1000 levels", func(s server, n int) string { return s.says("file_read", json.RawMessage(nested(n-1))) }},
	{"values in params", 500_000, 40_000_000, "limit of 500000 values", func(s server, n int) string {
		_, err := lsptest.Call[any](s.Editor, agentproto.MethodChat, json.RawMessage(`{"context":`+many(n)+`}`))
		return fmt.Sprint(err)
	}},
	{"requests at once", 2000, 50_000, "limit of 2000 requests", func(s server, n int) string {
		release := make(chan struct{})
		s.Decide(func(agentproto.Question) agentproto.Answer { <-release; return agentproto.Answer{} })
		s.WriteDisk("dir/a.txt", "")
		return firstRefusal(n, release, func() string { return s.says("directory_delete", args{"path": "dir", "recursive": true}) })
	}},
	{"turns at once", 64, 1500, "limit of 64 turns", func(s server, n int) string {
		release := make(chan struct{})
		s.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Done.").HeldUntil(release) })
		return firstRefusal(n, release, func() string { return s.chats(agentproto.ChatParams{Message: "Wait."}) })
	}},
	{"document", 64 * MiB, 120 * MiB, "limit of 64 MiB", func(s server, n int) string {
		s.OpenText("a.txt", xs(n))
		s.AwaitMessage("limit of 64 MiB")
		defer s.Close("a.txt")
		return s.says("file_edit", edit("a.txt", "a", "lost"))
	}},
	{"chat file that grows", 64 * MiB, 120 * MiB, "limit of 64 MiB", func(s server, n int) string {
		s.Open("dir/a.chat.md")
		s.WriteDisk("dir/a.chat.md", "")
		s.Append("dir/a.chat.md", xs(n))
		s.AwaitMessage("limit of 64 MiB")
		return s.says("file_move", args{"from": "dir", "to": "other"})
	}},
}

var ofAMessage = []excess{
	{"text", 4 * MiB, 120 * MiB, "limit of 4 MB", func(s server, n int) string { return s.chats(agentproto.ChatParams{Message: xs(n)}) }},
	{"steering", 100, 10_000, "limit of 100 messages", func(s server, n int) string {
		s.model.Script(llmtest.Says("Hm.").HeldUntil(make(chan struct{})))
		turn := s.Begin(agentproto.ChatParams{Message: "Wait."})
		defer turn.Cancel()
		turn.AwaitEvent(agentproto.EventText)
		var err error
		for range n {
			_, err = lsptest.Call[any](s.Editor, agentproto.MethodSteer, args{"conversationId": turn.Events()[0].ConversationID, "message": "And."})
		}
		return fmt.Sprint(err)
	}},
	{"attachments", 200, 200_000, "limit of 200 items", func(s server, n int) string { return s.attaches(n, agentproto.ContextItem{Text: "x"}) }},
	{"text of an attachment", 150_000, 120 * MiB, "Truncated to fit the context window", func(s server, n int) string {
		s.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: 200_000})
		return s.modelReads(agentproto.ChatParams{Message: "Look.", Context: []agentproto.ContextItem{{Text: xs(n)}}})
	}},
	{"images", 20, 200, "limit of 20 images", func(s server, n int) string {
		return s.attaches(n, agentproto.ContextItem{Image: "AAAA", MediaType: "image/png"})
	}},
	{"image", 10 * MiB, 120 * MiB, "limit of 10 MB", func(s server, n int) string {
		return s.attaches(1, agentproto.ContextItem{Image: xs(n), MediaType: "image/png"})
	}},
	{"image file", 10 * MiB * 3 / 4, 8192 * MiB, "20 images of 10 MB", func(s server, n int) string {
		s.sparse("a.png", n)
		return s.modelReads(agentproto.ChatParams{Message: "Look at @a.png"})
	}},
	{"AGENTS.md", 64 * KiB, 60 * MiB, "limit of 64 KB", func(s server, n int) string {
		s.WriteDisk("AGENTS.md", xs(n))
		return s.modelReads(agentproto.ChatParams{Message: "Go."})
	}},
	{"AGENTS.md too large to load", 4 * MiB, 8192 * MiB, "limit of 64 KB", func(s server, n int) string {
		s.WriteDisk("AGENTS.md", xs(MiB))
		s.must(os.Truncate(s.Path("AGENTS.md"), int64(n)))
		return s.modelReads(agentproto.ChatParams{Message: "Go."})
	}},
	{"settings", 256 * KiB, 8192 * MiB, "limit of 256 KiB", func(s server, n int) string {
		s.sparse(".agent-ls.toml", n)
		defer func() { s.must(os.Remove(s.Path(".agent-ls.toml"))) }()
		return fmt.Sprint(lsptest.Must[agentproto.Status](s.Editor, agentproto.MethodStatus, nil).Problems)
	}},
}

// sparse makes a file that starts as text, and takes no room.
func (s server) sparse(name string, size int) {
	s.WriteDisk(name, xs(64*KiB))
	s.must(os.Truncate(s.Path(name), int64(size)))
}

var ofTheModel = []excess{
	{"stream event", 16 * MiB, 512 * MiB, "event over the limit of 16 MiB", func(s server, n int) string { return s.replies(llmtest.Raw(200, "data: "+xs(n))) }},
	{"reply", 16 * MiB, 512 * MiB, "reply over the limit of 16 MiB", func(s server, n int) string {
		return s.replies(llmtest.Says(strings.Repeat(xs(64*KiB-1)+" ", n/(64*KiB)) + xs(n%(64*KiB))))
	}},
	{"calls that run", 128, 512, "at most 128 calls", manyCalls},
	{"calls in a reply", 512, 5000, "limit of 512 calls", manyCalls},
	{"nesting of arguments", 1000, 7_000_000, "limit of 1000 levels", func(s server, n int) string {
		return s.replies(llmtest.Calls("file_read", `{"path":`+nested(n-1)+`}`))
	}},
	{"values in arguments", 500_000, 5_000_000, "limit of 500000 values", func(s server, n int) string {
		return s.replies(llmtest.Calls("file_edit", `{"edits":`+many(n)+`}`))
	}},
	{"Retry-After", 120, 1e9, "Try again in", func(s server, n int) string {
		return s.replies(llmtest.Fails(429, "Slow down").WithHeader("Retry-After", fmt.Sprint(n)))
	}},
}

var ofTools = []excess{
	{"arguments", 32 * MiB, 120 * MiB, "limit of 32", func(s server, n int) string { return s.says("file_write", args{"path": "b", "content": xs(n)}) }},
	{"edits", 10_000, 150_000, "limit of 10000 items", func(s server, n int) string {
		return s.says("file_edit", args{"path": "a.txt", "edits": slices.Repeat([]args{{"old_text": "a", "new_text": "a"}}, n)})
	}},
	{"growth", 64, 30_000, "more than 64 MB", func(s server, n int) string {
		s.WriteDisk("b", xs(MiB))
		return s.says("file_edit", args{"path": "b", "edits": []args{{"old_text": "x", "new_text": xs(n + 1), "replace_all": true}}})
	}},
	{"file", 64 * MiB, 8192 * MiB, "limit for changing a file is 64", func(s server, n int) string {
		s.sparse("b", n)
		return s.says("file_edit", edit("b", "x", "y"))
	}},
	{"path", 4096, 30 * MiB, "limit of 4096 bytes", func(s server, n int) string { return s.says("file_read", args{"path": strings.Repeat("a/", n)[:n]}) }},
	{"links", 40, 2000, "links", func(s server, n int) string {
		target := "a.txt"
		for i := range n {
			s.must(os.Symlink(target, s.Path(fmt.Sprint(i))))
			target = fmt.Sprint(i)
		}
		return s.says("file_read", args{"path": target})
	}},
	{"read", 100 * KiB, 8192 * MiB, "Truncated", func(s server, n int) string {
		s.sparse("b", n)
		return s.says("file_read", args{"path": "b"})
	}},
	{"pattern", 32 * KiB, 30 * MiB, "longer than 32768 bytes", func(s server, n int) string { return s.says("file_search", args{"pattern": xs(n)}) }},
	{"parts of a pattern", 65, 3000, "more than 65536 parts", func(s server, n int) string {
		return s.says("file_search", args{"pattern": strings.Repeat(".{1000}x", n)})
	}},
	{"glob", 4096, 30 * MiB, "longer than 4096 bytes", func(s server, n int) string { return s.says("file_find", args{"glob": xs(n)}) }},
	{"alternatives", 10, 800, "more than 1024 alternatives", func(s server, n int) string { return s.says("file_find", args{"glob": strings.Repeat("{a,b}", n)}) }},
	{"folder depth", 100, 1500, "100 folders deep", func(s server, n int) string {
		s.WriteDisk(strings.Repeat("d/", n)+"b", "x")
		return s.says("file_search", args{"pattern": "x"})
	}},
	{"matches", 50, 20_000_000, "offset", func(s server, n int) string {
		s.WriteDisk("b", strings.Repeat("x\n", n))
		return s.says("file_search", args{"pattern": "x"})
	}},
	{"entries", 1000, 50_000, "Truncated", func(s server, n int) string {
		s.fill("dir", n)
		return s.says("file_find", args{"glob": "*"})
	}},
	{"command line", 120 * KiB, 30 * MiB, "limit of 120", func(s server, n int) string { return s.says("shell_run", args{"command": xs(n)}) }},
	{"command output", 30 * KiB, 1024 * MiB, "left out", func(s server, n int) string {
		return s.says("shell_run", args{"command": fmt.Sprintf("yes 'a line of output' | head -c %d", n)})
	}},
	{"kept output", 32 * MiB, 1024 * MiB, "first 32 MB", func(s server, n int) string {
		return s.says("shell_run", args{"command": fmt.Sprintf("yes 'a line of output' | head -c %d", n)})
	}},
	{"delete", 128 * MiB, 8192 * MiB, "cannot be undone", func(s server, n int) string {
		s.sparse("b", n)
		s.succeeds("file_delete", args{"path": "b"})
		return fmt.Sprint(s.Questions()[0].Summary, s.Questions()[0].Detail)
	}},
}

func (s server) fill(folder string, files int) {
	for i := range files {
		s.WriteDisk(fmt.Sprintf("%s/%d/%d.txt", folder, i/100, i), fmt.Sprintln("file", i))
	}
}
