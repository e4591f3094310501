package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
)

// measureShell runs one command in Go's src and in an empty folder. The difference is what
// tracking the tree for undo, and finding its secrets for the sandbox, add.
func measureShell(b *bench) error {
	const written = "written.txt"
	source, errSource := b.goSource()
	empty, errEmpty := b.workspace(nil)
	if err := errors.Join(errSource, errEmpty); err != nil {
		return err
	}
	defer func() { _ = os.Remove(filepath.Join(source, written)) }()
	var contestants []func() (time.Duration, error)
	for _, dir := range []string{source, empty} {
		c, err := b.serve(dir, unasked(agentproto.RiskHigh), nil)
		if err != nil {
			return err
		}
		defer c.close()
		contestants = append(contestants, func() (time.Duration, error) {
			result, took, err := c.tool("shell_run", object{"command": "echo line >> " + written})
			if err == nil && (result.Data.ExitCode != 0 || len(result.Changes) != 1 || !strings.Contains(result.Changes[0].Diff, "\n+line")) {
				err = fmt.Errorf("the command's one change was not tracked: %s %v", result.Content, result.Changes)
			}
			return took, err
		})
	}
	first, err := contestants[0]()
	if err != nil {
		return err
	}
	times, err := inTurn(b.size(15, 1), contestants...)
	if err != nil {
		return err
	}
	large, small := times[0].median(), times[1].median()
	b.print(row{"what Go's src adds to shell_run", large - small, "ms", 100, fmt.Sprintf("%.1f ms, in an empty folder %.1f ms", large, small)})
	b.print(row{"the first shell_run there", millis(first), "ms", noTarget, ""})
	return nil
}
