package cmdline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wildcard marks an unquoted * in a word's glob. No command line can hold it.
const wildcard = "\x00"

// A word is one argument, with its quoting removed.
type word struct {
	text string
	// glob is text with a wildcard for each unquoted *.
	glob string
	// dynamic says that the shell expands the word, into any number of others.
	dynamic bool
}

func literal(text string) word { return word{text: text, glob: text} }

func parse(line string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
}

// parsable reports whether a line is short enough to parse. The parser recurses, and a stack overflow would end the
// server.
func parsable(line string) bool { return len(line) <= MaxLineBytes }

// readWord removes the quoting from a parsed word, and notes whether the shell would expand it.
func readWord(node *syntax.Word) word {
	var glob, bare strings.Builder // bare is the unquoted text
	dynamic := false
	var read func(parts []syntax.WordPart, quoted bool)
	read = func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				for i := 0; i < len(part.Value); i++ {
					c := part.Value[i]
					if c == '\\' && i+1 < len(part.Value) && (!quoted || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
						i++
						c = part.Value[i]
					} else if !quoted {
						bare.WriteByte(c)
						if c == '*' {
							c = wildcard[0]
						}
					}
					glob.WriteByte(c)
				}
			case *syntax.SglQuoted:
				dynamic = dynamic || part.Dollar
				glob.WriteString(part.Value)
			case *syntax.DblQuoted:
				dynamic = dynamic || part.Dollar
				read(part.Parts, true)
			default:
				dynamic = true
				glob.WriteString("$")
			}
		}
	}
	read(node.Parts, false)
	return word{text: strings.ReplaceAll(glob.String(), wildcard, "*"), glob: glob.String(), dynamic: dynamic || expands(bare.String())}
}

// expands reports whether unquoted text is a glob, a brace list or a home folder.
func expands(bare string) bool {
	has := func(s string) bool { return strings.Contains(bare, s) }
	return has("*") || has("?") || has("[") && has("]") || has("{") && (has(",") || has("..")) ||
		strings.HasPrefix(bare, "~") || has("=~") || has(":~")
}

// readPattern splits a rule's pattern as the shell would. It returns nil for one that is not plain words.
func readPattern(pattern string) []word {
	var words []word
	for _, op := range []string{">>", ">", "<"} {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(pattern), op); ok {
			words, pattern = []word{literal(op)}, rest
			break
		}
	}
	if !parsable(pattern) {
		return nil
	}
	for node, err := range syntax.NewParser().WordsSeq(strings.NewReader(pattern)) {
		if err != nil {
			return nil
		}
		words = append(words, readWord(node))
	}
	return words
}

// matchGlob matches text against a glob whose wildcards stand for any characters.
func matchGlob(glob, text string) bool {
	pieces := strings.Split(glob, wildcard)
	if len(pieces) == 1 {
		return glob == text
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		var found bool
		_, text, found = strings.Cut(text, piece)
		ok = ok && found
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}

// programName returns the name of a program without its folder, its capitals or .exe.
func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
}

// oneOf reports whether name is one of the space-separated words in list.
func oneOf(name, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == name {
			return true
		}
	}
	return false
}

func hasWord(words []word, list string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return oneOf(w.text, list) })
}

func isOption(w word) bool { return strings.HasPrefix(w.text, "-") }
