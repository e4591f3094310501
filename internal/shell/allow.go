package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Allowed reports whether the patterns allow every part of a line. In a pattern a final " *" stands
// for any arguments or none, and another * for any text within one word. A redirection to a file is
// a part of its own, such as "> out.txt". The pattern "*" alone allows anything.
func Allowed(line string, patterns []string) bool {
	var rules [][]word
	for _, pattern := range patterns {
		if strings.TrimSpace(pattern) == "*" {
			return true
		}
		rules = append(rules, readPattern(pattern))
	}
	parts, ok := split(line)
	for _, p := range parts {
		ok = ok && slices.ContainsFunc(rules, p.allowedBy)
	}
	return ok
}

func (p part) allowedBy(rule []word) bool {
	open := len(rule) > 1 && rule[len(rule)-1].glob == wildcard
	if open {
		rule = rule[:len(rule)-1]
	}
	// A rule must reach the program: "CI=1 *" names none.
	reaches := len(rule) > p.fixed || p.redirection || !open
	if len(rule) < p.fixed || !reaches || len(p.words) < len(rule) || !open && len(p.words) > len(rule) {
		return false
	}
	for i, want := range rule {
		got := p.words[i]
		climbs := slices.Contains(strings.Split(got.text, "/"), "..") // out of the folder in "src/*"
		exact := want.glob == got.text
		if got.dynamic || want.dynamic && !strings.Contains(want.glob, wildcard) ||
			!exact && (i < p.fixed || climbs || !matchGlob(want.glob, got.text)) {
			return false
		}
	}
	return true
}

// Prefixes returns the patterns that a lasting allowance for a line stores, such as "go test *".
// They are exact where other arguments could do something else altogether. It returns nil where
// none can be offered.
func Prefixes(line string, unsandboxed bool) []string {
	parts, ok := split(line)
	if !ok {
		return nil
	}
	_, leaves := Needs(line)
	var patterns []string
	for _, p := range parts {
		exact := false
		if command := p.words[p.fixed:]; (leaves || unsandboxed) && !p.redirection && len(command) > 0 {
			name := programName(command[0].text)
			_, own := needs([][]word{command})
			// The part that leaves the sandbox takes the others along, and "go test" would run whatever
			// the workspace comes to hold.
			if leaves && !own && !oneOf(name, plainPrograms+" git") {
				return nil
			}
			// Stored as "tail *" or "sort a *", a program could read any key.
			exact = !own && !oneOf(name, checkers+" "+projectTools)
		}
		pattern := p.prefix(exact)
		if !p.allowedBy(readPattern(pattern)) {
			return nil
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (p part) prefix(exact bool) string {
	kept, suffix := p.words, ""
	if command := p.words[p.fixed:]; !p.redirection && len(command) > 0 {
		// The program that an interpreter reads from its input is no part of the pattern.
		if isInterpreter(programName(command[0].text)) && (p.piped || !slices.ContainsFunc(command[1:], func(w word) bool { return !isOption(w) })) {
			return ""
		}
		if n := prefixLength(command); n > 0 && !exact {
			kept, suffix = p.words[:p.fixed+n], " *"
		}
	}
	quoted := make([]string, len(kept))
	for i, w := range kept {
		quoted[i] = w.text
		plain := w.text != "" && strings.Trim(w.text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%") == ""
		if !plain && (!p.redirection || i > 0) {
			quoted[i], _ = syntax.Quote(w.text, syntax.LangPOSIX) // What cannot be quoted fails the caller's check.
		}
	}
	return strings.Join(quoted, " ") + suffix
}

// prefixLength returns how many words say what a command does, or 0 where all of them do.
func prefixLength(command []word) int {
	name := programName(command[0].text)
	named := func(i int) bool {
		return i < len(command) && !command[i].dynamic && !isOption(command[i]) && !strings.ContainsAny(command[i].text, "/.= ")
	}
	switch {
	case oneOf(name, plainPrograms) || oneOf(name, checkers):
		return 1
	case isInterpreter(name) || oneOf(name, wrappers) || oneOf(name, destructivePrograms) || !named(1):
		return 0
	case name == "git" && !oneOf(command[1].text, "status diff log show blame add commit ls-files rev-parse describe shortlog"):
		return 0
	case oneOf(name, "npm pnpm yarn") && command[1].text == "run", name == "go" && oneOf(command[1].text, "mod work tool"),
		oneOf(name, "gh aws gcloud az docker podman kubectl uv") && !oneOf(command[1].text, openSubcommands):
		if named(2) && !oneOf(command[2].text, openSubcommands) {
			return 3
		}
		return 0
	case oneOf(command[1].text, openSubcommands):
		return 0
	}
	return 2
}
