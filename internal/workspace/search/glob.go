package search

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The limits of a glob: its size in bytes, and the number of globs that its braces expand to.
const (
	MaxGlobSize         = 4096
	MaxGlobAlternatives = 1024
)

// glob selects files. The zero value selects all.
type glob struct {
	pattern string
	// verbatim is the pattern with its brackets escaped, for names such as app/[id]/page.ts. Either form may match.
	verbatim string
	negated  bool
	byName   bool   // the pattern has no slash, so it matches names at any depth
	base     string // the folders before the first wildcard, with a final slash
}

func parseGlob(pattern string) (glob, error) {
	fault := ""
	switch {
	case len(pattern) > MaxGlobSize:
		fault = fmt.Sprintf("it is longer than %d bytes; use a shorter one", MaxGlobSize)
	case !doublestar.ValidatePattern(pattern):
		fault = fmt.Sprintf("%q is not a valid glob; close each [ and {, or put a backslash before it", pattern)
	case alternatives(pattern) > MaxGlobAlternatives:
		fault = fmt.Sprintf("its braces make more than %d alternatives; use fewer", MaxGlobAlternatives)
	case strings.Contains("/"+pattern+"/", "/../"):
		fault = `it cannot hold ".."; name the folder in path instead`
	}
	if fault != "" {
		return glob{}, &ArgumentError{"glob", fault}
	}
	var g glob
	pattern, g.negated = strings.CutPrefix(pattern, "!")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	g.byName = !strings.Contains(pattern, "/")
	g.pattern = strings.TrimPrefix(pattern, "./")
	if strings.Contains(pattern, "[") && !strings.Contains(pattern, `\`) {
		g.verbatim = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(g.pattern)
	}
	if !g.negated {
		plain := g.pattern[:strings.IndexAny(g.pattern+"*", `*?[{\`)]
		g.base = plain[:strings.LastIndexByte(plain, '/')+1]
	}
	return g, nil
}

// alternatives returns an upper bound on the number of globs that a pattern's braces expand to. It stops counting
// past the limit.
func alternatives(pattern string) int {
	total := 1
	var open []int
	for i := 0; i < len(pattern) && total <= MaxGlobAlternatives; i++ {
		switch last := len(open) - 1; {
		case pattern[i] == '\\':
			i++
		case pattern[i] == '{':
			open = append(open, 1)
		case pattern[i] == ',' && last >= 0:
			open[last]++
		case pattern[i] == '}' && last >= 0:
			total, open = total*open[last], open[:last]
		}
	}
	return total
}

// selects reports whether the item is a file to search or find.
func (g *glob) selects(it *Item) bool {
	if it.Type != TypeFile || it.Ignored || isGit(it.name) {
		return false
	}
	return g.pattern == "" || g.matches(it) != g.negated
}

func (g *glob) matches(it *Item) bool {
	test := func(path string) bool {
		return doublestar.MatchUnvalidated(g.pattern, path) ||
			g.verbatim != "" && doublestar.MatchUnvalidated(g.verbatim, path)
	}
	if g.byName {
		return test(it.name)
	}
	return g.anyPathForm(it, test)
}

// mayHold reports whether a folder can hold a selected file.
func (g *glob) mayHold(folder *Item) bool {
	if g.negated {
		return !g.matches(folder)
	}
	return g.base == "" || g.anyPathForm(folder, func(path string) bool {
		return strings.HasPrefix(path+"/", g.base) || strings.HasPrefix(g.base, path+"/")
	})
}

// anyPathForm reports whether test accepts the item's path relative to Dir, relative to Start or, if the pattern is
// absolute, its absolute path.
func (g *glob) anyPathForm(it *Item, test func(path string) bool) bool {
	root := ""
	if absolute := strings.HasPrefix(g.pattern, "/"); absolute || filepath.IsAbs(g.pattern) {
		if test(filepath.ToSlash(filepath.Join(it.parent.Dir, it.Path))) {
			return true
		}
		root = "/"
	}
	if test(root + it.Path) {
		return true
	}
	within, ok := strings.CutPrefix(it.Path, it.parent.Start+"/")
	return ok && test(root+within)
}
