package search

import (
	"context"
	"errors"
	"io/fs"
)

const (
	// MaxLineLength is how many characters of a line are shown, not counting CutMark.
	MaxLineLength = 500
	// CutMark stands for what was cut from the start or the end of a line.
	CutMark = "…"
	// MaxSkipped is how many skipped files of each kind a result names.
	MaxSkipped = 100
)

// Query says what to search for.
type Query struct {
	// Pattern is RE2, or plain text with Literal, and matches within a line.
	Pattern string
	// Glob selects files, in the syntax of package doublestar. Without a slash it matches names at any depth. With
	// one it matches paths relative to Start or to Dir. A leading "!" inverts it. An empty glob selects all files.
	Glob string

	IgnoreCase, Literal, IncludeIgnored bool

	// Context is how many lines to return on each side of a match.
	Context int
	// Offset is how many matches to skip, and Limit how many to return after those. A Limit of 0 means all.
	Offset, Limit int
}

// Result holds the first matches, sorted by tree, then by path (bytewise, folder by folder), then by line.
type Result struct {
	Matches []Match
	// Truncated says that there are more matches.
	Truncated bool
	// SkippedSecrets are the secret files that were not searched.
	SkippedSecrets []File
	// Unreadable are the files and folders that could not be read, or lie deeper than MaxDepth.
	Unreadable []File
}

// Match is a matching line.
type Match struct {
	Tree int
	Path string
	// Line counts from 1.
	Line int
	// Text is valid UTF-8 without CR, cut to MaxLineLength around the match.
	Text string
	// Before and After are the context. Each match has its own, so the context of nearby matches overlaps.
	Before, After []Line
}

// Line is a line of context.
type Line struct {
	Line int
	Text string
}

// finding is a match, or a file that was not searched.
type finding struct {
	Match
	secret, unreadable bool
}

// Search finds matching lines in the text files and buffers of the trees. An error is an
// [*ArgumentError], an [*fs.PathError] for a Start that cannot be opened, or that of the context.
func Search(ctx context.Context, trees []Tree, query Query) (Result, error) {
	p, err := compile(query)
	if err != nil {
		return Result{}, err
	}
	g, err := parseGlob(query.Glob)
	if err != nil {
		return Result{}, err
	}
	var result Result
	w := walk[finding]{
		ignore:  !query.IncludeIgnored,
		order:   byBytes,
		enters:  g.mayHold,
		deliver: func(f finding) bool { return result.add(f, &query) },
		newVisitor: func(ctx context.Context) visitor[finding] {
			s := newScanner(ctx, p, max(query.Context, 0), readSize)
			return func(it *Item, emit func(finding) bool) {
				if it.Err != nil || g.selects(it) {
					searchItem(s, it, emit)
				}
			}
		},
	}
	if err := w.run(ctx, trees); err != nil {
		return Result{}, err
	}
	return result, nil
}

func searchItem(s *scanner, it *Item, emit func(finding) bool) {
	tree, err := it.parent.source, it.Err
	if err == nil && tree.Secret != nil && tree.Secret(it.Path) {
		emit(finding{Match: Match{Tree: tree.index, Path: it.Path}, secret: true})
		return
	}
	if err == nil {
		err = s.scanItem(it, func(m Match) {
			m.Tree, m.Path = tree.index, it.Path
			emit(finding{Match: m})
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		emit(finding{Match: Match{Tree: tree.index, Path: it.Path}, unreadable: true})
	}
}

// add records a finding, and reports whether the search should continue. It uses up query.Offset as it skips matches.
func (r *Result) add(f finding, query *Query) bool {
	note := func(files *[]File) {
		if len(*files) < MaxSkipped {
			*files = append(*files, File{f.Tree, f.Path})
		}
	}
	switch {
	case f.secret:
		note(&r.SkippedSecrets)
	case f.unreadable:
		note(&r.Unreadable)
	case query.Offset > 0:
		query.Offset--
	case query.Limit > 0 && len(r.Matches) == query.Limit:
		r.Truncated = true
	default:
		r.Matches = append(r.Matches, f.Match)
	}
	return !r.Truncated
}
