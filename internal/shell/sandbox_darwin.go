package shell

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"agent-ls/internal/shell/seatbelt"
)

const (
	noSandboxAdvice = "sandbox-exec does not work here, as happens inside another sandbox."
	sandboxExec     = "/usr/bin/sandbox-exec"
	sharedTemp      = "/private/tmp"
	probeTimeout    = 10 * time.Second
)

var seatbeltWorks = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	args := seatbelt.Rules{Temp: sharedTemp, Network: true}.Args()
	return exec.CommandContext(ctx, sandboxExec, append(args, "/usr/bin/true")...).Run() == nil
})

func findSandbox(want string, _ []string) confiner {
	if (want == "" || want == Seatbelt) && seatbeltWorks() {
		return macSandbox{}
	}
	return nil
}

type macSandbox struct{}

func (macSandbox) describe() Sandbox {
	return Sandbox{Name: Seatbelt, Gaps: []string{
		"Commands share this machine's loopback, so they can reach the servers that listen on it.",
		"Other machines can reach a server that a command starts on all addresses.",
		"A command with network can ask the keychain service for secrets.",
		"A process that leaves its process group outlives the command, still confined.",
		"This sandbox has not been tested on a Mac.",
		committedGap, cacheGap,
	}}
}

func (macSandbox) records() bool { return false }

func (macSandbox) confine(_ context.Context, j *job) error {
	// The user's own temporary folder has so long a path that a socket below it would pass the limit of 104 bytes.
	temp, err := os.MkdirTemp(sharedTemp, "agent-ls-")
	if err != nil {
		return err
	}
	j.cleanups = append(j.cleanups, func() { removeTree(temp) })
	rules := seatbelt.Rules{
		Temp: temp, Writable: j.access.writable, ReadOnly: j.access.readOnly, Hidden: j.access.hidden, Readable: j.access.readable,
		Network: j.Network,
	}
	j.setenv("TMPDIR", temp)
	j.setenv("JAVA_TOOL_OPTIONS", rules.JavaOptions(j.Policy.getenv("JAVA_TOOL_OPTIONS")))
	j.spec.Args = slices.Concat([]string{sandboxExec}, rules.Args(), j.spec.Args)
	return nil
}
