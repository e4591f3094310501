package shell

import (
	"context"
	"slices"
	"strings"
)

// landlock confines a command with the Landlock security module alone. Its rules can only grant rights below a
// folder, so it cannot hide or protect anything inside a writable one.
type landlock struct {
	abi int
	// intercepts says that the command's system calls can be watched.
	intercepts bool
}

func (l landlock) describe() Sandbox {
	gaps := []string{
		"Commands can read secrets and change .git and protected files inside the workspace or another writable folder.",
		"Commands have no loopback of their own, so a test that listens on one needs the network.",
		"Outside the workspace, commands can list hidden folders, change the modes and times of files, and write /dev/shm.",
		"Commands can make pseudo-terminals, and so can also open those of your other windows.",
	}
	if !l.intercepts {
		gaps = append(gaps, unrecordedGap)
	}
	if !canFilterSockets() {
		gaps = append(gaps, "On this processor, commands can reach the network.")
	}
	if l.abi < abiSocketFiles {
		gaps = append(gaps, "On this kernel, commands can connect to your socket files, such as Docker's or the session bus, and act through them.")
	}
	if l.abi < abiScopes {
		gaps = append(gaps, "On this kernel, commands can signal your processes and connect to abstract sockets.")
	}
	if l.abi < abiTruncate {
		gaps = append(gaps, "On this kernel, commands can truncate files outside the workspace.")
	}
	return Sandbox{Name: Landlock, Gaps: append(gaps, committedGap, cacheGap)}
}

func (l landlock) records() bool { return l.intercepts }

func (l landlock) confine(_ context.Context, j *job) error {
	temp, err := j.tempDir()
	if err != nil {
		return err
	}
	j.setenv("TMPDIR", temp)
	// Java ignores TMPDIR, and cannot write /tmp here.
	j.setenv("JAVA_TOOL_OPTIONS", strings.TrimSpace(j.Policy.getenv("JAVA_TOOL_OPTIONS")+" -Djava.io.tmpdir="+temp))
	if l.intercepts {
		if err := j.startGuard(slices.Concat(j.access.readOnly, j.access.hidden)); err != nil {
			return err
		}
	}
	j.access.hidden = slices.DeleteFunc(j.access.hidden, func(path string) bool { return withinAny(path, j.access.writable) })
	own := append([]string{temp}, j.access.writable...)
	if j.Policy.OnlyWritable != "" {
		own = []string{temp, j.Policy.OnlyWritable}
	}
	j.spec.Args = restriction{
		ABI:       l.abi,
		Files:     true,
		Writable:  append([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/shm", "/dev/ptmx", "/dev/pts"}, own...),
		Readable:  append([]string{"/dev/random", "/dev/urandom"}, j.access.readable...),
		Hidden:    append([]string{"/dev"}, j.access.hidden...),
		Sockets:   own,
		Internet:  j.Network,
		Intercept: l.intercepts,
	}.wrap(j.spec.Args)
	return nil
}
