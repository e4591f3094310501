package search

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

// maxSettingsSize is how much is read of an ignore file or of git's settings.
const maxSettingsSize = 4 << 20

// The kinds of ignore file, from the lowest precedence to the highest.
const (
	gitIgnore = iota
	plainIgnore
	agentIgnore
	ignoreKinds
)

var ignoreFiles = [ignoreKinds]string{".gitignore", ".ignore", ".agentignore"}

// rules holds the ignore files that apply in a folder. The kind of file decides first. Within a kind, a nearer file
// wins over one further up, and a later line over an earlier one.
type rules struct {
	nearest  [ignoreKinds]*ruleFile
	foldCase bool // git's core.ignoreCase
}

const ruleBuckets = 32

// ruleFile is a parsed ignore file.
type ruleFile struct {
	// buckets groups the rules by the last byte of the names that they can match, so that a name is tested
	// against only a few rules of a long file.
	buckets  [ruleBuckets][]*rule
	at       anchor
	foldCase bool
	outer    *ruleFile // the next file of the same kind further up the tree
}

// anchor converts a path relative to the tree into one relative to the folder of an ignore file.
type anchor struct {
	strip  int    // bytes to remove from the path, if the ignore file is inside the tree
	prefix string // folders to put before the path, if the ignore file is above the tree
}

// readSettings reads and closes an ignore file or a git config file. Like git it keeps the raw bytes, so that an
// invalid byte spoils only its own line (PowerShell appends UTF-16 to any file). Only a file that starts with a
// UTF-16 byte order mark is decoded.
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
		// Drop a rule that the limit cut short: "*" from "*.log" would hide everything.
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
			file.addRule(&rule)
		}
	}
	r.nearest[kind] = file
}

func (f *ruleFile) addRule(r *rule) {
	last := r.glob[len(r.glob)-1]
	endsInWildcard := strings.IndexByte("*?]", last) >= 0
	for i := range f.buckets {
		if endsInWildcard || i == int(last%ruleBuckets) {
			f.buckets[i] = append(f.buckets[i], r)
		}
	}
}

func (r *rules) ignores(path string, isDir bool) bool {
	for kind := ignoreKinds - 1; kind >= 0; kind-- {
		if rule := r.nearest[kind].find(path, isDir); rule != nil {
			return !rule.negated
		}
	}
	return false
}

// dropRulesExcluding drops the rules that exclude a folder which the caller named explicitly. Otherwise "build/**" or
// "*" would hide everything in it.
func (r *rules) dropRulesExcluding(folder string) {
	if !r.ignores(folder, true) {
		return
	}
	for kind, file := range r.nearest {
		if rule := file.find(folder, true); rule != nil && !rule.negated {
			r.nearest[kind] = nil
		}
	}
}

// find returns the last rule that matches a path, in this file or one further up, or nil.
func (f *ruleFile) find(path string, isDir bool) *rule {
	for ; f != nil; f = f.outer {
		within := matchForm(f.at.prefix+path[f.at.strip:], f.foldCase)
		name := within[strings.LastIndexByte(within, '/')+1:]
		for _, rule := range slices.Backward(f.buckets[name[len(name)-1]%ruleBuckets]) {
			if rule.matches(within, name, isDir) {
				return rule
			}
		}
	}
	return nil
}
