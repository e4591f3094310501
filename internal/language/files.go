package language

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// trees returns a tree for each workspace folder, without the secret and private files.
func (h *Host) trees() (trees []search.Tree) {
	unsaved := h.Workspace.Unsaved()
	for _, folder := range h.Workspace.Folders() {
		tree := search.Tree{Dir: folder.Real, Start: ".", Hidden: h.Workspace.PrivateIn(folder), Secret: h.Workspace.SecretTest(), Buffers: map[string]string{}}
		for _, buffer := range unsaved {
			if buffer.Path.Folder() == folder {
				tree.Buffers[buffer.Path.Rel()] = buffer.Text
			}
		}
		trees = append(trees, tree)
	}
	return trees
}

// scan describes the files on disk that are not ignored and whose name is wanted, by Path.Real.
func (h *Host) scan(ctx context.Context, isWanted func(name string) bool) (map[string]search.Info, error) {
	var mu sync.Mutex
	found := map[string]search.Info{}
	for _, tree := range h.trees() {
		tree.Buffers = nil
		err := search.Walk(ctx, tree, func(item *search.Item) {
			if item.Type != search.TypeFile || item.Ignored || !isWanted(path.Base(item.Path)) || workspace.IsDependencies(item.Path) {
				return
			}
			if info, err := item.Stat(); err == nil {
				mu.Lock()
				defer mu.Unlock()
				found[filepath.Join(tree.Dir, item.Path)] = info
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func newestFirst(files map[string]search.Info) []string {
	return slices.SortedFunc(maps.Keys(files), func(a, b string) int {
		return cmp.Or(cmp.Compare(files[b].Modified, files[a].Modified), strings.Compare(a, b))
	})
}

// load returns a file's text as the editor sees it, and false if there is none that a server may get.
func (h *Host) load(real string) (content string, found bool) {
	p, err := h.Workspace.ResolveToRead(real)
	if err != nil || !h.MayRead(p) {
		return "", false
	}
	node, err := h.Workspace.LoadUpTo(p, maxDocumentBytes)
	if err != nil || node.Kind != workspace.File || !node.Loaded {
		return "", false
	}
	content, _, err = node.Text()
	return content, err == nil
}

// folderModules are the names of the files that others import by the name of their folder.
var folderModules = []string{"index", "__init__", "mod", "lib"}

func stemOf(file string) string {
	stem, _, _ := strings.Cut(filepath.Base(file), ".")
	return stem
}

// importers returns the other files that seem to import some of these, for a server that checks only the files that it
// is given. It goes by the words of their import lines, so it may name too many. The nearest come first.
func (h *Host) importers(ctx context.Context, k kind, files []string) ([]string, error) {
	found, err := h.searchImports(ctx, k, files)
	// A file such as index.ts passes on what it imports.
	passing := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return !slices.Contains(folderModules, stemOf(file)) })
	if err == nil && len(passing) > 0 {
		found, err = h.searchImports(ctx, k, slices.Concat(files, passing))
		found = append(found, passing...)
	}
	distance := func(file string) int {
		rel, _ := filepath.Rel(filepath.Dir(files[0]), file)
		return strings.Count(rel, string(filepath.Separator))
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(distance(a)-distance(b), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(found), func(file string) bool { return slices.Contains(files, file) }), err
}

func (h *Host) searchImports(ctx context.Context, k kind, files []string) (found []string, err error) {
	var names []string
	for _, file := range files {
		names = append(names, regexp.QuoteMeta(cmp.Or(stemOf(file), filepath.Base(file))))
		if slices.Contains(folderModules, stemOf(file)) {
			names = append(names, regexp.QuoteMeta(filepath.Base(filepath.Dir(file))))
		}
	}
	name := `\b(` + strings.Join(names, "|") + `)`
	trees := h.trees()
	result, err := search.Search(ctx, trees, search.Query{
		Pattern: `\b(import|from|require|include|use|mod)\b.*` + name + `\b|` + name + `::`,
		Glob:    k.glob(),
	})
	for _, match := range result.Matches {
		if !workspace.IsDependencies(match.Path) {
			found = append(found, filepath.Join(trees[match.Tree].Dir, match.Path))
		}
	}
	return slices.Compact(found), err
}

// fileWith returns a file of a server's language that holds a symbol's name, or "".
func (h *Host) fileWith(ctx context.Context, k kind, name string) (string, error) {
	lastPart := name[strings.LastIndexAny(strings.TrimRight(name, ".:"), ".:")+1:]
	trees := h.trees()
	result, err := search.Search(ctx, trees, search.Query{Pattern: lastPart, Literal: true, IgnoreCase: true, Glob: k.glob(), Limit: maxOpenDocuments})
	for _, match := range result.Matches {
		real := filepath.Join(trees[match.Tree].Dir, match.Path)
		if _, found := h.load(real); found {
			return real, nil
		}
	}
	return "", err
}
