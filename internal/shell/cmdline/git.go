package cmdline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A sandbox hides a secret file, but not its copies in git's objects. So before git prints the text of
// files, we have it name them. This file works out the command, a probe, that does so.

// gitCall is one git command, split at its subcommand.
type gitCall struct {
	dir, subcommand string
	args            []word
	// isPlain is false where git is given options of its own, such as -c, that could change anything about the rest.
	isPlain bool
}

func readGit(args []word) gitCall {
	call := gitCall{isPlain: true}
	for len(args) > 0 && isOption(args[0]) {
		switch {
		case args[0].text == "-C" && len(args) > 1 && !args[1].dynamic:
			call.dir, args = inDir(call.dir, args[1].text), args[1:]
		case args[0].text == "-c" && len(args) > 1:
			call.isPlain, args = false, args[1:]
		case !oneOf(args[0].text, "--no-pager -P --no-optional-locks"):
			call.isPlain = false
		}
		args = args[1:]
	}
	if len(args) > 0 {
		call.subcommand, call.args = args[0].text, args[1:]
	}
	return call
}

func (g gitCall) onlyLooks() bool {
	if !g.isPlain || hasOption(g.args, "--output --ext-diff --no-index --open-files-in-pager --help") {
		return false
	}
	switch g.subcommand {
	case "status", "log", "diff", "show", "blame", "shortlog", "ls-files", "ls-tree", "rev-parse", "rev-list", "describe", "merge-base":
		return true
	case "branch", "tag", "remote":
		return !slices.ContainsFunc(g.args, func(w word) bool { return !oneOf(w.text, "-a --all -r -v -vv -l --list --show-current") })
	case "stash":
		return len(g.args) == 1 && g.args[0].text == "list"
	}
	return false
}

// harmlessOption matches the options of log, diff and show that neither print the text of a file nor change how names are printed.
var harmlessOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-\d+|-n\d*|-[wbiR]|-[SG].*|--|--(oneline|all|branches|reverse|first-parent|(no-)?merges|follow|cached|staged|` +
		`merge-base|no-color|no-ext-diff|no-renames|abbrev-commit|ignore-(all-space|space-change)|` +
		`(pretty|format|date|decorate|color|author|grep|since|until|after|before|max-count|skip|diff-filter)(=.*)?))$`)
})

const (
	// summaryOptions replace the patch of diff and show, unless a patch is asked for too.
	summaryOptions = `^--(stat(=.*)?|numstat|shortstat|name-only|name-status|summary|quiet)$`
	patchOptions   = `^(-p|-u|--patch|-U\d+|--unified=\d+|--word-diff|-W|--function-context)$`
)

// everyName lists each path that the repository has ever held. It is the probe of a command that we cannot follow more closely.
const everyName = `git rev-list --objects --all --reflog --indexed-objects | cut -s -d' ' -f2- | sort -u`

// probe returns a command that names the files whose text the call would print from git's objects, or "" if it prints none.
func (g gitCall) probe() string {
	switch g.subcommand {
	case "log", "diff", "show":
		return g.probeOfPatch()
	case "blame", "annotate":
		return "printf '%s\\n' " + quoteAll(g.args)
	case "status":
		if hasOption(g.args, "-v --verbose") {
			return everyName
		}
	case "stash":
		if hasWord(g.args, "show") || hasWord(g.args, "list") && len(g.args) > 1 {
			return everyName
		}
	case "grep", "cat-file", "archive", "format-patch", "whatchanged", "diff-tree", "diff-index", "diff-files", "range-diff", "fast-export":
		return everyName
	}
	return ""
}

func (g gitCall) probeOfPatch() string {
	summarizes, patches, named := g.subcommand == "log", false, ""
	summary, patch, hash := regexp.MustCompile(summaryOptions), regexp.MustCompile(patchOptions), regexp.MustCompile(`^[0-9a-fA-F]{4,}$`)
	drawsGraph := hasWord(g.args, "--graph")
	for _, arg := range g.args {
		_, path, isObject := strings.Cut(arg.text, ":")
		switch {
		case !g.isPlain || isComputed(arg):
			return everyName
		case summary.MatchString(arg.text):
			summarizes = true
		case patch.MatchString(arg.text):
			patches = true
		case isOption(arg) && !harmlessOption().MatchString(arg.text) && arg.text != "--graph":
			return everyName
		case isOption(arg) || g.subcommand == "log":
		case isObject && g.subcommand == "show":
			// REVISION:PATH, or :STAGE:PATH.
			named += "printf '%s\\n' " + quoteAll([]word{literal(path), literal(path[strings.Index(path, ":")+1:])}) + "; "
		case isObject:
			return everyName
		case hash.MatchString(arg.text):
			// A hash may be that of a file's text, which has no name.
			named += `if [ "$(git cat-file -t ` + arg.text + ` 2>/dev/null)" = blob ]; then ` + everyName + "; fi; "
		}
	}
	switch {
	case summarizes && !patches:
		return strings.TrimSuffix(named, "; ")
	case drawsGraph:
		return everyName
	}
	args := slices.DeleteFunc(slices.Clone(g.args), func(w word) bool {
		return summary.MatchString(w.text) || g.subcommand == "show" && !isOption(w) && strings.Contains(w.text, ":")
	})
	if named != "" && len(args) == 0 {
		return strings.TrimSuffix(named, "; ")
	}
	return named + "{ git " + g.subcommand + " --name-status " + quoteAll(args) + " || true; } | sort -u"
}

// quoteAll writes words for the shell. A glob stays one.
func quoteAll(words []word) string {
	var quoted []string
	for _, w := range words {
		pieces := strings.Split(w.glob, wildcard)
		for i, piece := range pieces {
			pieces[i], _ = syntax.Quote(piece, syntax.LangBash)
		}
		quoted = append(quoted, strings.Join(pieces, "*"))
	}
	return strings.Join(quoted, " ")
}

// GitProbes returns, for each git command of a line that prints the text of files from git's objects, a command that names
// those files. Its first line is the top of the working tree, and the rest are names separated by line ends or tabs.
// It sees only what the line spells out: a script that runs git is beyond it.
func GitProbes(line string) (probes []string) {
	written, _ := simpleCommands(line)
	dir := "."
	for _, command := range unwrapped(written) {
		if command[0].text == "cd" && len(command) == 2 && !command[1].dynamic {
			dir = inDir(dir, command[1].text)
		}
		if programName(command[0].text) != "git" {
			continue
		}
		call := readGit(command[1:])
		if probe := call.probe(); probe != "" {
			enter := "cd " + quoteAll([]word{literal(inDir(dir, call.dir))}) + " && git rev-parse --show-toplevel || exit 0\n"
			probes = append(probes, "exec 2>/dev/null; set -o pipefail\n"+
				"git() { command git -c core.quotePath=false -c diff.relative=false \"$@\"; }\n"+enter+probe)
		}
	}
	return probes
}
