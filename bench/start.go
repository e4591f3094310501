package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// usage has memory in MiB.
type usage struct {
	resident, peak float64
	processor      time.Duration
}

// initialize starts a server and goes no further than its first response.
func initialize(cmd *exec.Cmd, then func(pid int)) (time.Duration, error) {
	c, err := spawn(cmd, nil)
	if err != nil {
		return 0, err
	}
	defer c.close()
	var result struct{ Capabilities object }
	arrived, err := c.finish(c.send("initialize", initializeParams(cmd.Dir, nil, object{})), &result)
	if err == nil && result.Capabilities == nil {
		err = fmt.Errorf("%s announced no capabilities", cmd.Path)
	}
	if err == nil && then != nil {
		then(cmd.Process.Pid)
	}
	return arrived.Sub(c.spawned), err
}

func measureStart(b *bench) error {
	floor, errFloor := b.build("agent-ls/bench/floor")
	empty, errEmpty := b.workspace(nil)
	source, errSource := b.goSource()
	if err := errors.Join(errFloor, errEmpty, errSource); err != nil {
		return err
	}
	starts := func(program, dir string) func() (time.Duration, error) {
		return func() (time.Duration, error) { return initialize(b.command(dir, program), nil) }
	}
	times, err := inTurn(b.size(101, 1), starts(floor, empty), starts(b.binary, empty), starts(b.binary, source))
	if err != nil {
		return err
	}
	for i, name := range []string{"spawn to initialize, empty workspace", "spawn to initialize, Go's src"} {
		ours, least := times[i+1].median(), times[0].median()
		b.print(row{name, ours / least, "x", 4, fmt.Sprintf("%.2f ms, the floor %.2f ms", ours, least)})
	}
	b.startPeer("gopls", func() (*exec.Cmd, error) {
		path, err := exec.LookPath("gopls")
		return b.command(empty, path), err
	})
	b.startPeer("Copilot's language server", func() (*exec.Cmd, error) {
		found, _ := filepath.Glob(filepath.Join(b.copilot, "node_modules", "@github", "copilot-language-server-*", "copilot-language-server"))
		if len(found) == 0 {
			return nil, fmt.Errorf("it is not installed in %q", b.copilot)
		}
		path, err := filepath.Abs(found[0])
		cmd := b.command(empty, path, "--stdio")
		return cmd, errors.Join(err, cutNetwork(cmd))
	})
	return nil
}

func (b *bench) startPeer(name string, command func() (*exec.Cmd, error)) {
	var detail string
	times, err := inTurn(b.size(5, 1), func() (time.Duration, error) {
		cmd, err := command()
		if err != nil {
			return 0, err
		}
		return initialize(cmd, func(pid int) {
			time.Sleep(time.Duration(b.size(300, 0)) * time.Millisecond)
			used, errUsed := usageOf(pid)
			if info, err := os.Stat(cmd.Path); err == nil && errUsed == nil {
				detail = fmt.Sprintf("%.0f MiB, binary %.0f MB", used.resident, float64(info.Size())/1e6)
			}
			_ = cmd.Process.Kill()
		})
	})
	if err != nil {
		b.leftOut(name, err)
		return
	}
	b.print(row{name, times[0].median(), "ms", noTarget, detail})
}

func measureIdle(b *bench) error {
	info, errInfo := os.Stat(b.binary)
	source, errSource := b.goSource()
	if err := errors.Join(errInfo, errSource); err != nil {
		return err
	}
	b.print(row{"binary", float64(info.Size()) / 1e6, "MB", 20, ""})
	scanned, stop, err := watchOpens(source)
	if err != nil {
		b.leftOut("memory, processor time and scanning", err)
		return nil
	}
	defer stop()
	c, err := b.serve(source, nil, nil)
	if err != nil {
		return err
	}
	defer c.close()
	c.open(fileURI(filepath.Join(source, "new.go")), "package main\n")
	window := time.Duration(b.size(10_000, 10)) * time.Millisecond
	time.Sleep(window / 10)
	before, errBefore := usageOf(c.cmd.Process.Pid)
	time.Sleep(window)
	after, errAfter := usageOf(c.cmd.Process.Pid)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	if scanned() {
		return errors.New("the server opened the workspace's folders unasked")
	}
	if _, _, err := c.tool("file_find", object{"glob": "*.none"}); err != nil {
		return err
	}
	if !scanned() {
		return errors.New("the watch on the workspace missed a scan, so its silence proves nothing")
	}
	used := after.processor - before.processor
	b.print(row{"memory, idle in Go's src", after.resident, "MiB", 15, "nothing was scanned until asked"})
	if after.processor == 0 {
		b.leftOut("processor time, idle", errors.New("the kernel does not tell it"))
		return nil
	}
	// "No CPU" is what top shows as 0.0.
	b.print(row{"processor time, idle", 100 * used.Seconds() / window.Seconds(), "%", 0.05, fmt.Sprintf("%.2f ms in %s", millis(used), window)})
	return nil
}
