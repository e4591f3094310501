package limits

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// Past either resource limit the kernel ends the server, which fails the test.
const memoryCap, cpuSecondsCap = 1536 << 20, 30

const KiB, MiB = 1 << 10, 1 << 20

type args = lsptest.Args

// server is the real binary under the caps, with an editor that allows everything.
type server struct {
	*lsptest.Editor
	t     testing.TB
	model *llmtest.Server
}

func start(t testing.TB) server {
	s := server{t: t, model: llmtest.Start(t)}
	// The context window is large enough for any message within the limits.
	s.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: 100_000_000})
	s.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Done.") })
	s.Editor = lsptest.Start(t, lsptest.Config{
		Binary: testenv.Binary(t), Model: s.model, Flags: agentproto.ClientFlags{Approve: true},
		Files: lsptest.Files{"a.txt": "a\n"}, Settings: args{"approval": args{"auto": "high"}},
	})
	s.Always(agentproto.Allow)
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: memoryCap, unix.RLIMIT_CPU: cpuSecondsCap} {
		s.must(unix.Prlimit(s.Process.Pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil))
	}
	return s
}

func (s server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// cpu is the server's own processor time, which other work on the machine hardly changes.
func (s server) cpu() time.Duration {
	const schedulerClock = 2
	var now unix.Timespec
	s.must(unix.ClockGettime(int32(^s.Process.Pid<<3|schedulerClock), &now))
	return time.Duration(now.Nano())
}

func (s server) peakMB() int {
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(s.Disk(fmt.Sprintf("/proc/%d/status", s.Process.Pid)))
	if peak == nil {
		s.t.Fatal("the server has ended")
	}
	kilobytes, _ := strconv.Atoi(peak[1])
	return kilobytes >> 10
}

// says returns what a call tells the user and the model.
func (s server) says(tool string, arguments any) string {
	result, err := lsptest.Call[agentproto.ToolResult](s.Editor, agentproto.MethodCallTool, args{"name": tool, "arguments": arguments})
	return fmt.Sprint(err, result.Message, result.Content)
}

func (s server) succeeds(tool string, arguments any) agentproto.ToolResult {
	s.t.Helper()
	result := s.Tool(tool, arguments)
	if !result.OK {
		s.t.Fatalf("%s: %s", tool, result.Message)
	}
	return result
}

// lines returns text of about the given size, in which no line repeats.
func lines(word string, size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		fmt.Fprintf(&text, "%s %07d is \"here\";\n", word, n)
	}
	return text.String()
}

func edit(path, from, to string) args {
	return args{"path": path, "edits": []args{{"old_text": from, "new_text": to}}}
}
