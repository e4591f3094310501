package cmdline

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Denied returns the first pattern that any part of a line may match. It errs towards matching: it
// sees through quoting, paths and wrappers, takes arguments in any order and ignores further ones.
// It cannot see into a script, so it guards against mistakes and the sandbox against the rest.
func Denied(line string, patterns []string) (pattern string, denied bool) {
	if len(patterns) == 0 {
		return "", false
	}
	commands, opaque := calls(line)
	mentioned := looseWords(line)
	for _, pattern := range patterns {
		whole := strings.ReplaceAll(strings.Join(strings.Fields(pattern), " "), "*", wildcard)
		if whole != "" && matchGlob(whole, strings.Join(strings.Fields(line), " ")) {
			return pattern, true
		}
		rule, loose := readPattern(pattern), opaque
		if len(rule) == 0 || oneOf(rule[0].text, "> >> <") || strings.Contains(rule[0].text, "=") {
			rule, loose = looseWords(pattern), true // The pattern is not a simple command. "curl * | sh" is an example.
		}
		if len(rule) == 0 {
			continue
		}
		if slices.ContainsFunc(commands, func(command []word) bool { return mayMatch(rule, command) }) {
			return pattern, true
		}
		at := slices.IndexFunc(mentioned, func(w word) bool { return sameProgram(rule[0], w) })
		if loose && at >= 0 && hasArguments(rule[1:], mentioned) {
			return pattern, true
		}
	}
	return "", false
}

// looseWords breaks text into words without regard to its syntax.
func looseWords(text string) []word {
	text = strings.NewReplacer("\\\n", "", `\n`, " ", `\`, "", `'`, "", `"`, "", ">", " > ", "<", " < ").Replace(text)
	var words []word
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|(){}[]`$=,!", r) }) {
		words = append(words, word{text: field, glob: strings.ReplaceAll(field, "*", wildcard)})
	}
	return words
}

func sameProgram(want, got word) bool {
	return matchGlob(want.glob, got.text) || programName(want.glob) != wildcard && matchGlob(programName(want.glob), programName(got.text))
}

// mayMatch reports whether a command could be one that a deny rule names.
func mayMatch(rule, command []word) bool {
	// Git's subcommands are also programs, such as git-push.
	if sub, ok := strings.CutPrefix(programName(command[0].text), "git-"); ok && rule[0].text == "git" {
		command = append([]word{literal("git"), literal(sub)}, command[1:]...)
	}
	if !sameProgram(rule[0], command[0]) && (!command[0].dynamic || !strings.ContainsAny(command[0].text, "*?[\\")) {
		return false
	}
	args, operands := command[1:], subcommand(command)
	if len(rule) > 1 && !isOption(rule[1]) && rule[1].glob != wildcard && len(operands) > 0 && !operands[0].dynamic {
		// The subcommand is written out, so it must match by itself: `git stash push` is not a `git push`.
		if programName(command[0].text) == "git" {
			operands = operands[:1]
		}
		if !hasArguments(rule[1:2], operands) {
			return false
		}
	}
	return slices.ContainsFunc(args, func(w word) bool { return w.dynamic && !strings.Contains(w.glob, wildcard) }) || hasArguments(rule[1:], args)
}

// hasArguments reports whether each wanted word may be among the arguments.
func hasArguments(wanted, args []word) bool {
	letters := ""
	for _, arg := range args {
		letters += shortOptions(arg)
	}
	for _, want := range wanted {
		short := shortOptions(want)
		found := want.glob == wildcard || short != "" && strings.Trim(short, letters) == "" || slices.ContainsFunc(args, func(arg word) bool {
			name, _, _ := strings.Cut(arg.text, "=")
			return matchGlob(want.glob, arg.text) || matchGlob(want.glob, name) || matchGlob(path.Clean(want.glob), path.Clean(arg.text)) ||
				arg.dynamic && !isOption(want) && matchGlob(arg.glob, want.text)
		})
		if !found {
			return false
		}
	}
	return true
}

// shortOptions returns the letters of a word such as -rf.
func shortOptions(w word) string {
	if letters, ok := strings.CutPrefix(w.text, "-"); ok && !strings.ContainsFunc(letters, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return letters
	}
	return ""
}
