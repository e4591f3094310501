package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"agent-ls/internal/json"
)

// Sources are the places that settings come from. Each overrides those before it, except that Folders only add.
type Sources struct {
	UserFile string
	// Client holds initializationOptions, then didChangeConfiguration's "agent-ls" object.
	// null, {} and [] mean nothing.
	Client []json.RawMessage
	// Getenv supplies AGENT_LS_MODEL.
	Getenv func(string) string
	// Folders may each hold a WorkspaceFile.
	Folders []string
	// ToolNames lists the built-in tools and the groups that a deny rule may name. If it is nil, any name passes.
	ToolNames func() []string
}

// Problem is a setting that was ignored. It never holds the value, which might be a key.
type Problem struct {
	// File is a path, or the name of a source that is no file.
	File string
	// Line counts from 1, and is 0 where there is none.
	Line         int
	Key, Message string
}

func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Key != "" {
		place += ": " + p.Key
	}
	return place + ": " + p.Message
}

// maxProblems bounds the problems reported for one source.
const maxProblems = 50

// Load merges the sources over the defaults. A key with a mistake is reported and ignored.
// If that would be unsafe, Settings.Broken is set as well.
func Load(sources Sources) (Settings, []Problem) {
	defaults := Settings{MaxSteps: 100, Approval: Approval{Auto: "low"}, Edits: Edits{Unopened: "disk"}}
	l := loader{settings: defaults, toolNames: sources.ToolNames}
	if sources.UserFile != "" {
		l.add(readUserFile(sources.UserFile))
	}
	for _, raw := range sources.Client {
		l.add(readClient(raw))
	}
	if sources.Getenv != nil {
		if model := strings.TrimSpace(sources.Getenv("AGENT_LS_MODEL")); model != "" {
			l.add(source{name: "AGENT_LS_MODEL", values: map[string]any{"model": model}})
		}
	}
	for _, folder := range sources.Folders {
		l.add(readWorkspaceFile(filepath.Join(folder, WorkspaceFile)))
	}
	l.dropIncomplete()
	return l.settings, l.problems
}

type loader struct {
	settings  Settings
	problems  []Problem
	sources   []source
	toolNames func() []string
}

func (l *loader) add(src source) {
	l.sources = append(l.sources, src)
	if src.unreadable != nil {
		l.problems = append(l.problems, *src.unreadable)
		if src.blocksOnError {
			l.markBroken(*src.unreadable)
		}
		return
	}
	m := merger{source: src, toolNames: l.toolNames}
	m.table(reflect.ValueOf(&l.settings).Elem(), src.values, nil)
	if m.fatal != nil {
		l.markBroken(*m.fatal)
	}
	slices.SortStableFunc(m.problems, func(a, b Problem) int { return a.Line - b.Line })
	l.problems = append(l.problems, m.problems...)
}

// markBroken keeps the agent from running until the problem is fixed. Only the first such problem is named.
func (l *loader) markBroken(p Problem) {
	if l.settings.Broken == "" {
		l.settings.Broken = "Fix this setting first, as it may restrict the agent or say where your code is sent. " + p.String()
	}
}

// dropIncomplete removes actions and MCP servers that lack a required key. It runs after all sources are merged,
// as one source may complete what another began.
func (l *loader) dropIncomplete() {
	for _, name := range slices.Sorted(maps.Keys(l.settings.Actions)) {
		action := l.settings.Actions[name]
		if strings.TrimSpace(action.Prompt) == "" {
			l.reportEntry("actions", name, "needs a prompt")
			delete(l.settings.Actions, name)
		} else if action.Title == "" {
			l.settings.Actions[name] = Action{Title: name, Prompt: action.Prompt}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.settings.MCP)) {
		if server := l.settings.MCP[name]; (len(server.Command) == 0) == (server.URL == "") {
			l.reportEntry("mcp", name, "needs either a command or a url")
			delete(l.settings.MCP, name)
		}
	}
}

// reportEntry reports a problem with an entry of a table, at the first source that has the entry.
func (l *loader) reportEntry(table, name, message string) {
	for _, src := range l.sources {
		if entries, _ := src.values[table].(map[string]any); entries[name] != nil {
			if len(l.problems) < maxProblems*len(l.sources) {
				l.problems = append(l.problems, src.problem(keyPath{table, name}, message))
			}
			return
		}
	}
}
