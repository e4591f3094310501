package tools_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// A project is an editor on a git repository, with a server that runs commands in one way.
type project struct {
	*lsptest.Editor
	t *testing.T
	// way is the name of a sandbox, or "unsandboxed".
	way string
}

const (
	recordedWays = "bubblewrap landlock"
	allWays      = recordedWays + " unsandboxed"
)

// inProjects runs a test once for each way, with the files committed but for those that are ignored.
func inProjects(t *testing.T, ways string, committed files, test func(project)) {
	t.Parallel()
	testenv.Program(t, "git")
	if !shell.CanRecord() {
		testenv.Missing(t, "commands cannot be recorded here")
	}
	for way := range strings.FieldsSeq(ways) {
		t.Run(way, func(t *testing.T) {
			config := lsptest.Config{Files: committed, Binary: testenv.Binary(t), Environ: []string{"AGENT_LS_SANDBOX=" + strings.TrimPrefix(way, "unsandboxed")}}
			p := project{Editor: startWith(t, config), t: t, way: way}
			if name := lsptest.Must[agentproto.Status](p.Editor, agentproto.MethodStatus, nil).Sandbox.Name; way != "unsandboxed" && name != way {
				testenv.Missing(t, way+" does not work here")
			}
			p.user("git init -q && git config user.name t && git config user.email t@example.com && git add . && git commit -q --allow-empty -m first")
			test(p)
		})
	}
}

// user runs a line as the user does, in a terminal of their own.
func (p project) user(line string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = p.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Home}
	if output, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v: %s", line, err, output)
	}
}

func (p project) agent(line string) agentproto.ToolResult {
	p.t.Helper()
	return wantOK(p.t, p.Tool("shell_run", args{"command": line, "unsandboxed": p.way == "unsandboxed"}))
}

// agentPauses runs a command that stops between two lines, for as long as meanwhile takes.
func (p project) agentPauses(first string, meanwhile func(), second string) agentproto.ToolResult {
	fifo := p.Path("pause")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		p.t.Fatal(err)
	}
	done := make(chan agentproto.ToolResult)
	go func() {
		arguments := args{"command": first + "; cat pause; " + second, "unsandboxed": p.way == "unsandboxed"}
		result, _ := lsptest.Call[agentproto.ToolResult](p.Editor, agentproto.MethodCallTool, args{"name": "shell_run", "arguments": arguments})
		done <- result
	}()
	pipe, err := os.OpenFile(fifo, os.O_WRONLY, 0)
	if err != nil {
		p.t.Fatal(err)
	}
	_ = os.Remove(fifo)
	meanwhile()
	pipe.Close()
	return wantOK(p.t, <-done)
}

// undo returns the answer as JSON.
func (p project) undo(result agentproto.ToolResult) string {
	p.t.Helper()
	return asJSON(lsptest.Must[any](p.Editor, agentproto.MethodUndo, args{"turnId": result.TurnID}))
}

