package tools_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// webServer answers with the file page.txt. It listens on the port that it is given, which may be 0.
const webServer = `import http.server, socketserver, sys
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(open("page.txt", "rb").read())
socketserver.TCPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
`

func inBackground(command string) args { return args{"command": command, "background": true} }

func onJob(id, action string) args { return args{"id": id, "action": action} }

func input(id, text string) args { return args{"id": id, "action": "input", "text": text, "wait": 0} }

func getPage(port any) args {
	return run(fmt.Sprintf(`python3 -c 'import urllib.request as u; print(u.urlopen("http://127.0.0.1:%v").read().decode())'`, port))
}

// startWebProject needs the private loopback of bubblewrap, on which a test may use any port.
func startWebProject(t *testing.T, config lsptest.Config) *lsptest.Editor {
	t.Parallel()
	testenv.Program(t, "python3")
	config.Files = files{"server.py": webServer, "page.txt": "first page"}
	ed := startWith(t, config)
	if lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Name != "bubblewrap" {
		testenv.Missing(t, "bubblewrap does not work here")
	}
	return ed
}

func listJobs(ed *lsptest.Editor) []agentproto.ShellJob {
	return lsptest.Must[agentproto.ListShellJobsResult](ed, agentproto.MethodListShellJobs, nil).Jobs
}

// readUntil adds to a result of a job what the job prints next, until that holds a text.
func readUntil(t *testing.T, ed *lsptest.Editor, result agentproto.ToolResult, want string) agentproto.ToolResult {
	t.Helper()
	for tries := 0; !strings.Contains(wantOK(t, result).Content, want); tries++ {
		if tries == 30 {
			t.Fatalf("%q never came in %q", want, result.Content)
		}
		before := result.Content
		result = ed.Tool("shell_job", onJob(fmt.Sprint(result.Data["jobId"]), "output"))
		result.Content = before + "\n" + result.Content
	}
	return result
}

// processesIn lists the command lines of the processes that run in a folder, but for a server under test.
func processesIn(ed *lsptest.Editor) (lines []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		isServer := ed.Process != nil && link == fmt.Sprintf("/proc/%d/cwd", ed.Process.Pid)
		if dir, _ := os.Readlink(link); dir == ed.Root && !isServer {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			lines = append(lines, string(line))
		}
	}
	return lines
}

// awaitNoProcess polls, as nothing announces the end of another program's descendants.
func awaitNoProcess(t *testing.T, ed *lsptest.Editor) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(processesIn(ed)) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still running: %q", processesIn(ed))
		}
	}
}

func TestAWholeTaskWithAServerAsksNothingAndLeavesNoProcess(t *testing.T) {
	callOnceUp := run("until " + getPage(4711)["command"].(string) + " 2>/dev/null; do :; done")
	model := llmtest.Start(t,
		llmtest.Calls("shell_run", inBackground("python3 server.py 4711")),
		llmtest.Calls("shell_run", callOnceUp),
		llmtest.Calls("file_edit", swap("page.txt", "first", "second")),
		llmtest.Calls("shell_run", getPage(4711)),
		llmtest.Calls("shell_job", onJob("job1", "stop")),
		llmtest.Calls("shell_run", getPage(4711)),
		llmtest.Says("The page has changed."),
	)
	ed := startWebProject(t, lsptest.Config{Model: model, Binary: testenv.Binary(t)})
	results := ed.Chat(agentproto.ChatParams{Message: "Change the page, and check it.", Mode: agentproto.ModeAuto}).Results()

	wantData(t, results[0], args{"jobId": "job1", "running": true})
	wantIn(t, results[1].Content, "first page")
	wantIn(t, results[3].Content, "second page")
	wantEqual(t, strings.Count(results[4].Content, "GET / HTTP"), 2)
	wantIn(t, results[4].Content, "[job1 was stopped]")
	wantIn(t, results[5].Content, "Connection refused")
	wantEqual(t, len(ed.Questions()), 0)
	wantEqual(t, len(processesIn(ed)), 0)
}

