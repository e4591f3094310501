package cmdline

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lookers lists the programs that only look, each with the options with which it would write, run another program,
// never end, or follow links and lists of names to files that the line does not show.
var lookers = map[string]string{
	"ls": "-L --dereference", "tree": "-o -l -R", "du": "-L --dereference --files0-from", "stat": "", "file": "-f -C --files-from --compile",
	"cat": "", "head": "", "tail": "-f -F --follow", "nl": "", "wc": "--files0-from", "cmp": "", "cut": "", "tr": "", "uniq": "",
	"sort": "-o --output --compress-program --files0-from", "sed": "", "pwd": "", "basename": "", "dirname": "", "realpath": "",
	"grep": "-R --dereference-recursive", "rg": "-L --follow --pre --hostname-bin",
	"find": "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls -L -follow -files0-from",
}

// Operand is a word of a line that may name a file.
type Operand struct {
	// Name is absolute, or relative to the folder in which the line starts. It is not cleaned, as a link may precede a "..".
	Name   string
	IsGlob bool
}

// Looks reports whether every part of a line only looks, and returns the words that may name files. It decides nothing by
// itself: such a line is run in a sandbox that can write nothing.
func Looks(line string) (operands []Operand, ok bool) {
	parts, understood := split(line)
	dir, looksAtSomething := "", false
	for i, p := range parts {
		program, args := p.words[0].text, p.words[1:]
		_, isLooker := lookers[program]
		partDir := dir
		switch {
		case p.redirection && program == "<":
		case p.fixed > 0 || slices.ContainsFunc(args, isComputed):
			return nil, false
		case i == 0 && startsWithCd(line, p):
			dir = args[0].text
		case oneOf(program, "echo true"):
		case program == "git" && readGit(args).onlyLooks():
			looksAtSomething, partDir = true, inDir(dir, readGit(args).dir)
			operands = append(operands, Operand{Name: partDir})
		case isLooker && argumentsOnlyLook(program, args):
			looksAtSomething = true
		default:
			return nil, false
		}
		for _, arg := range args {
			for _, name := range namesIn(arg) {
				operands = append(operands, Operand{Name: inDir(partDir, name), IsGlob: arg.dynamic})
			}
		}
	}
	return operands, understood && looksAtSomething
}

// isComputed reports whether the shell does more to a word than match it as a glob.
func isComputed(w word) bool { return w.dynamic && strings.ContainsAny(w.text, "${~") }

// startsWithCd reports whether a line's first part is a cd that surely holds for all the parts after it.
func startsWithCd(line string, first part) bool {
	if len(first.words) != 2 || first.words[0].text != "cd" || first.words[1].dynamic || isOption(first.words[1]) {
		return false
	}
	before, _, found := strings.Cut(line, "&&")
	return found && !strings.ContainsAny(before, ";|&(){\n") && !strings.Contains(strings.NewReplacer("&&", "", ">&", "").Replace(line), "&")
}

func inDir(dir, name string) string {
	if dir == "" || filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// namesIn returns the names of files that an argument may hold: all of it, or the value of an option as in -fNAME or --file=NAME.
func namesIn(arg word) (names []string) {
	switch _, value, hasValue := strings.Cut(arg.text, "="); {
	case !isOption(arg):
	case strings.HasPrefix(arg.text, "--") && hasValue:
		names = append(names, value)
	case !strings.HasPrefix(arg.text, "--"):
		const maxJoinedOptions = 8
		for start := 2; start < min(len(arg.text), maxJoinedOptions); start++ {
			names = append(names, arg.text[start:])
		}
	}
	return append(names, arg.text)
}

var printsLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(,(\d+|\$))?p$`) })

func argumentsOnlyLook(program string, args []word) bool {
	switch program {
	case "sed":
		return len(args) >= 2 && args[0].text == "-n" && printsLines().MatchString(args[1].text) && !slices.ContainsFunc(args[1:], isOption)
	case "uniq":
		return len(slices.DeleteFunc(slices.Clone(args), isOption)) < 2 // A second file is its output.
	case "find":
		return !hasWord(args, lookers[program])
	}
	return !hasOption(args, lookers[program])
}

// hasOption reports whether the arguments hold one of the listed options, also among joined short ones or abbreviated.
func hasOption(args []word, list string) bool {
	for option := range strings.FieldsSeq(list) {
		for _, arg := range args {
			name, _, _ := strings.Cut(arg.text, "=")
			isLong := strings.HasPrefix(name, "--")
			if isLong && len(name) > 2 && strings.HasPrefix(option, name) {
				return true
			}
			if !isLong && isOption(arg) && len(option) == 2 && strings.Contains(name, option[1:]) {
				return true
			}
		}
	}
	return false
}
