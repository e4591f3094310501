package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/text"
)

// check returns what is wrong with a value under the rule of a `check` tag, or "". It never quotes the value,
// which might be a key.
func (m *merger) check(rule, value string) string {
	switch rule {
	case "api":
		return oneOf(value, APIAnthropic, APIResponses, APIChat)
	case "fim":
		return oneOf(value, FIMLlama, FIMOllama, FIMOpenAI, FIMMistral)
	case "auth":
		return oneOf(value, "bearer", "key")
	case "risk":
		return oneOf(value, "safe", "low", "medium", "high")
	case "mode":
		return oneOf(value, "agent", "autoEdit", "auto", "plan")
	case "route":
		return oneOf(value, "disk", "editor")
	case "editTool":
		return oneOf(value, "file_edit", "apply_patch")
	case "folder":
		return faultUnless(filepath.IsAbs(value) || strings.HasPrefix(value, "~/"), `must be an absolute path, or start with "~/"`)
	case "section":
		return oneOf(value, "identity", "instructions", "runtime", "datetime", "tools")
	case "model":
		return faultUnless(isModelID(value), `must be provider/name, such as "ollama/qwen3"`)
	case "url":
		u, err := url.Parse(value)
		return faultUnless(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "",
			"must be a URL that starts with http:// or https://")
	case "variable":
		return faultUnless(isName(value, "_"), "must be the name of an environment variable, not its value")
	case "header":
		return faultUnless(!strings.ContainsFunc(value, unicode.IsControl), "must be one line of text")
	case "glob":
		return faultUnless(value != "" && doublestar.ValidatePattern(value), `must be a glob, such as "config/*.yml"`)
	case "extension":
		return faultUnless(isName(strings.TrimLeft(value, "*."), "_-"), `must be the extension of a file, such as ".rb"`)
	case "hookType":
		return oneOf(value, "command")
	case "matcher":
		_, err := regexp.Compile(value)
		return faultUnless(value == "*" || err == nil, `must be a regular expression for the names of tools, such as "Edit|Write"`)
	case "rule":
		return checkRule(value)
	case "denyRule":
		return cmp.Or(checkRule(value), checkToolExists(value, m.toolNames))
	}
	return ""
}

func checkRule(rule string) string {
	tool, pattern, hasPattern := strings.Cut(rule, ":")
	if !isName(tool, "_-*") || hasPattern && strings.TrimSpace(pattern) == "" {
		return `must be TOOL or TOOL:PATTERN, such as "shell_run:git push *"`
	}
	if tool == "web_fetch" {
		return faultUnless(!strings.ContainsAny(pattern, "/@"), `must end in a host, not a URL, such as "web_fetch:go.dev"`)
	}
	takesPath := tool == "change" || tool == "apply_patch" || strings.HasPrefix(tool, "file_") || strings.HasPrefix(tool, "directory_")
	return faultUnless(!takesPath || doublestar.ValidatePattern(pattern), `must end in a glob, such as "change:src/**"`)
}

// checkToolExists catches a misspelt tool, with which a deny rule would protect nothing. The tools of MCP servers are
// not known until those run, so any name that could be one of them passes.
func checkToolExists(rule string, toolNames func() []string) string {
	tool, _, _ := strings.Cut(rule, ":")
	tool = strings.ReplaceAll(tool, "-", "_")
	start, _, hasWildcard := strings.Cut(tool, "*")
	couldBeMCP := strings.HasPrefix(tool, "mcp_") && tool != "mcp_" || hasWildcard && strings.HasPrefix("mcp_", start)
	matches := func(name string) bool { return doublestar.MatchUnvalidated(tool, name) }
	if toolNames == nil || couldBeMCP || slices.ContainsFunc(toolNames(), matches) {
		return ""
	}
	if near := nearest(tool, toolNames()); near != "" {
		return "names no tool; did you mean " + near + "?"
	}
	return "names no tool; 'agent-ls tool' lists them"
}

func isModelID(id string) bool {
	provider, name, _ := strings.Cut(id, "/")
	return provider != "" && name != ""
}

// checkEntryName checks a key that the user chose for an entry of the table at path.
func checkEntryName(path keyPath, name string) string {
	switch path[len(path)-1] {
	case "providers":
		return faultUnless(name != "" && !strings.Contains(name, "/"), "a provider's name cannot be empty or hold a slash")
	case "models":
		return faultUnless(isModelID(name), `must be named provider/name, in quotes: [models."ollama/qwen3"]`)
	case "format":
		return faultUnless(name != "" && doublestar.ValidatePattern(name), `must be named by a glob, in quotes: format."*.go"`)
	case "headers":
		return faultUnless(isName(name, "-_."), "is not a header name")
	}
	return ""
}

func faultUnless(ok bool, fault string) string {
	if ok {
		return ""
	}
	return fault
}

func oneOf(value string, choices ...string) string {
	return faultUnless(slices.Contains(choices, value), `must be one of "`+strings.Join(choices, `", "`)+`"`)
}

// isName says whether s is made of ASCII letters, digits and the extra characters.
func isName(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(extra, r)
	})
}

// nearest returns the key that name is most likely a misspelling of, or "".
func nearest(name string, keys []string) string {
	name = strings.ToLower(name)
	best, limit := "", 2
	if len(name) <= 3 {
		limit = 1
	}
	for _, key := range keys {
		if len(name) > len(key)+limit {
			continue
		}
		if d := text.Typos(name, key); d <= limit {
			best, limit = key, d-1
		}
	}
	return best
}