// tree describes every path but the project's own .git.
func (p project) tree() map[string]string {
	tree := map[string]string{}
	_ = filepath.WalkDir(p.Root, func(path string, entry fs.DirEntry, _ error) error {
		if path == p.Path(".git") {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		target, _ := os.Readlink(path)
		var data []byte
		if info.Mode().IsRegular() {
			data, _ = os.ReadFile(path)
		}
		sum := sha256.Sum256(data)
		tree[strings.TrimPrefix(path, p.Root)] = fmt.Sprintf("%v %s%x", info.Mode(), target, sum[:3])
		return nil
	})
	return tree
}

func (p project) wantTree(when string, want map[string]string) {
	p.t.Helper()
	if got := p.tree(); !maps.Equal(got, want) {
		p.t.Fatalf("%s:\ngot  %v\nwant %v", when, got, want)
	}
}

func (p project) wantUndone(line string) {
	p.t.Helper()
	before := p.tree()
	result := p.agent(line)
	if maps.Equal(p.tree(), before) {
		p.t.Fatalf("%s changed nothing: %s", line, result.Content)
	}
	p.wantTree(line+" gave "+result.Content+", and undo "+p.undo(result), before)
}

func TestUndoAndRedoOfAnyCommandAreExact(t *testing.T) {
	inProjects(t, allWays, files{}, func(p project) {
		rng := rand.New(rand.NewPCG(1, 1))
		anyPath := func() string {
			names := make([]string, 1+rng.IntN(3))
			for i := range names {
				names[i] = []string{"a", "a-b", "c"}[rng.IntN(3)]
			}
			return strings.Join(names, "/")
		}
		forms := []string{
			"rm -rf %[1]s", "mv %[1]s %[2]s", "ln -s c %[1]s", "chmod 7%[3]d%[3]d %[1]s", "mkdir -p %[1]s", "mkdir -p %[1]s", "cp -r %[1]s %[2]s",
			"echo %[3]d > %[1]s", "echo %[3]d >> %[1]s", "sed -i s/$/%[3]d/ %[1]s", "(cd %[1]s && echo %[3]d > c)", "truncate -s %[3]d %[1]s",
		}
		changed := 0
		for range 40 {
			line := "exec 2>/dev/null" // Many of the steps fail, as in a real command.
			for range 1 + rng.IntN(10) {
				line += "; " + fmt.Sprintf(forms[rng.IntN(len(forms))], anyPath(), anyPath(), rng.IntN(8))
			}
			before := p.tree()
			result := p.agent(line)
			after := p.tree()
			if maps.Equal(before, after) {
				wantEqual(p.t, len(result.Changes), 0)
				continue
			}
			changed++
			p.wantTree(line+": undo "+p.undo(result), before)
			redone := lsptest.Must[any](p.Editor, agentproto.MethodRedo, args{"turnId": result.TurnID})
			p.wantTree(line+": redo "+asJSON(redone), after)
		}
		if changed < 20 {
			p.t.Errorf("only %d commands changed anything", changed)
		}
	})
}

func TestWhatTheUserDoesMeanwhileIsNotTheCommands(t *testing.T) {
	inProjects(t, recordedWays, files{"agent.txt": "old\n", "second.txt": "old\n", "stashed.txt": "old\n"}, func(p project) {
		p.user("git checkout -qb other && mkdir .vscode && echo {} > .vscode/settings.json && git add . && git commit -qm other && git checkout -q - && " +
			"echo stashed > stashed.txt && git stash -q")
		result := p.agentPauses("echo new > agent.txt; rm -f notes.txt", func() {
			p.user("echo mine > notes.txt && echo saved > second.txt && cp second.txt second.txt~ && git checkout -q other && git stash pop -q")
		}, "touch made")
		wantEqual(p.t, len(result.Changes), 2)
		p.undo(result)
		for name, want := range (files{
			"agent.txt": "old\n", "notes.txt": "mine\n", "second.txt": "saved\n", "second.txt~": "saved\n", "stashed.txt": "stashed\n",
			".vscode/settings.json": "{}\n",
		}) {
			p.WantDisk(name, want)
		}
		wantEqual(p.t, exists(p.Editor, "made"), false)
	})
}

func TestUndoKeepsWhatTheUserWroteToTheSameFilesMeanwhile(t *testing.T) {
	inProjects(t, recordedWays, files{"in-place": "old\n", "renamed": "old\n", "copied": "old\n", "twice": "old\n", "dir/moved": "old\n"}, func(p project) {
		const line = "echo agent | tee in-place renamed twice $TMPDIR/t; mv $TMPDIR/t copied; mv dir other; mkdir new; echo agent > new/file"
		result := p.agentPauses(line, func() {
			p.user("echo mine | tee in-place twice new/file other/moved temp && mv temp renamed && echo mine > temp && mv temp copied")
		}, "echo agent >> twice")
		wantIn(p.t, p.undo(result), "someone else wrote", "in-place")
		for _, name := range []string{"in-place", "renamed", "copied", "twice", "new/file", "other/moved"} {
			p.WantDisk(name, "mine\n")
		}
		p.WantDisk("dir/moved", "old\n")
	})
}

func TestACommandsChangeToAFileThatWasJustSavedIsUndone(t *testing.T) {
	inProjects(t, recordedWays, files{"a.txt": "old\n"}, func(p project) {
		p.Append("a.txt", "typed\n")
		p.undo(p.agentPauses(":", func() { p.Save("a.txt") }, "echo formatted > a.txt"))
		p.WantDisk("a.txt", "old\ntyped\n")
	})
}

func (p project) writeLargeFile(name string) {
	p.WriteDisk(name, string(bytes.Repeat([]byte("a line of a log\n"), 36<<20/16)))
}

var withIgnored = files{".gitignore": "/build\n*.log\n", "build/deep/a": "only copy", "run.log": "only log"}

func TestUndoBringsBackLargeAndIgnoredFiles(t *testing.T) {
	inProjects(t, recordedWays, withIgnored, func(p project) {
		p.user("git add -f run.log && git commit -qm tracked")
		p.wantUndone("echo more >> run.log")
		p.wantUndone("tar czf x.tgz build && rm -r build")
		p.wantUndone("mkdir old; mv build old/; mv run.log run.txt")
		p.writeLargeFile("large")
		p.wantUndone("gzip -1 large")
	})
}

func TestNewIgnoredFilesAndCachesAreNoChanges(t *testing.T) {
	caches := files{".gitignore": "*.o\n__pycache__\n/target\n", "__pycache__/a.pyc": "", "target/CACHEDIR.TAG": "", "target/debug/a": ""}
	inProjects(t, allWays, caches, func(p project) {
		result := p.agent("mkdir venv; echo '*' > venv/.gitignore; echo x | tee a.o __pycache__/a.pyc target/debug/a venv/python; rmdir venv")
		for _, change := range result.Changes {
			wantEqual(p.t, change.URI, p.URI("venv"))
		}
	})
}

func TestUndoKeepsANewFileThatMayBeTheLastCopy(t *testing.T) {
	inProjects(t, "unsandboxed", withIgnored, func(p project) {
		wantIn(p.t, p.undo(p.agent("touch -d 2020-01-01 build/deep/a; mv build/deep out")), "build/")
		p.WantDisk("out/a", "only copy")
		wantIn(p.t, p.undo(p.agent("tar czf x.tgz build && rm -r build")), "build/")
		wantEqual(p.t, exists(p.Editor, "x.tgz"), true)
		p.writeLargeFile("large")
		wantIn(p.t, p.undo(p.agent("gzip -1 large")), "large")
		wantEqual(p.t, exists(p.Editor, "large.gz"), true)
	})
}

func TestUndoKeepsWhatTheAgentPoppedFromTheStash(t *testing.T) {
	inProjects(t, "bubblewrap", files{"a.txt": "old\n"}, func(p project) {
		p.user("echo mine | tee a.txt new.txt && git stash -qu")
		p.undo(p.agent("git stash apply"))
		p.WantDisk("a.txt", "old\n")
		wantIn(p.t, p.undo(p.agent("git stash pop")), "stash")
		p.WantDisk("a.txt", "mine\n")
		p.WantDisk("new.txt", "mine\n")
	})
}

func TestADeletedRepositoryReturnsOrTheQuestionSaidItWouldNot(t *testing.T) {
	inProjects(t, allWays, files{}, func(p project) {
		p.user("git clone -q . inner && echo x > inner/file")
		before := p.tree()
		p.wantTree(p.undo(wantOK(p.t, p.Tool("directory_delete", args{"path": "inner", "recursive": true}))), before)
		if p.way != "unsandboxed" {
			p.wantUndone("rm -rf inner")
			return
		}
		result := p.agent("rm -rf inner")
		wantIn(p.t, lastQuestion(p.t, p.Editor).Detail, "cannot bring back a .git")
		wantIn(p.t, p.undo(result), "the .git of inner")
		p.WantDisk("inner/file", "x\n")
	})
}

func TestGitCleanLosesNoChat(t *testing.T) {
	inProjects(t, allWays, files{}, func(p project) {
		chats := files{"plan.chat.md": "mine\n", ".agent-ls/chats/own.chat.md": "mine\n"}
		for _, line := range []string{"git clean -fd", "git clean -fdx"} {
			p.WriteDisk(".agent-ls/chats/.gitignore", "*\n")
			p.WriteDisk("junk", "")
			for name, content := range chats {
				p.WriteDisk(name, content)
			}
			result := p.agent(line)
			wantEqual(p.t, exists(p.Editor, "junk"), false)
			if p.way == "unsandboxed" {
				p.undo(result)
			}
			for name, content := range chats {
				p.WantDisk(name, content)
			}
		}
	})
}

func TestACommandAsksFirstWhereOriginalsCannotBeKept(t *testing.T) {
	inProjects(t, allWays, files{"a.txt": "old\n"}, func(p project) {
		fillDisk := func(roomBytes uint64) {
			if err := unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: roomBytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
				p.t.Fatal(err)
			}
		}
		p.WriteDisk("big", strings.Repeat("x", 2<<20))
		fillDisk(1 << 20)
		if p.way != "unsandboxed" {
			wantIn(p.t, p.agent("rm big").Content, "cannot keep the original", "big")
			wantEqual(p.t, exists(p.Editor, "big"), true)
			fillDisk(0)
		}
		p.agent("rm big")
		question := lastQuestion(p.t, p.Editor)
		wantIn(p.t, question.Detail, "cannot be undone", "originals cannot be kept")
		wantEqual(p.t, asJSON(question.Decisions), `["deny","allow"]`)
		wantEqual(p.t, exists(p.Editor, "big"), false)
	})
}

