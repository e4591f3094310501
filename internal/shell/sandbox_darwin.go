package shell

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	noSandboxAdvice = "sandbox-exec does not work here, as happens inside another sandbox."
	sandboxExec     = "/usr/bin/sandbox-exec"
	probeTimeout    = 10 * time.Second
)

// baseProfile denies what it does not name. In a profile the last rule that matches wins.
const baseProfile = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.logger") (global-name "com.apple.FSEvents"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const networkProfile = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd") (global-name "com.apple.ocspd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

var seatbeltWorks = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	return exec.CommandContext(ctx, sandboxExec, "-p", baseProfile+networkProfile, "/usr/bin/true").Run() == nil
})

func findSandbox(want string, _ []string) confiner {
	if (want == "" || want == Seatbelt) && seatbeltWorks() {
		return seatbelt{}
	}
	return nil
}

type seatbelt struct{}

func (seatbelt) describe() Sandbox {
	return Sandbox{Name: Seatbelt, Gaps: []string{
		"Commands share this machine's loopback, so they can reach the servers that listen on it.",
		"A process that leaves its process group outlives the command, still confined.",
		"This sandbox has not been tested on a Mac.",
		committedGap, cacheGap,
	}}
}

func (seatbelt) records() bool { return false }

func (seatbelt) confine(_ context.Context, j *job) error {
	temp, err := j.tempDir()
	if err != nil {
		return err
	}
	j.setenv("TMPDIR", temp)

	args := []string{sandboxExec}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	if j.Network {
		profile.WriteString(networkProfile)
	}
	// Paths go in as parameters, so that none can be read as a rule.
	rule := func(format string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args))
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, format+"\n", fmt.Sprintf("(param %q)", name))
		}
	}
	rule("(allow file-write* (subpath %s))", append([]string{temp}, j.access.writable...)...)
	rule("(allow network-bind network-inbound network-outbound (subpath %s))", temp)
	guarded := slices.Concat(j.access.readOnly, j.access.hidden)
	rule("(deny file-write* (subpath %s))", guarded...)
	rule("(deny file-read-data (subpath %s))", j.access.hidden...)
	rule("(allow file-read-data (subpath %s))", j.access.readable...)
	// A renamed parent would take a guarded path out from under its rule.
	var parents []string
	for _, path := range guarded {
		parents = append(parents, ancestors(path)...)
	}
	slices.Sort(parents)
	rule("(deny file-write-unlink (literal %s))", slices.Compact(parents)...)

	j.spec.Args = slices.Concat(args, []string{"-p", profile.String()}, j.spec.Args)
	return nil
}
