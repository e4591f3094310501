//go:build unix

package tools_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func TestPipeIsNeverOpened(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"d/a.txt": "pin"})
	check(t, syscall.Mkfifo(ed.Path("d/pipe"), 0o644))
	wantAllRefused(t, ed, append(changing("d/pipe")[:2],
		call{"file_read", args{"path": "d/pipe"}}, call{"file_search", args{"path": "d/pipe", "pattern": "."}}), agentproto.CodeAccessDenied)
	wantEqual(t, ed.Tool("file_search", args{"pattern": "pin"}).Content, "d/a.txt:1:pin")
	wantOK(t, ed.Tool("directory_delete", args{"path": "d", "recursive": true}))
}

func TestModesAreKept(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"go.sh": "a\n", "own.txt": "a\n"})
	for name, mode := range map[string]fs.FileMode{"go.sh": 0o755, "own.txt": 0o600} {
		check(t, os.Chmod(ed.Path(name), mode))
		for _, step := range []func(){
			func() { wantOK(t, ed.Tool("file_edit", swap(name, "a", "b"))) },
			func() { wantOK(t, ed.Tool("file_write", args{"path": name, "content": "c\n"})) },
			func() { lsptest.Must[any](ed, agentproto.MethodUndo, nil); ed.WantDisk(name, "b\n") },
		} {
			step()
			info, err := os.Stat(ed.Path(name))
			check(t, err)
			wantEqual(t, info.Mode(), mode)
		}
	}
}

func TestWhatTheSystemRefuses(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("root is refused nothing")
	}
	ed := start(t, files{"locked/a.txt": "pin", "closed.txt": "pin", "fixed.txt": "pin"})
	for name, mode := range map[string]fs.FileMode{"locked": 0, "closed.txt": 0, "fixed.txt": 0o444} {
		check(t, os.Chmod(ed.Path(name), mode))
		t.Cleanup(func() { _ = os.Chmod(ed.Path(name), 0o755) })
	}
	wantFailure(t, ed.Tool("file_read", args{"path": "closed.txt"}), agentproto.CodeAccessDenied, "Access denied: closed.txt")
	wantFailure(t, ed.Tool("file_edit", swap("fixed.txt", "pin", "x")), agentproto.CodeAccessDenied, "Access denied: fixed.txt")
	wantFailure(t, ed.Tool("directory_list", args{"path": "locked"}), agentproto.CodeAccessDenied, "Access denied: locked")
	wantFailure(t, ed.Tool("directory_create", args{"path": "locked/new"}), agentproto.CodeAccessDenied)
	wantData(t, ed.Tool("directory_list", args{"recursive": true}), args{"totalEntries": 3})
	wantIn(t, ed.Tool("file_search", args{"pattern": "pin"}).Content, "fixed.txt:1:pin", "could not be read")
}
