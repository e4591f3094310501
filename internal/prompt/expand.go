package prompt

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxExpandedBytes bounds a command with its arguments filled in, as a file can repeat $ARGUMENTS many times.
const maxExpandedBytes = 4 << 20

var (
	// placeholder also matches an amount such as $100 or $1.50, so that its first digit is not taken for an argument.
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$ARGUMENTS\[\d\]|\$ARGUMENTS\b|\$\d+(?:[.,]\d+)?`)
	})
	argument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })
	// inlineCommand is how other agents' files ask for a command to be run before the model is asked.
	inlineCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:^|\\s)!`[^`\n]+`") })
)

// Expand returns the message that /NAME words stands for. It runs nothing.
func (e Entry) Expand(words string) (string, error) {
	if len(placeholder().FindAllStringIndex(e.Body, -1))*len(words) > maxExpandedBytes {
		return "", fmt.Errorf("With these words, /%s is over the limit of %d MB. Put them in a file, and name that.", e.Name, maxExpandedBytes>>20)
	}
	message, usedAll := e.fill(words)
	if e.IsSkill {
		message = e.asSkill(strings.ReplaceAll(message, "${CLAUDE_SKILL_DIR}", path.Dir(e.File))) + "\n\nFollow this skill."
	}
	if inlineCommand().MatchString(e.Body) {
		message += "\n\n(The commands written as !`…` have not been run. Run those whose output you need.)"
	}
	if !usedAll {
		message += "\n\n" + words
	}
	return message, nil
}

// fill puts the words in place of $ARGUMENTS, $ARGUMENTS[0] and $1. usedAll is false where some found no place.
func (e Entry) fill(words string) (filled string, usedAll bool) {
	var arguments []string
	for _, match := range argument().FindAllStringSubmatch(words, 11) {
		arguments = append(arguments, match[1]+match[2]+match[3])
	}
	has := map[string]bool{}
	for _, found := range placeholder().FindAllString(e.Body, -1) {
		has[found] = true
	}
	// Claude Code has counted both from 1 and from 0. A file that has $0 was written for the latter.
	first := 1
	if e.mayCountFromZero && has["$0"] {
		first = 0
	}
	// A number with no word is emptied only in an unbroken run, such as $1, $2. A lone $5 is more likely money.
	runEnd := first
	for has["$"+strconv.Itoa(runEnd)] {
		runEnd++
	}
	used := map[int]bool{}
	filled = placeholder().ReplaceAllStringFunc(e.Body, func(found string) string {
		var index int
		switch digit, isIndexed := strings.CutPrefix(found, "$ARGUMENTS["); {
		case found == "$ARGUMENTS":
			return words
		case isIndexed:
			index = int(digit[0] - '0')
		case len(found) > len("$1"):
			return found
		default:
			index = int(found[1]-'0') - first
			if index < 0 || index >= max(len(arguments), runEnd-first) {
				return found
			}
		}
		if index >= len(arguments) {
			return ""
		}
		used[index] = true
		return arguments[index]
	})
	return filled, has["$ARGUMENTS"] || len(used) == len(arguments)
}

// Init returns the message that /init stands for.
func Init(wishes string) string {
	return strings.TrimSpace(`Write this repository's AGENTS.md, the instructions that a coding agent reads before each task.
If there is one, improve it in place, and keep what its authors wrote unless the repository proves it wrong. ` +
		`If there is only a CLAUDE.md, improve that instead, as an AGENTS.md beside it would hide it.

First read the README, the build and CI files, any rules for other agents (.cursor/rules, .github/copilot-instructions.md),
and a few typical source files and tests.
Then write down:
- the exact commands to build, lint, run all tests and run one test;
- where things are, and how the main parts fit together;
- the conventions and traps that a newcomer would get wrong.

State only what you have seen in the repository. Leave out general advice and lists of files. Aim for at most 60 lines, and change no other file.

` + wishes)
}
