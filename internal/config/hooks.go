package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"time"
)

// Hooks lists the commands to run at each event. The events have the names that Claude Code and Codex give them.
type Hooks struct {
	PreToolUse  []Hook `toml:"PreToolUse" config:"workspace,restricts"`
	PostToolUse []Hook `toml:"PostToolUse" config:"workspace"`
	Stop        []Hook `toml:"Stop" config:"workspace"`
	// A repository's hook runs in the sandbox, from where it could notify nobody.
	Notification []Hook `toml:"Notification"`
}

// Hook is a line for bash. Matcher is a regular expression for the names of the tools that it concerns.
type Hook struct {
	Matcher string        `toml:"matcher" check:"matcher" config:"workspace"`
	Type    string        `toml:"type" check:"hookType" config:"workspace"`
	Command string        `toml:"command" config:"workspace"`
	Timeout time.Duration `toml:"timeout" config:"workspace"`
	// Hooks is the form that other agents use: several commands under one matcher. Load flattens it, and leaves it empty.
	Hooks []Hook `toml:"hooks" config:"workspace"`

	// Repository is the workspace folder whose settings file has the hook. It is empty for the user's own.
	Repository string
}

// Formatter is a program with its arguments. It gets a file's path as a last argument, and rewrites that file.
// If an argument has "{path}", it reads the text and prints the result instead.
type Formatter struct {
	Command []string
	// Repository is as in Hook.
	Repository string
}

func (m *merger) repository() string {
	if m.workspace {
		return filepath.Dir(m.name)
	}
	return ""
}

// addHooks appends the hooks of a list of tables. A table with a mistake is left out whole, as half of a hook is another hook.
func (m *merger) addHooks(target *[]Hook, value any) (fault string) {
	items, isList := value.([]any)
	if table, isTable := value.(map[string]any); isTable && len(table) > 0 {
		items = []any{table}
	} else if !isList && !isTable {
		return `must be a list of tables, such as [{ command = "make check" }]`
	}
	for i, item := range items {
		var group Hook
		values, _ := item.(map[string]any)
		inner := merger{source: m.source}
		inner.table(reflect.ValueOf(&group).Elem(), values, nil)
		switch {
		case len(inner.problems) > 0:
			fault = cmp.Or(fault, fmt.Sprintf("item %d: %s: %s", i+1, inner.problems[0].Key, inner.problems[0].Message))
		case (group.Command == "") == (len(group.Hooks) == 0):
			fault = cmp.Or(fault, fmt.Sprintf("item %d needs either a command or a list of hooks", i+1))
		default:
			*target = appendFlattened(*target, group, m.repository())
		}
	}
	return fault
}

func appendFlattened(list []Hook, group Hook, repository string) []Hook {
	for _, h := range append([]Hook{group}, group.Hooks...) {
		flat := Hook{Matcher: cmp.Or(h.Matcher, group.Matcher), Command: h.Command, Timeout: cmp.Or(h.Timeout, group.Timeout), Repository: repository}
		// An editor sends its settings twice: at the start, and as a change.
		isRepeat := slices.ContainsFunc(list, func(other Hook) bool { return reflect.DeepEqual(other, flat) })
		if flat.Command != "" && !isRepeat {
			list = append(list, flat)
		}
	}
	return list
}

// setFormatter takes an empty list too, with which the user turns a repository's formatter off.
func (m *merger) setFormatter(target *Formatter, value any) (fault string) {
	*target = Formatter{Repository: m.repository()}
	if m.setList(&target.Command, key{}, value) != "" {
		return `must be a program and its arguments, such as ["gofmt", "-w"], under a glob in quotes, such as format."*.go"`
	}
	return ""
}
