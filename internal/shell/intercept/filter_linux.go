package intercept

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The offsets in struct seccomp_data. Both processors are little-endian, so an argument starts with its low half.
const (
	numberOffset    = 0
	archOffset      = 4
	argumentsOffset = 16
)

// Install makes the calling thread, and all that it starts, wait at each call that changes a path. It hands those calls
// to the [Listener] at the other end of socket, and closes socket. The thread must have set no_new_privs.
func Install(socket int) error {
	program := filter()
	install := func(flags uintptr) (uintptr, unix.Errno) {
		header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
		return fd, errno
	}
	// Programs do not expect EINTR from mkdir or rename. From Linux 5.19, a signal waits once we have taken the call.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	err := unix.Sendmsg(socket, []byte{0}, unix.UnixRights(int(fd)), nil, 0)
	return errors.Join(os.NewSyscallError("sendmsg", err), unix.Close(int(fd)), unix.Close(socket))
}

// filter returns the BPF program. It looks at the flags of an open, so that reading a file costs nothing.
func filter() []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// when runs the next instructions if the test holds, and skips them otherwise.
	when := func(test uint16, value uint32, instructions uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: instructions}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	body := []unix.SockFilter{load(numberOffset)}
	for number := range decoders {
		if argument, opens := flagsArgument[number]; opens {
			body = append(body, when(unix.BPF_JEQ, number, 4), load(argumentsOffset+8*argument), when(unix.BPF_JSET, writeFlags, 1), notify, allow)
		} else {
			body = append(body, when(unix.BPF_JEQ, number, 1), notify)
		}
	}
	program := []unix.SockFilter{load(archOffset), when(unix.BPF_JEQ, Arch, uint8(len(body)))}
	return append(append(program, body...), allow)
}
