package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// cutNetwork makes a command start in new namespaces, without a network; if that is not possible, it fails to start.
// Its child processes end when it does.
func cutNetwork(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
	}
	return nil
}

func flushDisks() { unix.Sync() }

// usageOf reads what a running process has used.
func usageOf(pid int) (u usage, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return u, err
	}
	for field, mebibytes := range map[string]*float64{"VmRSS:": &u.resident, "VmHWM:": &u.peak} {
		_, rest, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(rest, mebibytes); err != nil {
			return u, fmt.Errorf("reading %s: %w", field, err)
		}
		*mebibytes /= 1024
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		if stat, err := os.ReadFile(thread); err == nil {
			_, _ = fmt.Sscan(string(stat), &ran)
		}
		u.processor += ran
	}
	return u, nil
}

// watchOpens watches the subfolders of dir. opened reports whether anything in them has been opened since it was last
// called.
func watchOpens(dir string) (opened func() bool, stop func(), err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		// This fails for a file, which needs no watch.
		_, _ = unix.InotifyAddWatch(fd, filepath.Join(dir, entry.Name()), unix.IN_OPEN|unix.IN_ONLYDIR)
	}
	opened = func() bool {
		n, _ := unix.Read(fd, make([]byte, 4096))
		return n > 0
	}
	return opened, func() { _ = unix.Close(fd) }, nil
}
