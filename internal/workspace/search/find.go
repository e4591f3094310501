package search

import "context"

// Find returns the first limit files that match a glob, in the order of [Search], and whether
// there are more. Globs are as in [Query]. A limit of 0 means all.
func Find(ctx context.Context, trees []Tree, glob string, includeIgnored bool, limit int) ([]File, bool, error) {
	g, err := parseGlob(glob)
	if err != nil {
		return nil, false, err
	}
	var files []File
	truncated := false
	w := walk[File]{
		ignore: !includeIgnored,
		order:  byBytes,
		enters: g.mayHold,
		newVisitor: func(context.Context) visitor[File] {
			return func(it *Item, emit func(File) bool) {
				if g.selects(it) {
					emit(File{it.parent.index, it.Path})
				}
			}
		},
		deliver: func(file File) bool {
			truncated = limit > 0 && len(files) == limit
			if !truncated {
				files = append(files, file)
			}
			return !truncated
		},
	}
	if err := w.run(ctx, trees); err != nil {
		return nil, false, err
	}
	return files, truncated, nil
}