func TestEachConversationHasItsOwnJobsAndLoopback(t *testing.T) {
	model := llmtest.Start(t, llmtest.Calls("shell_run", inBackground("python3 server.py 4711")), llmtest.Says("It runs."))
	ed := startWebProject(t, lsptest.Config{Model: model})
	first := ed.Ask("Start the server.")
	wantIn(t, ed.Tool("shell_run", getPage(4711)).Content, "Connection refused")
	wantFailure(t, ed.Tool("shell_job", onJob("job1", "stop")), agentproto.CodeNotFound, "shell_run")

	// The port is free for the direct calls, which reach their own server.
	readUntil(t, ed, ed.Tool("shell_run", inBackground("python3 server.py 4711")), "listens on port 4711")
	wantIn(t, ed.Tool("shell_run", getPage(4711)).Content, "first page")
	machine, err := os.Readlink("/proc/self/ns/net")
	check(t, err)
	network := ed.Tool("shell_run", run("readlink /proc/self/ns/net")).Content
	wantIn(t, network, "net:[")
	wantNotIn(t, network, machine)

	model.Script(llmtest.Calls("shell_run", getPage(4711)).Calls("shell_job", onJob("job2", "output")), llmtest.Says("Still up."))
	second := first.Then("Is it up?")
	wantIn(t, second.Results()[0].Content, "first page")
	wantFailure(t, second.Results()[1], agentproto.CodeNotFound, "Use one of: job1")
	wantIn(t, model.Requests()[2].Last().Text, "job1 (python3 server.py 4711) is still running")

	lsptest.Must[any](ed, agentproto.MethodStopShellJob, args{"id": "job1"})
	model.Script(llmtest.Says("No."))
	second.Then("And now?")
	wantIn(t, model.Requests()[4].Last().Text, "job1 (python3 server.py 4711) was stopped")
}

func TestTheUserSeesOpensAndStopsAJob(t *testing.T) {
	ed := startWebProject(t, lsptest.Config{})
	readUntil(t, ed, ed.Tool("shell_run", inBackground("echo starting; python3 server.py 0")), "listens on port")
	job := listJobs(ed)[0]
	wantEqual(t, fmt.Sprint(job.ID, job.Running, job.Command), fmt.Sprint("job1", true, "echo starting; python3 server.py 0"))
	wantIn(t, ed.Tool("file_read", args{"path": strings.TrimPrefix(job.OutputURI, "file://")}).Content, "starting")
	_, err := lsptest.Call[any](ed, agentproto.MethodOpenShellJob, args{"id": "job1", "port": 1})
	wantIn(t, err, "does not listen on port 1", fmt.Sprint(job.Ports))

	url := lsptest.Must[agentproto.OpenShellJobResult](ed, agentproto.MethodOpenShellJob, args{"id": "job1"}).URL
	browser := &http.Client{Transport: &http.Transport{}}
	for range 3 {
		response, err := browser.Get(url)
		check(t, err)
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		wantEqual(t, string(page), "first page")
	}

	shown := make(chan string, 1)
	ed.Handle("window/showDocument", func(_ context.Context, params json.RawMessage) (any, error) {
		shown <- string(params)
		return args{"success": true}, nil
	})
	ed.Open("page.txt")
	ed.Pick("page.txt", lsptest.Lines(0, 0), fmt.Sprintf("Open port %d of job1", job.Ports[0]))
	wantIn(t, <-shown, url, `"external":true`)
	ed.Pick("page.txt", lsptest.Lines(0, 0), "Show the output of job1")
	wantIn(t, <-shown, job.OutputURI)
	ed.Pick("page.txt", lsptest.Lines(0, 0), "Stop job1")
	ed.AwaitMessage("Stopped job1")
	wantEqual(t, len(processesIn(ed)), 0)
	wantNotIn(t, lsptest.Titles(ed.Menu("page.txt", lsptest.Lines(0, 0), nil)), "job1")
	_, err = lsptest.Call[any](ed, agentproto.MethodOpenShellJob, args{"id": "job1"})
	wantIn(t, err, "has ended")
	_, err = lsptest.Call[any](ed, agentproto.MethodStopShellJob, args{"id": "job9"})
	wantIn(t, err, "no job")
}

