package shell

// A Loopback is a network namespace that we keep alive by holding it open. A command enters it with nsenter, and then
// starts bwrap without --unshare-net. We cannot enter it ourselves: an ordinary user must first enter the user
// namespace that owns it, which the kernel refuses to a program with several threads, as every Go program is.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agent-ls/internal/shell/process"
)

const dialMarker = "--agent-ls-dial"

func init() {
	if len(os.Args) == 3 && os.Args[0] == process.Self && os.Args[1] == dialMarker {
		if err := dialAndHandOver(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		syscall.Exit(0)
	}
}

// Loopback is a private network with nothing but a loopback interface, which several sandboxed commands can share.
type Loopback struct {
	// namespaces stay open until Close. enter is the start of a command line that runs a program in them.
	namespaces []*os.File
	enter      []string
}

// NewLoopback makes a loopback for commands in these workspace folders. It returns nil under a sandbox that gives
// commands no network of their own.
func NewLoopback(ctx context.Context, folders []string) (*Loopback, error) {
	box, isBubblewrap := choose(folders).(bubblewrap)
	if !isBubblewrap {
		return nil, nil
	}
	nsenter := trustedProgram("nsenter", folders)
	if nsenter == "" {
		return nil, errors.New("nsenter, of the package util-linux, is not installed")
	}
	l := &Loopback{enter: []string{nsenter, "--preserve-credentials"}}
	if err := l.open(ctx, box); err != nil {
		l.Close()
		return nil, err
	}
	trial := process.Spec{Args: l.wrap(append(box.base(true), "/bin/sh", "-c", ":")), Dir: "/"}
	if result, err := (Command{Timeout: setupTimeout}).execute(ctx, trial); err != nil || result.ExitCode != 0 {
		l.Close()
		return nil, cmp.Or(err, errors.New(strings.TrimSpace(result.Output)))
	}
	return l, nil
}

// open has bwrap make the namespace, as some distributions allow no other program to.
func (l *Loopback) open(ctx context.Context, box bubblewrap) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	holder := exec.CommandContext(ctx, box.path, "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r line")
	holder.Dir, holder.Env = "/", []string{}
	input, errIn := holder.StdinPipe()
	output, errOut := holder.StdoutPipe()
	if err := cmp.Or(errIn, errOut, holder.Start()); err != nil {
		return err
	}
	defer func() {
		input.Close()
		_ = holder.Wait()
	}()
	pid, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return errors.New("bwrap could not make a network namespace")
	}
	dir := "/proc/" + strings.TrimSpace(pid) + "/ns/"
	theirs, _ := os.Readlink(dir + "user")
	// For root, bwrap makes no user namespace, and it is an error to enter the one that we are in.
	if ours, _ := os.Readlink("/proc/self/ns/user"); theirs != ours {
		err = l.hold(dir, "user")
	}
	return cmp.Or(err, l.hold(dir, "net"))
}

func (l *Loopback) hold(dir, kind string) error {
	namespace, err := os.Open(dir + kind)
	if err != nil {
		return err
	}
	l.namespaces = append(l.namespaces, namespace)
	l.enter = append(l.enter, fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), namespace.Fd()))
	return nil
}

// wrap returns the arguments that run a program on the loopback.
func (l *Loopback) wrap(args []string) []string {
	return append(append(append([]string{}, l.enter...), "--"), args...)
}

// Close gives the loopback up. No command may be about to start on it.
func (l *Loopback) Close() {
	for _, namespace := range l.namespaces {
		namespace.Close()
	}
}

// Dial connects to a TCP port on the loopback. A copy of this binary does that from the inside, and hands us the socket.
func (l *Loopback) Dial(ctx context.Context, port int) (net.Conn, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	defer func() { _ = unix.Close(pair[0]) }()
	theirs := os.NewFile(uintptr(pair[1]), "dial")
	defer theirs.Close()
	spec := process.Spec{Args: l.wrap([]string{process.Self, dialMarker, fmt.Sprint(port)}), Dir: "/", Extra: theirs}
	result, err := Command{Timeout: setupTimeout}.execute(ctx, spec)
	if err != nil {
		return nil, err
	}
	socket, received := receiveSocket(pair[0])
	if !received {
		return nil, fmt.Errorf("cannot connect to port %d in the sandbox: %s", port, strings.TrimSpace(result.Output))
	}
	defer socket.Close()
	return net.FileConn(socket)
}

func dialAndHandOver(port string) error {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		// Node takes "localhost" to mean this address.
		conn, err = net.Dial("tcp", "[::1]:"+port)
	}
	if err != nil {
		return err
	}
	socket, err := conn.(*net.TCPConn).File()
	if err != nil {
		return err
	}
	return unix.Sendmsg(process.ExtraFD, []byte{0}, unix.UnixRights(int(socket.Fd())), nil, 0)
}

func receiveSocket(from int) (socket *os.File, received bool) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(from, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
	if err != nil {
		return nil, false
	}
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return nil, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, false
	}
	return os.NewFile(uintptr(fds[0]), "socket"), true
}
