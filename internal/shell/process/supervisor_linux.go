package process

// On Linux a copy of this binary stands between us and the program. As a subreaper it inherits every
// orphan, so a daemon that left its process group is still found. It ends them all when the program
// exits or when its lifeline, a pipe from us, closes: that also happens if we are killed.

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Self names this binary, as a Spec's program or among its arguments. It works in another mount
// namespace, and after an upgrade has replaced the file.
const Self = "/proc/self/fd/3"

// ExtraFD is the descriptor at which a program finds its Spec's Extra.
const ExtraFD = 4

const (
	supervisorName = "agent-ls-supervisor"
	// lifelineFD is where the supervisor reads the lifeline. A Spec's Extra follows it, at ExtraFD.
	lifelineFD = 3
	// giveUp bounds the wait for a process that cannot be killed, such as one that sudo started.
	giveUp = 2 * time.Second
)

// The supervisor's first argument holds a letter for each of these.
const (
	optionExtra        = "e"
	optionKeepsDaemons = "d"
	optionOutlivesUs   = "o"
)

func optionsOf(spec Spec) (options string) {
	for option, isSet := range map[string]bool{optionExtra: spec.Extra != nil, optionKeepsDaemons: spec.KeepsDaemons, optionOutlivesUs: spec.OutlivesUs} {
		if isSet {
			options += option
		}
	}
	return options
}

func init() {
	if len(os.Args) > 2 && os.Args[0] == supervisorName {
		syscall.Exit(supervise(os.Args[2:], os.Args[1]))
	}
}

func start(cmd *exec.Cmd, spec Spec, exited <-chan struct{}) (end func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{supervisorName, optionsOf(spec)}, cmd.Args...)
	cmd.ExtraFiles = append([]*os.File{theirs}, cmd.ExtraFiles...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return func() {
		_, _ = ours.Write([]byte{0}) // This tells a request to end from our exit, which only closes the pipe.
		ours.Close()
		_ = cmd.Process.Signal(syscall.SIGCONT) // The program may have stopped it.
		select {
		case <-exited:
		case <-time.After(5 * giveUp):
			_ = cmd.Process.Kill() // The supervisor itself is stuck.
		}
	}, nil
}

// supervise is the main function of the supervisor. It returns the exit code of the program.
func supervise(args []string, options string) int {
	// Besides the lifeline, these are what the editor leaked to us: open files that no sandbox checks.
	inherited, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	released := make(chan os.Signal, 1)
	signal.Notify(released, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	pid, err := spawn(args, strings.Contains(options, optionExtra))
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot start %s: %v\n", args[0], err)
		return 127
	}
	var output *os.File
	if strings.Contains(options, optionOutlivesUs) {
		output = holdOtherEnds()
	}
	// The program's streams must close when it closes them.
	for fd := range 3 {
		_ = syscall.Close(fd)
	}

	code, empty := make(chan int, 1), make(chan struct{})
	go func() {
		if n, _ := os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1)); n == 0 && output != nil {
			_, _ = io.Copy(io.Discard, output)
			return
		}
		released <- syscall.SIGHUP
	}()
	go func() {
		defer close(empty)
		for {
			var status syscall.WaitStatus
			switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
			case ended == pid:
				code <- statusCode(status)
			case err != nil && err != syscall.EINTR:
				return
			}
		}
	}()
	result := 128 + int(syscall.SIGKILL)
	select {
	case result = <-code:
		lingered := time.After(linger)
		if strings.Contains(options, optionKeepsDaemons) {
			lingered = nil
		}
		select {
		case <-empty:
		case <-released:
		case <-lingered:
		}
	case <-released:
	}
	endDescendants(empty)
	return result
}

// holdOtherEnds opens the ends of the program's pipes that agent-ls holds, so that the program gets neither an end of
// input nor SIGPIPE once agent-ls has exited. It returns the end from which the output can be read.
func holdOtherEnds() (output *os.File) {
	_, _ = unix.Open("/proc/self/fd/0", unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	output, _ = os.Open("/proc/self/fd/1")
	return output
}

func spawn(args []string, hasExtra bool) (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	files := []uintptr{0, 1, 2}
	if slices.Contains(args, Self) {
		self, err := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		files = append(files, uintptr(self))
	}
	if hasExtra {
		files = append(files, ExtraFD)
	}
	// In a group of its own, a script's `kill 0` does not reach the supervisor.
	return syscall.ForkExec(args[0], args, &syscall.ProcAttr{Env: os.Environ(), Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}})
}

// endDescendants sends SIGTERM and then SIGKILL to every descendant. empty is closed once none is left.
func endDescendants(empty <-chan struct{}) {
	endedBy := func(sig syscall.Signal, wait time.Duration) bool {
		select {
		case <-empty:
			return true
		default:
		}
		for _, pid := range descendants(os.Getpid()) {
			_ = syscall.Kill(pid, sig)
		}
		select {
		case <-empty:
			return true
		case <-time.After(wait):
			return false
		}
	}
	if endedBy(syscall.SIGTERM, grace) {
		return
	}
	// A process may fork between being listed and being killed.
	for deadline := time.Now().Add(giveUp); !endedBy(syscall.SIGKILL, 10*time.Millisecond) && time.Now().Before(deadline); {
	}
}

// Pids lists the processes of a tree that is running.
func (t *Tree) Pids() []int { return descendants(t.pid) }

func descendants(root int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line reads "pid (name) state parent ...", and the name can hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found[1:]
}