func TestAJobGivesOnlyWhatIsNewAndThenItsEnd(t *testing.T) {
	t.Parallel()
	const key = "sk-ant-0123456789abcdefghijklmnop"
	ed := startWith(t, lsptest.Config{Environ: []string{"ANTHROPIC_API_KEY=" + key}, Files: files{"key": key}})
	script := `printf 'name? '; read -r name; echo "hello $name"; head -c 20 key; read -r; tail -c +21 key; echo; seq 100000; exit 3`
	readUntil(t, ed, ed.Tool("shell_run", inBackground(script)), "name? ")
	greeting := readUntil(t, ed, ed.Tool("shell_job", input("job1", "Ada")), "hello Ada")
	wantNotIn(t, greeting.Content, "name?", key[:20])

	last := readUntil(t, ed, ed.Tool("shell_job", input("job1", "")), "job1 ended with exit code 3")
	wantNotIn(t, last.Content, "hello", key[20:])
	wantData(t, last, args{"running": false, "exitCode": 3})
	whole := strings.TrimPrefix(listJobs(ed)[0].OutputURI, "file://")
	wantIn(t, ed.Tool("file_search", args{"path": whole, "pattern": "Ada|^54321$"}).Content, "name? hello Ada", ":54321")
	wantFailure(t, ed.Tool("shell_job", input("job1", "more")), agentproto.CodeFailed, "has ended")
}

func TestCommandRulesBindAJobsInput(t *testing.T) {
	t.Parallel()
	rules := args{"allow": []string{"shell_unsandboxed:echo up; bash", "shell_unsandboxed:bash", "shell_unsandboxed:echo *", "shell_run:touch *"}, "deny": []string{"shell_run:git push *"}}
	ed := startWith(t, lsptest.Config{Settings: args{"approval": rules}})
	ed.Always(agentproto.Deny)
	readUntil(t, ed, ed.Tool("shell_run", args{"command": "echo up; bash", "background": true, "unsandboxed": true}), "up")
	wantFailure(t, ed.Tool("shell_job", input("job1", "echo a\ngit push")), agentproto.CodeDenied, "git push *")
	wantFailure(t, ed.Tool("shell_job", input("job1", "git \\\n")), agentproto.CodeInvalidArguments, "backslash")
	readUntil(t, ed, ed.Tool("shell_job", input("job1", "echo allowed")), "allowed")
	wantEqual(t, len(ed.Questions()), 0)

	// A rule for sandboxed commands does not reach into an unsandboxed shell.
	wantFailure(t, ed.Tool("shell_job", input("job1", "touch made")), agentproto.CodeDenied)
	wantEqual(t, lastQuestion(t, ed).Command, "touch made")
	wantEqual(t, lastQuestion(t, ed).Risk, agentproto.RiskHigh)
	wantOK(t, ed.Tool("shell_job", onJob("job1", "stop")))
	wantEqual(t, exists(ed, "made"), false)
	wantEqual(t, len(ed.Questions()), 1)
}

func TestInputThatOnlyLooksOrShowsASecretStillAsks(t *testing.T) {
	model := llmtest.Start(t, llmtest.Calls("shell_run", inBackground("echo up; bash")), llmtest.Says("It runs."))
	ed := startWebProject(t, lsptest.Config{Model: model})
	ed.WriteDisk(".env", "canary")
	ed.Always(agentproto.Deny)
	conversation := ed.Chat(agentproto.ChatParams{Message: "Start a shell.", Mode: agentproto.ModeAuto}).ConversationID
	try := func(mode agentproto.Mode, step llmtest.Step) agentproto.ToolResult {
		model.Handle(func(r llmtest.Request) llmtest.Step {
			if strings.HasSuffix(r.Last().Text, "Go.") {
				return step
			}
			return llmtest.Says("Done.")
		})
		return ed.Chat(agentproto.ChatParams{ConversationID: conversation, Message: "Go.", Mode: mode}).Results()[0]
	}
	wantOK(t, try(agentproto.ModeAuto, llmtest.Calls("shell_job", input("job1", "ls"))))
	wantOK(t, try(agentproto.ModePlan, llmtest.Calls("shell_job", onJob("job1", "output"))))
	wantFailure(t, try(agentproto.ModePlan, llmtest.Calls("shell_job", input("job1", "ls"))), agentproto.CodeDenied, "plan mode")
	wantFailure(t, try(agentproto.ModePlan, llmtest.Calls("shell_run", inBackground("cat"))), agentproto.CodeDenied, "plan mode")
	wantEqual(t, len(ed.Questions()), 0)
	wantFailure(t, try(agentproto.ModeAuto, llmtest.Calls("shell_job", input("job1", "cat .env"))), agentproto.CodeDenied, "user denied")
}

