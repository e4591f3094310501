//go:build linux

// Package histories holds the property test of the main promise: undo and redo never lose what the user wrote.
//
// A history is a random series of things that the user and the agent do to one git repository. Every line that either
// writes is unique, so the test can tell whose it is wherever it ends up. user_test.go and agent_test.go have their actions.
package histories

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

var (
	histories = flag.Uint64("histories", 60, "how many histories to run")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first history")
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestUndoAndRedoNeverLoseWhatTheUserWrote(t *testing.T) {
	testenv.Program(t, "git")
	var total tally
	t.Cleanup(func() {
		t.Logf("%d histories: %d turns, %d commands, %d undos and redos, of which %d changed files and %d named something that they left",
			*histories, total.turns.Load(), total.commands.Load(), total.restores.Load(), total.restored.Load(), total.named.Load())
		if *histories >= 60 && (total.restored.Load() == 0 || total.named.Load() == 0) {
			t.Error("the histories never reached a clean undo, or never a conflict")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newHistory(t, seed, &total).run()
		})
	}
}

type tally struct{ turns, commands, restores, restored, named atomic.Int64 }

type history struct {
	*testing.T
	random *rand.Rand
	total  *tally
	ed     *lsptest.Editor
	model  *llmtest.Server
	// written counts the unique lines and file names so far.
	written int
	// savedText holds, for each open buffer, its text when it was last opened or saved.
	savedText map[string]string
	turns     []*turn
	// told holds the conflicts and notes of every undo and redo so far.
	told    string
	undoing atomic.Bool
}

func newHistory(t *testing.T, seed uint64, total *tally) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 13)), total: total, model: llmtest.Start(t), savedText: map[string]string{}}
	files := lsptest.Files{".gitignore": "ignored/\n"}
	for _, name := range []string{"a.py", "src/b.py", "src/c.py", "ignored/d.py"} {
		for range 6 {
			files[name] += h.newLine("user")
		}
	}
	acts := pick(h, lsptest.Personalities)
	h.ed = lsptest.Start(t, lsptest.Config{
		Model: h.model, Files: files, Acts: acts, Flags: agentproto.ClientFlags{Approve: true, Save: h.random.IntN(2) == 0},
	})
	h.ed.Decide(func(question agentproto.Question) agentproto.Answer {
		if strings.Contains(question.Detail, "once you have saved") {
			return agentproto.Answer{Decision: agentproto.Deny, Feedback: "Not until I have saved."}
		}
		// Undo asks only about changes that may be the user's, and a careful user keeps those.
		if h.undoing.Load() {
			return agentproto.Answer{Decision: agentproto.Deny}
		}
		return agentproto.Answer{Decision: agentproto.Allow}
	})
	h.git("init", "--initial-branch=main")
	h.commit()
	return h
}

func (h *history) run() {
	for range 10 {
		switch n := h.random.IntN(10); {
		case n < 4:
			h.userActs()
		case n < 7 || len(h.turns) == 0:
			h.agentActs()
		default:
			h.restore(pick(h, h.turns))
		}
		h.reloadCleanBuffers()
	}
	for _, t := range slices.Backward(h.turns) {
		if !t.undone {
			h.restore(t)
			h.reloadCleanBuffers()
		}
	}
}