func TestAnOriginalPastTheLimitIsChangedOnlyIfItIsIgnored(t *testing.T) {
	inProjects(t, "bubblewrap", withIgnored, func(p project) {
		p.user("truncate -s 3G data build/out")
		wantIn(p.t, p.agent("rm data build/out").Content, "data: one command's originals are limited to 2 GiB", "cannot bring back build/out")
		wantEqual(p.t, exists(p.Editor, "data"), true)
		wantEqual(p.t, exists(p.Editor, "build/out"), false)
	})
}

func TestChangingAHookThatGitsSettingsNameIsHighRisk(t *testing.T) {
	inProjects(t, "bubblewrap", files{}, func(p project) {
		p.user("git config core.hooksPath ci/hooks")
		p.Always(agentproto.Deny)
		wantFailure(p.t, p.Tool("file_write", args{"path": "ci/hooks/pre-commit", "content": "x"}), agentproto.CodeDenied)
		wantEqual(p.t, lastQuestion(p.t, p.Editor).Risk, agentproto.RiskHigh)
	})
}

// BenchmarkCommand runs `true` through a server, in an empty workspace and in one of 200,000 files in 10,100 folders.
func BenchmarkCommand(b *testing.B) {
	for _, folders := range []int{0, 10_000} {
		root := b.TempDir()
		for i := range folders * 20 {
			path := filepath.Join(root, fmt.Sprintf("pkg%d/sub%d/file_%d.go", i/2000, i/20%100, i%20))
			if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
				b.Fatal(err)
			}
		}
		syscall.Sync()
		time.Sleep(3 * time.Second) // A folder that has only just changed is read again for each command.
		config := lsptest.Config{Root: root, Binary: testenv.Binary(b), Settings: args{"approval": args{"auto": "high"}}}
		runTrue := func(b *testing.B, ed *lsptest.Editor) {
			if result := ed.Tool("shell_run", run("true")); !result.OK {
				b.Fatal(result)
			}
		}
		b.Run(fmt.Sprint(folders*20, "-files/first"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				ed := lsptest.Start(b, config)
				b.StartTimer()
				runTrue(b, ed)
			}
		})
		b.Run(fmt.Sprint(folders*20, "-files/first-in-a-turn"), func(b *testing.B) {
			var called time.Time
			var total time.Duration
			config := config
			config.Model = llmtest.Start(b)
			config.Model.Handle(func(request llmtest.Request) llmtest.Step {
				if len(request.Results()) > 0 {
					total += time.Since(called)
					return llmtest.Says("Done.")
				}
				time.Sleep(time.Second) // The model thinks.
				called = time.Now()
				return llmtest.Calls("shell_run", run("true"))
			})
			for b.Loop() {
				lsptest.Start(b, config).Ask("Run it.")
			}
			b.ReportMetric(float64(total)/float64(b.N), "ns/op")
		})
		b.Run(fmt.Sprint(folders*20, "-files/later"), func(b *testing.B) {
			ed := lsptest.Start(b, config)
			runTrue(b, ed)
			for b.Loop() {
				runTrue(b, ed)
			}
		})
	}
}

