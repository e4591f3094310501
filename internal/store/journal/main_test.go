package journal_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	which = agentproto.ChangesParams
)

var says, calls = llmtest.Says, llmtest.Calls

// desk is an editor whose user allows everything.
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
	return desk{t: t, model: config.Model}.at(lsptest.Start(t, config))
}

func (d desk) at(ed *lsptest.Editor) desk {
	d.Editor = ed
	ed.Always(agentproto.Allow)
	return d
}

// turn has the model take these steps in a new conversation, each with success.
func (d desk) turn(steps ...llmtest.Step) *lsptest.Turn {
	d.t.Helper()
	d.model.Script(append(steps, says("Done."))...)
	turn := d.Ask("go")
	for _, result := range turn.Results() {
		if !result.OK {
			d.t.Fatalf("a call failed: %s", result.Message)
		}
	}
	return turn
}

func (d desk) undo(params which) agentproto.UndoResult {
	d.t.Helper()
	return lsptest.Must[agentproto.UndoResult](d.Editor, agentproto.MethodUndo, params)
}

func (d desk) redo(params which) agentproto.UndoResult {
	d.t.Helper()
	return lsptest.Must[agentproto.UndoResult](d.Editor, agentproto.MethodRedo, params)
}

func (d desk) changes(params which) []agentproto.Change {
	d.t.Helper()
	return lsptest.Must[agentproto.ChangesResult](d.Editor, agentproto.MethodChanges, params).Changes
}

func (d desk) wantConflicts(result agentproto.UndoResult, names ...string) {
	d.t.Helper()
	if !slices.EqualFunc(result.Conflicts, names, func(c agentproto.Conflict, name string) bool { return c.URI == d.URI(name) && c.Reason != "" }) {
		d.t.Fatalf("got the conflicts %+v, want %q", result.Conflicts, names)
	}
}

func (d desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d desk) journalDir() string {
	return filepath.Join(store.Dir(filepath.Join(d.Home, ".local", "state", "agent-ls"), d.Root), "journal")
}

// stored returns the path of a turn's file with that extension.
func (d desk) stored(turn *lsptest.Turn, extension string) string {
	return filepath.Join(d.journalDir(), turn.TurnID+"-"+turn.ConversationID+extension)
}

// tree is what the workspace holds on disk, by slash path.
type tree map[string]node

type node struct {
	mode    fs.FileMode
	content string
}

func (d desk) tree() tree {
	found := tree{}
	err := filepath.Walk(d.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == d.Root {
			return err
		}
		n := node{mode: info.Mode()}
		if info.Mode().IsRegular() {
			n.content = d.Disk(path)
		} else if !info.IsDir() {
			n.content, err = os.Readlink(path)
		}
		found[filepath.ToSlash(path[len(d.Root)+1:])] = n
		return err
	})
	if err != nil {
		d.t.Error(err)
	}
	return found
}

// names lists, in order, the paths whose nodes pass a test.
func (t tree) names(test func(node) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return !test(t[name]) })
}

func isFile(n node) bool { return n.mode.IsRegular() }
func isDir(n node) bool  { return n.mode.IsDir() }
func isAny(node) bool    { return true }

func (d desk) wantTree(when string, want tree) {
	d.t.Helper()
	got, report := d.tree(), ""
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range both.names(isAny) {
		if got[name] != want[name] {
			report += fmt.Sprintf("\n%s is %v %.300q, want %v %.300q", name, got[name].mode, got[name].content, want[name].mode, want[name].content)
		}
	}
	if report != "" {
		d.t.Fatalf("%s:%s", when, report)
	}
}

func edits(path string, pairs ...string) llmtest.Step {
	return calls("file_edit", swap(path, pairs...))
}
func moves(from, to string) llmtest.Step { return calls("file_move", args{"from": from, "to": to}) }
func deletes(path string) llmtest.Step   { return calls("file_delete", args{"path": path}) }
func runs(command string) llmtest.Step   { return calls("shell_run", args{"command": command}) }

func reads(path string) llmtest.Step { return calls("file_read", args{"path": path}) }

func writes(path, content string) llmtest.Step {
	return calls("file_write", args{"path": path, "content": content})
}

func deletesAll(path string) llmtest.Step {
	return calls("directory_delete", args{"path": path, "recursive": true})
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var (
	swap   = lsptest.Swap
	wantIn = lsptest.WantIn
)
