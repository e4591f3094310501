package cmdline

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
	anyArguments := len(rule) > 1 && rule[len(rule)-1].glob == wildcard
	if anyArguments {
		rule = rule[:len(rule)-1]
	}
	// A rule must name the program, which "CI=1 *" does not.
	namesProgram := len(rule) > p.fixed || p.redirection || !anyArguments
	lengthFits := len(p.words) == len(rule) || anyArguments && len(p.words) > len(rule)
	if len(rule) < p.fixed || !namesProgram || !lengthFits {
		return false
	}
	for i, want := range rule {
		got := p.words[i]
		leavesFolder := slices.Contains(strings.Split(got.text, "/"), "..") // "src/*" must not match src/../x.
		exact := want.glob == got.text
		expands := got.dynamic || want.dynamic && !strings.Contains(want.glob, wildcard)
		matches := exact || i >= p.fixed && !leavesFolder && matchGlob(want.glob, got.text)
		if expands || !matches {
			return false
		}
	}
	return true
}

// Prefixes returns the patterns that a lasting allowance for a line stores, such as "go test *". A pattern has no
// wildcard where other arguments could do something else altogether. Prefixes returns nil if no lasting allowance is
// safe to offer.
func Prefixes(line string, unsandboxed bool) []string {
	parts, ok := split(line)
	if !ok {
		return nil
	}
	_, lineNeedsUnsandboxed := Needs(line)
	var patterns []string
	for _, p := range parts {
		exact := false
		if command := p.words[p.fixed:]; (lineNeedsUnsandboxed || unsandboxed) && !p.redirection && len(command) > 0 {
			name := programName(command[0].text)
			_, partNeedsUnsandboxed := needs([][]word{command})
			// If one part runs unsandboxed, so does the whole line. In `go test && git push`, the tests would then run
			// whatever code the workspace comes to hold, with no sandbox and no question.
			if lineNeedsUnsandboxed && !partNeedsUnsandboxed && !oneOf(name, plainPrograms+" git") {
				return nil
			}
			// An unsandboxed "tail *" could read any key, so such a part is stored with its exact arguments.
			exact = !partNeedsUnsandboxed && !oneOf(name, checkers+" "+projectTools)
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

// prefix returns the pattern that allows a part, and commands like it unless exact is set. It returns "" if there is
// none.
func (p part) prefix(exact bool) string {
	kept, suffix := p.words, ""
	if command := p.words[p.fixed:]; !p.redirection && len(command) > 0 {
		// The program that an interpreter reads from its input is no part of the pattern.
		hasOperand := slices.ContainsFunc(command[1:], func(w word) bool { return !isOption(w) })
		if isInterpreter(programName(command[0].text)) && (p.piped || !hasOperand) {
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

// prefixLength returns how many leading words decide what a command does, such as 2 for `go test ./...`. It returns 0
// if all of them matter.
func prefixLength(command []word) int {
	name := programName(command[0].text)
	isSubcommand := func(i int) bool {
		return i < len(command) && !command[i].dynamic && !isOption(command[i]) && !strings.ContainsAny(command[i].text, "/.= ")
	}
	switch {
	case oneOf(name, plainPrograms) || oneOf(name, checkers):
		return 1
	case isInterpreter(name) || oneOf(name, wrappers) || oneOf(name, destructivePrograms) || !isSubcommand(1):
		return 0
	case name == "git" && !oneOf(command[1].text, "status diff log show blame add commit ls-files rev-parse describe shortlog"):
		return 0
	case oneOf(name, "npm pnpm yarn") && command[1].text == "run", name == "go" && oneOf(command[1].text, "mod work tool"),
		oneOf(name, "gh aws gcloud az docker podman kubectl uv") && !oneOf(command[1].text, openSubcommands):
		if isSubcommand(2) && !oneOf(command[2].text, openSubcommands) {
			return 3
		}
		return 0
	case oneOf(command[1].text, openSubcommands):
		return 0
	}
	return 2
}
