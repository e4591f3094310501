package search

import (
	"context"
	"errors"
	"io/fs"
)

const (
	// MaxLineLength is the most characters shown of a line, beside the marks where it was cut.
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
	// Glob is doublestar. With no slash it matches names at any depth; with one, paths within Start
	// or within Dir. A leading "!" selects the other files. Empty selects all.
	Glob string

	IgnoreCase, Literal, IncludeIgnored bool

	// Context is the lines to give on each side of a match.
	Context int
	// Offset is the matches to skip, and Limit the most to return after those; 0 means all.
	Offset, Limit int
}

// Result holds the first matches by tree, path (bytewise, folder by folder) and line.
type Result struct {
	Matches []Match
	// Truncated says that there are more matches.
	Truncated bool
	// SkippedSecrets are the secret files that were passed over, whether they would match or not.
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
	// Before and After are complete for each match, so those of near matches overlap.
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

// add counts the query's Offset down, and reports whether more is wanted.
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
