package shell

import (
	"os"
	"unsafe"

	"agent-ls/internal/shell/intercept"

	"golang.org/x/sys/unix"
)

func canFilterSockets() bool { return intercept.Arch != 0 }

// filterSockets limits the kinds of socket that can be made. Landlock's own network rules miss UDP
// on most kernels and Multipath TCP on all, and a network namespace does not hold vsock.
func filterSockets(internet bool) error {
	if !canFilterSockets() {
		return nil
	}
	const (
		numberOffset, archOffset, familyOffset = 0, 4, 16 // in struct seccomp_data
		x32Calls                               = 1 << 30

		allow  = unix.SECCOMP_RET_ALLOW
		refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	answer := func(action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action})
	}
	answerIf := func(test uint16, value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: 1})
		answer(action)
	}
	answerUnless := func(value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1})
		answer(action)
	}

	// The calls of 32-bit programs have other numbers, and io_uring makes sockets without a call.
	load(archOffset)
	answerUnless(intercept.Arch, unix.SECCOMP_RET_KILL_PROCESS)
	load(numberOffset)
	answerIf(unix.BPF_JGE, x32Calls, absent)
	answerIf(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, absent)
	answerUnless(unix.SYS_SOCKET, allow)
	load(familyOffset)
	answerIf(unix.BPF_JEQ, unix.AF_UNIX, allow)
	answerIf(unix.BPF_JEQ, unix.AF_NETLINK, allow)
	if internet {
		answerIf(unix.BPF_JEQ, unix.AF_INET, allow)
		answerIf(unix.BPF_JEQ, unix.AF_INET6, allow)
	}
	answer(refuse)

	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