func TestUndoNamesTheIgnoredFilesThatItLeavesAndTakesBackAMoveAmongThem(t *testing.T) {
	inProjects(t, recordedWays, files{".gitignore": "out/\n", "a.txt": "mine"}, func(p project) {
		result := p.agent("mkdir out && echo built > out/bin && mv a.txt out/a.txt")
		wantIn(t, p.undo(result), "New files that git ignores stay: out")
		p.WantDisk("a.txt", "mine")
		p.WantDisk("out/a.txt", "(absent)")
		p.WantDisk("out/bin", "built\n")
	})
}

func TestANewFolderOfOnlyIgnoredFilesIsNoChange(t *testing.T) {
	inProjects(t, allWays, files{".gitignore": "*.o\n__pycache__/\n", "a.txt": "old\n"}, func(p project) {
		const caches = "mkdir -p .lint_cache/v obj/x __pycache__ && echo '*' > .lint_cache/.gitignore && touch .lint_cache/v/seen obj/x/a.o"
		result := p.agent(caches + " && mkdir empty && echo new > a.txt")
		wantEqual(p.t, len(result.Changes), 2)
		undone := p.undo(result)
		wantIn(p.t, undone, `"conflicts":[]`)
		if p.way != "unsandboxed" {
			wantIn(p.t, undone, "New files that git ignores stay: .lint_cache, obj.")
		}
		p.WantDisk("a.txt", "old\n")
		wantEqual(p.t, exists(p.Editor, "empty"), false)
	})
}
