package search

import (
	"bytes"
	"io"
	"math/bits"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// maxSettingsSize is how much is read of an ignore file or of git's settings.
const maxSettingsSize = 4 << 20

// The kinds of ignore file, weakest first.
const (
	gitIgnore = iota
	plainIgnore
	agentIgnore
	ignoreKinds
)

var ignoreFiles = [ignoreKinds]string{".gitignore", ".ignore", ".agentignore"}

// rules are the ignore files that apply in a folder. A stronger kind decides before a weaker,
// a nearer file before one further up, and a later line before an earlier.
type rules struct {
	nearest  [ignoreKinds]*ruleFile
	foldCase bool // git's core.ignoreCase
}

type ruleFile struct {
	// rules are sorted into lists by the last byte of a name, so that a long file costs little.
	rules    [32][]*rule
	at       anchor
	foldCase bool
	outer    *ruleFile
}

// anchor turns a path within a tree into one within the folder of an ignore file.
type anchor struct {
	strip  int    // for a folder in the tree
	prefix string // for a folder above it
}

// readSettings closes the file and returns its text. As in git, that is its bytes, so a stray one
// spoils only its own line: PowerShell appends UTF-16 to any file. One all in UTF-16 is decoded.
func readSettings(file io.ReadCloser) string {
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxSettingsSize))
	content := string(bytes.TrimPrefix(raw, []byte(utf8BOM)))
	if err == nil && isUTF16(raw) {
		content, _, err = text.Decode(raw)
	}
	if err != nil {
		return ""
	}
	if len(raw) == maxSettingsSize {
		// The start of a rule, such as the star of *.log, would hide far more than the rule.
		return content[:strings.LastIndexByte(content, '\n')+1]
	}
	return content
}

func (r *rules) add(kind int, content string, at anchor) {
	if content == "" {
		return
	}
	file := &ruleFile{at: at, foldCase: r.foldCase, outer: r.nearest[kind]}
	for line := range strings.Lines(content) {
		if rule, ok := parseRule(line, r.foldCase); ok {
			for lists := rule.lastBytes(); lists != 0; lists &= lists - 1 {
				i := bits.TrailingZeros32(lists)
				file.rules[i] = append(file.rules[i], &rule)
			}
		}
	}
	r.nearest[kind] = file
}

func (r *rules) ignores(path string, isDir bool) bool {
	for kind := ignoreKinds - 1; kind >= 0; kind-- {
		if rule := r.nearest[kind].find(path, isDir); rule != nil {
			return !rule.negated
		}
	}
	return false
}

// admit drops the rules that exclude a folder which was asked for outright: "build/**" or "*"
// would otherwise hide all that is in it.
func (r *rules) admit(folder string) {
	if !r.ignores(folder, true) {
		return
	}
	for kind, file := range r.nearest {
		if rule := file.find(folder, true); rule != nil && !rule.negated {
			r.nearest[kind] = nil
		}
	}
}

// find returns the rule that decides about a path, or nil.
func (f *ruleFile) find(path string, isDir bool) *rule {
	for ; f != nil; f = f.outer {
		within := f.at.prefix + path[f.at.strip:]
		if f.foldCase {
			within = lowerASCII(within)
		}
		name := within[strings.LastIndexByte(within, '/')+1:]
		for _, rule := range slices.Backward(f.rules[name[len(name)-1]%32]) {
			if rule.matches(within, name, isDir) {
				return rule
			}
		}
	}
	return nil
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
