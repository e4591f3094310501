package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
)

// measureShell runs one command in Go's src, in a folder with only that tree's secret files, and in an empty folder.
// The first two get the same sandbox, so their difference is what the size of the tree costs.
func measureShell(b *bench) {
	const written = "written.txt"
	source := b.goSource()
	defer func() { _ = os.Remove(filepath.Join(source, written)) }()
	var contestants []func() time.Duration
	for _, dir := range []string{source, b.secretsOf(source), b.workspace(nil)} {
		c := b.serve(dir, autoApprove(agentproto.RiskHigh), nil)
		defer c.close()
		contestants = append(contestants, func() time.Duration {
			result, took := c.tool("shell_run", object{"command": "echo line >> " + written})
			tracked := len(result.Changes) == 1 && strings.Contains(result.Changes[0].Diff, "\n+line")
			require(result.Data.ExitCode == 0 && tracked,
				"the command's one change was not tracked: %s %v", result.Content, result.Changes)
			return took
		})
	}
	first := contestants[0]()
	times := interleave(b.size(15, 1), contestants...)
	large, small, empty := times[0].median(), times[1].median(), times[2].median()
	b.print(row{"what the size of Go's src adds to shell_run", large - small, "ms", 100,
		fmt.Sprintf("%.1f ms, with only its secrets %.1f ms, in an empty folder %.1f ms", large, small, empty)})
	b.print(row{"the first shell_run there", millis(first), "ms", noTarget, ""})
}

// secretsOf makes a workspace that has an empty file for each of the test keys in a tree.
func (b *bench) secretsOf(root string) string {
	keys := map[string]string{}
	for name := range walkPlainly(root) {
		if ext := filepath.Ext(name); ext == ".pem" || ext == ".key" {
			keys[name] = ""
		}
	}
	return b.workspace(keys)
}
