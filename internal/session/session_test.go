package session_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/session"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// frontend is a whole front end, for a protocol that is not LSP. Its editor can only be asked for one path's text at a time.
type frontend struct {
	workspace.NoBuffers
	session *session.Session

	mu      sync.Mutex
	unsaved map[string]string
}

func (f *frontend) Find(real string) (workspace.Buffer, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	content, isOpen := f.unsaved[real]
	return workspace.Buffer{URI: workspace.FileURI(real), Real: real, Text: content, State: workspace.Unsaved, HasFile: true}, isOpen
}

func (f *frontend) Edit(_ context.Context, base workspace.Buffer, edits []text.Edit) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unsaved[base.Real] != base.Text {
		return workspace.ErrRefused
	}
	f.unsaved[base.Real] = text.Apply(base.Text, edits)
	return nil
}

func (f *frontend) Ask(ctx context.Context, question agentproto.Question) (agentproto.Answer, error) {
	return f.session.AskPending(ctx, question, nil)
}

func (f *frontend) Offer(_ context.Context, question *session.Question) {
	f.session.Question(question.ID).Answer(agentproto.Answer{Decision: agentproto.Allow})
}

func (f *frontend) NewProgress() session.Progress { return f }
func (*frontend) Report(string)                   {}
func (*frontend) End()                            {}
func (*frontend) Tell(session.Level, string)      {}
func (*frontend) FilesChanged(string, []string)   {}
func (*frontend) StateChanged()                   {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFrontEndWhoseBuffersArePulledEditsAndUndoesUnsavedText(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	todo := filepath.Join(root, "todo.txt")
	if err := os.WriteFile(todo, []byte("milk\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	model := llmtest.Start(t, llmtest.Calls("file_edit", lsptest.Swap("todo.txt", "bread", "toast")), llmtest.Says("Swapped."))
	f := &frontend{unsaved: map[string]string{todo: "milk\nbread\n"}}
	f.session = must(session.New(t.Context(), session.Options{
		Frontend: f, Buffers: f, Environ: []string{"HOME=" + t.TempDir(), "XDG_STATE_HOME=" + t.TempDir()},
	}))
	f.session.SetFolders([]string{root}, must(json.Marshal(model.Settings("openai-chat"))))
	defer f.session.Close()
	wantTexts := func(buffer string) {
		t.Helper()
		if got, _ := f.Find(todo); got.Text != buffer || string(must(os.ReadFile(todo))) != "milk\n" {
			t.Fatalf("the buffer is %q and the file %q; want %q and the file untouched", got.Text, must(os.ReadFile(todo)), buffer)
		}
	}

	job := f.session.StartJob(t.Context(), nil)
	turn := must(job.Chat(session.Request{Message: "toast, please"}))
	job.End()
	wantTexts("milk\ntoast\n")

	must(f.session.Undo(t.Context(), agentproto.ChangesParams{TurnID: turn.TurnID}))
	wantTexts("milk\nbread\n")
}
