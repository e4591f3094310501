package intercept

import (
	"errors"
	"maps"
	"os"
	"time"
	"unsafe"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

const (
	tickInterval = 10 * time.Millisecond
	// maxWaiting is how many calls are taken from the kernel while the handler is busy with an earlier one.
	maxWaiting = 1024
)

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id            uint64
	thread, _     uint32
	number, _     uint32
	_             uint64
	callArguments [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// Listener answers the calls of one command.
type Listener struct {
	// Socket is for the command's first process to pass to [Install].
	Socket *os.File

	ours    int // the other end of Socket
	handler Handler
	serving conc.WaitGroup
	// unfinished holds, by thread, the number of the last call that went ahead, until it is known to have returned.
	unfinished map[int]uint32
}

// Listen starts answering the calls of the command that will be given the listener's Socket.
func Listen(handler Handler) (*Listener, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	l := &Listener{Socket: os.NewFile(uintptr(pair[1]), "intercept"), ours: pair[0], handler: handler, unfinished: map[int]uint32{}}
	l.serving.Go(l.serve)
	return l, nil
}

// Close waits until the handler has returned for the last time. A process that is still alive can change no path afterwards.
func (l *Listener) Close() {
	_ = unix.Shutdown(l.ours, unix.SHUT_RDWR)
	l.serving.Wait()
	_ = unix.Close(l.ours)
	l.Socket.Close()
}

func (l *Listener) serve() {
	fd, ok := l.receiveDescriptor()
	if !ok {
		return
	}
	defer func() { _ = unix.Close(fd) }()

	waiting := make(chan notification, maxWaiting)
	var receiving conc.WaitGroup
	receiving.Go(func() { l.receiveCalls(fd, waiting) })
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case n, open := <-waiting:
			if !open {
				receiving.Wait()
				return
			}
			l.answer(fd, n)
		case <-ticker.C:
			maps.DeleteFunc(l.unfinished, func(id int, number uint32) bool { return !(&thread{id: id}).mayBeIn(number) })
			l.handler.Tick(len(l.unfinished) == 0)
		}
	}
}

// receiveDescriptor waits for what Install sends. Nothing comes if the sandbox failed to start.
func (l *Listener) receiveDescriptor() (fd int, ok bool) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(l.ours, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, false
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return 0, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, false
	}
	return fds[0], true
}

// receiveCalls takes each call at once, even while the handler copies a large file, because a signal can interrupt a
// call until it is taken.
func (l *Listener) receiveCalls(fd int, waiting chan<- notification) {
	defer close(waiting)
	for {
		// The socket is asked for no event, so it reports only the hang-up that Close causes.
		events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(l.ours)}}
		_, err := unix.Poll(events, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if events[0].Revents&unix.POLLIN == 0 || events[1].Revents != 0 {
			return
		}
		var n notification
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) == nil {
			waiting <- n
		}
	}
}

func (l *Listener) answer(fd int, n notification) {
	caller := &thread{id: int(n.thread), root: "/"}
	call := decoders[n.number](caller, n.callArguments)
	var refusal error
	switch {
	case ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id)) != nil:
		return // The thread was killed, so what was read may belong to another with its id.
	case caller.unreadable:
		l.handler.Unreadable()
	default:
		refusal = l.handler.Before(call)
	}

	reply := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if refusal != nil {
		errno := unix.EIO
		errors.As(refusal, &errno)
		reply = response{id: n.id, errno: -int32(errno)}
	} else {
		l.unfinished[caller.id] = n.number
	}
	// This fails if the thread was killed meanwhile, or on a kernel before 5.5, which the sandbox's probe rules out.
	if errors.Is(ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)), unix.EINVAL) {
		_ = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, errno: -int32(unix.ENOSYS)}))
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
