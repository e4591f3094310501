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

// measureShell runs one command in Go's src, in a folder with only its secrets, and in an empty one.
// The first two have the same sandbox, so they differ by the walks: two for undo, and one for secrets.
func measureShell(b *bench) error {
	const written = "written.txt"
	source, errSource := b.goSource()
	empty, errEmpty := b.workspace(nil)
	if err := errors.Join(errSource, errEmpty); err != nil {
		return err
	}
	secrets, err := b.secretsOf(source)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(filepath.Join(source, written)) }()
	var contestants []func() (time.Duration, error)
	for _, dir := range []string{source, secrets, empty} {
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
	b.print(row{"what tracking Go's src adds to shell_run", large - small, "ms", 100,
		fmt.Sprintf("%.1f ms, with only its secrets %.1f ms, in an empty folder %.1f ms", large, small, times[2].median())})
	b.print(row{"the first shell_run there", millis(first), "ms", noTarget, ""})
	return nil
}

// secretsOf makes a workspace with an empty file at the place of each of a tree's test keys.
func (b *bench) secretsOf(root string) (string, error) {
	all, err := walkPlainly(root)
	if err != nil {
		return "", err
	}
	keys := map[string]string{}
	for name := range all {
		if ext := filepath.Ext(name); ext == ".pem" || ext == ".key" {
			keys[name] = ""
		}
	}
	return b.workspace(keys)
}
