//go:build amd64 || arm64

package intercept

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"agent-ls/internal/testing/testenv"

	"golang.org/x/sys/unix"
)

const childVariable = "AGENT_LS_TEST_INTERCEPT"

// dirFD is where the child has the folder "dir" open, and fileFD the file "dir/file", for reading.
const (
	dirFD  = 100
	fileFD = 101
	here   = unix.AT_FDCWD
)

// A step is a raw system call, and the Call that it must be reported as: "op from path", or "" for none.
type step struct {
	want   string
	number uintptr
	args   []any
}

func sys(want string, number uintptr, args ...any) step { return step{want, number, args} }

// The child starts in a folder with dir/file, link -> dir/file, and up -> dir/sub.
var steps = append([]step{
	sys("", unix.SYS_OPENAT, here, "dir/file", unix.O_RDONLY),
	sys("write  dir/file", unix.SYS_OPENAT, dirFD, "file", unix.O_RDWR),
	sys("write  dir/file", unix.SYS_OPENAT, here, "link", unix.O_RDONLY|unix.O_TRUNC),
	sys("write  link", unix.SYS_OPENAT, here, "link", unix.O_WRONLY|unix.O_NOFOLLOW),
	sys("create  dir/new", unix.SYS_OPENAT, here, "up/../new", unix.O_CREAT, 0o644),
	sys("create  dir/new", unix.SYS_OPENAT, here, "/proc/self/cwd/dir//./new", unix.O_CREAT, 0o644),
	sys("write  dir/file", unix.SYS_OPENAT, here, "/dev/fd/101", unix.O_WRONLY),
	sys("", unix.SYS_OPENAT, here, "dir", unix.O_WRONLY|unix.O_TMPFILE, 0o644),
	sys("", unix.SYS_OPENAT2, here, "dir/file", &unix.OpenHow{}, unix.SizeofOpenHow),
	sys("write  dir/file", unix.SYS_OPENAT2, dirFD, "/../file", &unix.OpenHow{Flags: unix.O_WRONLY, Resolve: unix.RESOLVE_IN_ROOT}, unix.SizeofOpenHow),
	sys("write  dir/file", unix.SYS_TRUNCATE, "link", 0),
	sys("folder  dir/made", unix.SYS_MKDIRAT, dirFD, "made/", 0o755),
	sys("link  dir/fifo", unix.SYS_MKNODAT, dirFD, "fifo", unix.S_IFIFO|0o644),
	sys("link  dir/soft", unix.SYS_SYMLINKAT, "anywhere", dirFD, "soft"),
	sys("link dir/file dir/hard", unix.SYS_LINKAT, here, "link", dirFD, "hard", unix.AT_SYMLINK_FOLLOW),
	sys("mode  dir/file", unix.SYS_FCHMOD, fileFD, 0o600),
	sys("mode  dir/file", unix.SYS_FCHMODAT, here, "link", 0o644),
	sys("mode  dir/file", unix.SYS_FCHMODAT2, fileFD, "", 0o644, unix.AT_EMPTY_PATH),
	sys("move dir/hard moved", unix.SYS_RENAMEAT2, dirFD, "hard", here, "moved"),
	sys("exchange moved dir/new", unix.SYS_RENAMEAT2, here, "moved", dirFD, "new", unix.RENAME_EXCHANGE),
	sys("remove  dir/soft", unix.SYS_UNLINKAT, dirFD, "soft"),
	sys("folder  refused", unix.SYS_MKDIRAT, here, "refused", 0o755),
}, olderSteps...)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	runtime.LockOSThread()
	for fd, name := range map[int]string{dirFD: "dir", fileFD: "dir/file"} {
		opened, _ := unix.Open(name, unix.O_RDONLY, 0)
		_ = unix.Dup3(opened, fd, 0)
	}
	if err := cmp.Or(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), Install(3)); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	for _, s := range steps {
		s.run()
	}
	syscall.Exit(0)
}

func (s step) run() {
	var raw [6]uintptr
	var pinned runtime.Pinner
	defer pinned.Unpin()
	for i, arg := range s.args {
		switch arg := arg.(type) {
		case int:
			raw[i] = uintptr(arg)
		case string:
			name, _ := unix.BytePtrFromString(arg)
			pinned.Pin(name)
			raw[i] = uintptr(unsafe.Pointer(name))
		case *unix.OpenHow:
			raw[i] = uintptr(unsafe.Pointer(arg))
		}
	}
	_, _, _ = unix.Syscall6(s.number, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5])
}

type callLog struct {
	dir   string
	calls []string
}

func (l *callLog) Before(call Call) error {
	if call.Path != "" {
		op := []string{"write", "create", "folder", "link", "mode", "remove", "move", "exchange"}[call.Op]
		l.calls = append(l.calls, strings.ReplaceAll(op+" "+call.From+" "+call.Path, l.dir+"/", ""))
	}
	if filepath.Base(call.Path) == "refused" {
		return syscall.EROFS
	}
	return nil
}

func (l *callLog) Unreadable() { l.calls = append(l.calls, "unreadable") }
func (*callLog) Tick(bool)     {}

func TestEveryCallIsReportedWithThePathThatItReaches(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	log := &callLog{dir: dir}
	listener, errListen := Listen(log)
	err = errors.Join(err, errListen, os.MkdirAll(dir+"/dir/sub", 0o755), os.WriteFile(dir+"/dir/file", nil, 0o644),
		os.Symlink("dir/file", dir+"/link"), os.Symlink(dir+"/dir/sub", dir+"/up"))
	if err != nil {
		t.Fatal(err)
	}
	child := exec.Command("/proc/self/exe")
	child.Dir, child.Env, child.ExtraFiles = dir, []string{childVariable + "=1"}, []*os.File{listener.Socket}
	output, err := child.CombinedOutput()
	listener.Close()
	if err != nil {
		testenv.Missing(t, "system calls cannot be intercepted here: "+string(output))
	}

	var want []string
	untested := maps.Clone(decoders)
	for _, s := range steps {
		delete(untested, uint32(s.number))
		if s.want != "" {
			want = append(want, s.want)
		}
	}
	if !slices.Equal(log.calls, want) || len(untested) > 0 {
		t.Errorf("got  %q\nwant %q\nuntested calls: %v", log.calls, want, untested)
	}
	for name, wantMade := range map[string]bool{"dir/made": true, "refused": false} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != wantMade {
			t.Errorf("%s: %v", name, err)
		}
	}
}