func TestWhatAJobWritesIsItsOwnToUndo(t *testing.T) {
	inProjects(t, allWays, files{"built.txt": "old\n", "a.txt": "a\n", "b.txt": "b\n"}, func(p project) {
		script := "echo up; read -r; echo new > built.txt; mkdir out; touch out/made; echo wrote; read -r"
		readUntil(p.t, p.Editor, p.Tool("shell_run", args{"command": script, "background": true, "unsandboxed": p.way == "unsandboxed"}), "up")
		wantOK(p.t, p.Tool("file_edit", swap("a.txt", "a", "edited")))
		command := p.agent("echo changed > b.txt")
		readUntil(p.t, p.Editor, p.Tool("shell_job", input("job1", "")), "wrote")

		p.undo(command)
		p.WantDisk("b.txt", "b\n")
		p.WantDisk("built.txt", "new\n")
		job := listJobs(p.Editor)[0]
		wantEqual(p.t, job.Running, true)

		lsptest.Must[any](p.Editor, agentproto.MethodUndo, args{"turnId": job.TurnID})
		wantEqual(p.t, listJobs(p.Editor)[0].Running, false)
		p.WantDisk("built.txt", "old\n")
		p.WantDisk("a.txt", "edited\n")
		wantEqual(p.t, exists(p.Editor, "out"), false)
	})
}

func TestPlainUndoStopsOnlyAJobWhoseChangesAreNext(t *testing.T) {
	inProjects(t, "bubblewrap", files{"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.log\n"}, func(p project) {
		undoAndList := func() (running []bool) {
			lsptest.Must[any](p.Editor, agentproto.MethodUndo, args{})
			for _, job := range listJobs(p.Editor) {
				running = append(running, job.Running)
			}
			return running
		}
		readUntil(p.t, p.Editor, p.Tool("shell_run", inBackground("echo job > a.txt; echo up; sleep 300")), "up")
		wantOK(p.t, p.Tool("file_edit", swap("b.txt", "b", "edited")))
		readUntil(p.t, p.Editor, p.Tool("shell_run", inBackground("touch temp server.log; rm temp; echo up; sleep 300")), "up")

		wantEqual(p.t, fmt.Sprint(undoAndList()), "[true true]")
		p.WantDisk("b.txt", "b\n")
		wantEqual(p.t, fmt.Sprint(undoAndList()), "[false true]")
		p.WantDisk("a.txt", "a\n")
	})
}

func TestJobsEndWithTheServer(t *testing.T) {
	inProjects(t, allWays, files{"a.txt": "old\n"}, func(p project) {
		daemon := args{"command": "echo new > a.txt; setsid sleep 300 & echo up", "background": true, "unsandboxed": p.way == "unsandboxed"}
		wantData(p.t, readUntil(p.t, p.Editor, p.Tool("shell_run", daemon), "up"), args{"running": true})
		wantEqual(p.t, slices.Contains(processesIn(p.Editor), "sleep\x00300\x00"), true)
		p.Stop()
		wantEqual(p.t, len(processesIn(p.Editor)), 0)

		p.Editor = p.Another()
		p.Always(agentproto.Allow)
		lsptest.Must[any](p.Editor, agentproto.MethodUndo, args{})
		p.WantDisk("a.txt", "old\n")
		readUntil(p.t, p.Editor, p.Tool("shell_run", daemon), "up")
		check(p.t, p.Process.Kill())
		awaitNoProcess(p.t, p.Editor)
	})
}

func TestOnlySoManyJobsRunAtOnce(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	var calls conc.WaitGroup
	for range background.MaxRunning {
		calls.Go(func() { ed.Tool("shell_run", inBackground("echo up; exec sleep 300")) })
	}
	calls.Wait()
	wantFailure(t, ed.Tool("shell_run", inBackground("true")), agentproto.CodeFailed, "limit of 16 jobs")
	wantOK(t, ed.Tool("shell_job", onJob("job3", "stop")))
	readUntil(t, ed, ed.Tool("shell_run", inBackground("true")), "job17 ended with exit code 0")
}

func TestDeletingAConversationStopsItsJobs(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t, llmtest.Calls("shell_run", inBackground("echo up; sleep 300")), llmtest.Says("It runs."))
	ed := startWith(t, lsptest.Config{Model: model})
	turn := ed.Ask("Start it.")
	wantEqual(t, listJobs(ed)[0].ConversationID, turn.ConversationID)
	lsptest.Must[any](ed, agentproto.MethodDeleteConversation, args{"conversationId": turn.ConversationID})
	wantEqual(t, len(listJobs(ed))+len(processesIn(ed)), 0)
}
