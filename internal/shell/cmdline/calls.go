package cmdline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// calls returns every command that a line may run, as far as can be guessed. Unlike split it takes any syntax, and
// looks through wrappers such as sudo. opaque says that the line may run more than these, as eval and `sh -c` do.
func calls(line string) (commands [][]word, opaque bool) {
	written, ok := simpleCommands(line)
	// Bash runs a substitution in an array's subscript, even a quoted one.
	opaque = !ok || ambiguous(line) || strings.Contains(line, "[") && !Understood(line)
	for _, words := range written {
		// Each wrapper has options of its own, so any later word may be the program.
		starts := 1
		if isWrapper(words) {
			starts = min(len(words), maxWrapperWords)
			opaque = opaque || starts < len(words) || hasWord(words[:1], "xargs") ||
				slices.ContainsFunc(words, func(w word) bool { return strings.Contains(w.text, " ") })
		}
		opaque = opaque || words[0].dynamic
		for i := range starts {
			commands = append(commands, words[i:])
			opaque = opaque || runsText(words[i:]) && (i == 0 || words[i].text != ".")
		}
	}
	return commands, opaque
}

// simpleCommands returns the words of each command of a line that can be parsed.
func simpleCommands(line string) (commands [][]word, ok bool) {
	if !parsable(line) {
		return nil, false
	}
	file, err := parse(line)
	if err != nil {
		return nil, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]word, len(call.Args))
			for i, arg := range call.Args {
				words[i] = readWord(arg)
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands, true
}

// wrapped returns the command that a wrapper such as sudo or xargs runs. Unlike calls, it returns nil when in doubt.
func wrapped(command []word) []word {
	name, args := programName(command[0].text), command[1:]
	switch {
	case !isWrapper(command), name == "command" && hasWord(args[:min(len(args), 1)], "-v -V"):
		return nil
	case oneOf(name, "find fd"):
		at := slices.IndexFunc(args, func(w word) bool { return oneOf(w.text, "-exec -execdir --exec -x") })
		if at < 0 {
			return nil
		}
		return args[at+1:]
	case len(args) > 0 && oneOf(args[0].text, "run exec x dlx"):
		args = args[1:]
	}
	// What stands before the program is options, assignments, a time or xargs's {}.
	at := slices.IndexFunc(args, func(w word) bool {
		return w.text != "" && !strings.Contains(w.text, "=") && !strings.ContainsAny(w.text[:1], "-{0123456789")
	})
	if at < 0 {
		return nil
	}
	return args[at:]
}

// maxWrapperWords bounds the search for the program among a wrapper's arguments.
const maxWrapperWords = 64

func isWrapper(command []word) bool {
	name := programName(command[0].text)
	return oneOf(name, wrappers) || len(command) > 1 && oneOf(command[1].text, "run exec x dlx") &&
		oneOf(name, "uv poetry pipenv pdm conda bundle npm pnpm yarn")
}

// runsText reports whether a command runs a program that is given as an argument or on its input.
func runsText(command []word) bool {
	name := programName(command[0].text)
	if name == "git" {
		return hasWord(command, "foreach --exec -x") ||
			slices.ContainsFunc(command, func(w word) bool { return strings.HasPrefix(w.text, "alias.") })
	}
	return oneOf(name, shells) || isInterpreter(name) && name != "sed" && (len(command) == 1 || hasWord(command, "-c -e -p -r --eval -"))
}

// subcommand returns a command's words from its first operand on, past the program's own options.
func subcommand(command []word) []word {
	takesValue := "-C --prefix --cwd --dir --directory --filter --workspace --manifest-path --project"
	if programName(command[0].text) == "git" {
		takesValue = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
	}
	args := command[1:]
	for len(args) > 0 && (isOption(args[0]) || strings.HasPrefix(args[0].text, "+")) {
		if oneOf(args[0].text, takesValue) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
