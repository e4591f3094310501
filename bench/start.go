package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// usage is what a process has used.
type usage struct {
	resident, peak float64 // memory, in MiB
	processor      time.Duration
}

// initialize starts a server, and returns the time until its response to initialize. It calls then, if that is not
// nil, while the server is still running.
func initialize(cmd *exec.Cmd, then func(pid int)) time.Duration {
	c := spawn(cmd, nil)
	defer c.close()
	var result struct{ Capabilities object }
	arrived := c.finish(c.send("initialize", initializeParams(cmd.Dir, nil, object{})), &result)
	require(result.Capabilities != nil, "%s announced no capabilities", cmd.Path)
	if then != nil {
		then(cmd.Process.Pid)
	}
	return arrived.Sub(c.spawned)
}

func measureStart(b *bench) {
	floor, empty := b.build("agent-ls/bench/floor"), b.workspace(nil)
	starts := func(program, dir string) func() time.Duration {
		return func() time.Duration { return initialize(b.command(dir, program), nil) }
	}
	times := interleave(b.size(101, 1), starts(floor, empty), starts(b.binary, empty), starts(b.binary, b.goSource()))
	for i, name := range []string{"spawn to initialize, empty workspace", "spawn to initialize, Go's src"} {
		ours, least := times[i+1].median(), times[0].median()
		b.print(row{name, ours / least, "x", 3.5, fmt.Sprintf("%.2f ms, the floor %.2f ms", ours, least)})
	}
	b.startPeer("gopls", func() *exec.Cmd { return b.command(empty, must(exec.LookPath("gopls"))) })
	b.startPeer("Copilot's language server", func() *exec.Cmd {
		const program = "node_modules/@github/copilot-language-server-*/copilot-language-server"
		found, _ := filepath.Glob(filepath.Join(b.copilot, program))
		require(len(found) > 0, "it is not installed in %q", b.copilot)
		cmd := b.command(empty, must(filepath.Abs(found[0])), "--stdio")
		check(cutNetwork(cmd))
		return cmd
	})
}

// startPeer measures the start of another language server, or says why it could not.
func (b *bench) startPeer(name string, command func() *exec.Cmd) {
	var detail string
	start := func() time.Duration {
		cmd := command()
		return initialize(cmd, func(pid int) {
			time.Sleep(time.Duration(b.size(300, 0)) * time.Millisecond)
			used, errUsed := usageOf(pid)
			if info, err := os.Stat(cmd.Path); err == nil && errUsed == nil {
				detail = fmt.Sprintf("%.0f MiB, binary %.0f MB", used.resident, float64(info.Size())/1e6)
			}
			_ = cmd.Process.Kill()
		})
	}
	err := attempt(func() {
		times := interleave(b.size(5, 1), start)
		b.print(row{name, times[0].median(), "ms", noTarget, detail})
	})
	if err != nil {
		b.leftOut(name, err)
	}
}

func measureIdle(b *bench) {
	b.print(row{"binary", float64(must(os.Stat(b.binary)).Size()) / 1e6, "MB", 24, ""})
	source := b.goSource()
	scanned, stop, err := watchOpens(source)
	if err != nil {
		b.leftOut("memory, processor time and scanning", err)
		return
	}
	defer stop()
	c := b.serve(source, nil, nil)
	defer c.close()
	c.open(fileURI(filepath.Join(source, "new.go")), "package main\n")
	window := time.Duration(b.size(10_000, 10)) * time.Millisecond
	time.Sleep(window / 10)
	before := must(usageOf(c.cmd.Process.Pid))
	time.Sleep(window)
	after := must(usageOf(c.cmd.Process.Pid))
	require(!scanned(), "the server opened the workspace's folders unasked")
	c.tool("file_find", object{"glob": "*.none"})
	require(scanned(), "the watch on the workspace missed a scan, so its silence proves nothing")
	b.print(row{"memory, idle in Go's src", after.resident, "MiB", 18, "nothing was scanned until asked"})
	if after.processor == 0 {
		b.leftOut("processor time, idle", errors.New("the kernel does not report it"))
		return
	}
	// The target is the most that top still shows as 0.0%.
	used := after.processor - before.processor
	b.print(row{"processor time, idle", 100 * used.Seconds() / window.Seconds(), "%", 0.05,
		fmt.Sprintf("%.2f ms in %s", millis(used), window)})
}