// restore undoes a turn, or redoes it if it is undone, and checks the promise.
func (h *history) restore(t *turn) {
	method := agentproto.MethodUndo
	if t.undone {
		method = agentproto.MethodRedo
	}
	before, wasCopied := h.lines(), slices.ContainsFunc(t.added, h.isInTwoFiles)
	h.undoing.Store(true)
	result := lsptest.Must[agentproto.UndoResult](h.ed, method, agentproto.ChangesParams{TurnID: t.id})
	h.undoing.Store(false)
	h.reloadCleanBuffers()
	after := h.lines()
	h.Logf("%s of turn %d: %+v", method, slices.Index(h.turns, t), result)

	namedSomething := len(result.Conflicts)+len(result.Notes) > 0
	h.told += fmt.Sprint(result.Conflicts, result.Notes)
	for line, where := range before {
		// A redo removes again what the user let the turn remove. And where another turn has removed a line, and can
		// bring it back, a copy that this turn's redo made may go again.
		isHeldByAnother := slices.ContainsFunc(h.turns, func(other *turn) bool {
			return t.wasUndoneBefore && other != t && !other.undone && slices.Contains(other.removed, line)
		})
		if isUsers(line) && after[line] == "" && (!t.undone || !t.mayRemove[line]) && !isHeldByAnother {
			h.Fatalf("%s lost %s, which was in %s", method, line, where)
		}
	}
	// After a redo that met a conflict, there is nothing to undo.
	isAlreadyUndone := t.wasUndoneBefore && len(result.Restored) == 0
	if !t.undone && !namedSomething && !isAlreadyUndone {
		for _, line := range t.added {
			// The line may live on in a copy that the user made, or that an earlier undo has said that it left.
			if place := after[line]; place != "" && !wasCopied && !strings.Contains(h.told, strings.TrimPrefix(place, "the buffer of ")) {
				h.Fatalf("undo left %s in %s, and did not say so", line, after[line])
			}
		}
		for _, line := range t.removed {
			if after[line] == "" && !t.wasUndoneBefore {
				h.Fatalf("undo did not bring back %s, and did not say so", line)
			}
		}
	}
	t.undone, t.wasUndoneBefore = !t.undone, true
	h.total.restores.Add(1)
	if len(result.Restored) > 0 {
		h.total.restored.Add(1)
	}
	if namedSomething {
		h.total.named.Add(1)
	}
}

var uniqueLine = regexp.MustCompile(`(?:user|agent)-\d+`)

func isUsers(line string) bool { return strings.HasPrefix(line, "user") }

func (h *history) newLine(author string) string {
	h.written++
	return fmt.Sprintf("say('%s-%d')\n", author, h.written)
}

func (h *history) newName() string {
	h.written++
	return fmt.Sprintf("%snew%d.py", pick(h, []string{"", "src/", "ignored/"}), h.written)
}

// lines maps each unique line that is on disk or in a buffer to one place that holds it.
func (h *history) lines() map[string]string {
	places := map[string]string{}
	note := func(content, place string) {
		for _, line := range uniqueLine.FindAllString(content, -1) {
			places[line] = place
		}
	}
	for _, name := range h.files() {
		note(h.ed.Disk(name), name)
	}
	for _, name := range h.buffers() {
		note(h.ed.Buffer(name), "the buffer of "+name)
	}
	return places
}

// isInTwoFiles is true of a line whose file was, say, renamed by the user and then saved again under its old name.
func (h *history) isInTwoFiles(line string) bool {
	lacksLine := func(name string) bool {
		return !slices.Contains(uniqueLine.FindAllString(h.ed.Disk(name)+h.ed.Buffer(name), -1), line)
	}
	return len(slices.DeleteFunc(h.files(), lacksLine)) > 1
}

// files lists the files on disk that hold unique lines.
func (h *history) files() (names []string) {
	h.must(fs.WalkDir(os.DirFS(h.ed.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return filepath.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".py") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// buffers lists the open buffers. The agent's moves and deletions may have opened or closed some.
func (h *history) buffers() []string {
	isOpen := func(name string) bool { return h.ed.Buffer(name) != "(closed)" }
	for _, name := range h.files() {
		if _, known := h.savedText[name]; !known && isOpen(name) {
			h.savedText[name] = h.ed.Disk(name)
		}
	}
	maps.DeleteFunc(h.savedText, func(name, _ string) bool { return !isOpen(name) })
	return slices.Sorted(maps.Keys(h.savedText))
}

// someFile returns a file on disk, which it makes if there is none.
func (h *history) someFile() string {
	if len(h.files()) == 0 {
		h.makeFile()
	}
	return pick(h, h.files())
}

func pick[T any](h *history, choices []T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}
