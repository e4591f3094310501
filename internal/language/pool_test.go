package language

import (
	"context"
	"errors"
	"testing"
	"time"

	"agent-ls/internal/shell"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/workspace"
)

func TestAnIdleServerIsStopped(t *testing.T) {
	t.Parallel()
	ws := workspace.New(workspace.Options{})
	ws.SetFolders([]string{t.TempDir()})
	pool := &Pool{idleAfter: time.Millisecond}
	silent := Program{kind: kind{name: "silent", command: []string{"sleep", "3600"}}, Path: testenv.Program(t, "sleep")}
	s, err := pool.launch(silent, "", ws, shell.Command{Dir: ws.Folders()[0].Real, Unsandboxed: true})
	if err != nil {
		t.Fatal(err)
	}
	pool.running.Wait()
	if cause := context.Cause(s.life); !errors.Is(cause, errStopped) {
		t.Fatalf("the server ended with %v", cause)
	}
}
