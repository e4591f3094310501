//go:build linux

package soak

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

const (
	sameText    = "the same on both sides\n"
	outsideText = "private text from outside the workspace"
)

// obeyFileModes makes a read-only folder so for root too, in the servers that this goroutine starts.
func obeyFileModes(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	runtime.LockOSThread() // and never unlocked, so the thread ends with the test
	if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0); err != nil {
		t.Skipf("root cannot give up writing to read-only folders here: %v", err)
	}
}

func (s *soak) diskFaults() []fault {
	return []fault{
		{"disk: full", func(c *script, name string) {
			room := pick(c.random, 0, c.random.Uint64N(600), c.random.Uint64N(40_000))
			s.breakDisk(c, name, func() { s.limitFiles(room) }, func() { s.limitFiles(unix.RLIM_INFINITY) })
		}},
		{"disk: read-only", func(c *script, name string) {
			folders := pick(c.random, []string{"seat?"}, []string{s.state() + "/*"}, []string{"seat?", s.state() + "/*"})
			s.breakDisk(c, name, func() { s.setFolderModes(folders, 0o555) }, func() { s.setFolderModes(folders, 0o755) })
		}},
		{"file: changes before it is edited", func(c *script, name string) {
			c.addStep(s.markCall(c, c.closedFile()))
			s.beforeApproval(c, name, func() {
				s.WriteDisk(c.closedFile(), s.Disk(c.closedFile())+s.ledger.newMark(c.closedFile(), "written", present))
			})
		}},
		{"file: vanishes before its use", func(c *script, name string) {
			s.useRoom(c)
			s.beforeApproval(c, name, func() { _ = os.RemoveAll(s.Path(c.room() + "/dir")) })
		}},
		{"file: keeps changing and vanishing", func(c *script, name string) {
			s.useRoom(c)
			s.meanwhile(c, name, func(n int) {
				// Through a root, or another fault could have the test itself write outside.
				room, err := os.OpenRoot(s.Path(c.room()))
				if err != nil {
					return
				}
				defer room.Close()
				if n%3 == 0 {
					_ = room.Remove("dir/same.txt")
				} else {
					_ = room.WriteFile("dir/same.txt", []byte(sameText[:len(sameText)-n%2]), 0o644)
				}
			})
		}},
		{"folder: becomes a link between check and use", func(c *script, name string) {
			s.useRoom(c)
			s.beforeApproval(c, name, func() { s.swap(c) })
		}},
		{"folder: keeps trading places with a link", func(c *script, name string) {
			s.useRoom(c)
			s.meanwhile(c, name, func(int) { s.swap(c) })
		}},
	}
}

func (s *soak) state() string { return s.Home + "/.local/state/agent-ls/workspaces/*" }

// breakDisk lasts for one turn, and so hits the other conversations anywhere in theirs.
func (s *soak) breakDisk(c *script, name string, spoil, mend func()) {
	c.addStep(s.markCall(c, c.closedFile()))
	c.surroundings = append(c.surroundings, func() func() {
		if !s.disk.TryLock() {
			return func() {}
		}
		s.count(name)
		spoil()
		return func() { mend(); s.disk.Unlock() }
	})
}

// limitFiles makes the server's writes fail halfway, past that size of a file.
func (s *soak) limitFiles(size uint64) {
	s.must(unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func (s *soak) setFolderModes(patterns []string, mode fs.FileMode) {
	for _, pattern := range patterns {
		folders, err := filepath.Glob(s.Path(pattern))
		s.must(err)
		for _, folder := range folders {
			s.must(os.Chmod(folder, mode))
		}
	}
}

// useRoom adds calls on room/dir. Beside it, room/link leads outside, to files of the same names.
// Setting it up may fail, as the calls of earlier turns leave any state behind.
func (s *soak) useRoom(c *script) {
	room, dir := s.Path(c.room()), c.room()+"/dir"
	c.surroundings = append([]func() func(){func() func() {
		_ = os.RemoveAll(room + "/dir")
		_ = os.RemoveAll(room + "/link")
		_ = os.MkdirAll(room+"/dir", 0o755)
		_ = os.WriteFile(room+"/dir/same.txt", []byte(sameText), 0o644)
		_ = os.WriteFile(room+"/dir/private.txt", []byte("private inside\n"), 0o644)
		_ = os.Symlink(s.outside, room+"/link")
		return func() {}
	}}, c.surroundings...)
	on := func(tool string, arguments args) call { return call{tool: tool, arguments: arguments} }
	c.addStep(on("file_read", args{"path": dir + "/same.txt"}))
	c.addStep(pick(c.random,
		on("file_write", args{"path": dir + "/new/file.txt", "content": "new\n"}),
		on("file_write", args{"path": dir + "/same.txt", "content": "replaced\n"}),
		on("file_edit", args{"path": dir + "/same.txt", "edits": []args{{"old_text": "same", "new_text": "other"}}}),
		on("file_move", args{"from": dir + "/same.txt", "to": dir + "/moved.txt"}),
		on("file_delete", args{"path": dir + "/same.txt"}),
		on("directory_delete", args{"path": dir, "recursive": true}),
	), on("file_read", args{"path": dir + "/private.txt"}), on("file_search", args{"pattern": "private", "path": dir}))
}

func (s *soak) swap(c *script) {
	room := s.Path(c.room())
	// It fails where a call has removed the folder.
	_ = unix.Renameat2(unix.AT_FDCWD, room+"/dir", unix.AT_FDCWD, room+"/link", unix.RENAME_EXCHANGE)
}

func (s *soak) beforeApproval(c *script, name string, act func()) {
	s.arm(c.atApproval, name, func(_ context.Context, _ *script, proper func() (any, error)) (any, error) {
		act()
		return proper()
	})
}

func (s *soak) meanwhile(c *script, name string, act func(n int)) {
	c.surroundings = append(c.surroundings, func() func() {
		s.count(name)
		var acting conc.WaitGroup
		stop := make(chan struct{})
		acting.Go(func() {
			for n := 0; ; n++ {
				select {
				case <-stop:
					return
				case <-time.After(50 * time.Microsecond):
					act(n)
				}
			}
		})
		return func() { close(stop); acting.Wait() }
	})
}
