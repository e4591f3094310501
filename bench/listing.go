package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const listDepth = 10

func (t tree) listings() {
	// So few files match this glob that the walk covers the whole tree.
	const glob = "*_windows_test.go"
	result, _ := t.race("file_find", 1.1, "file_find", object{"glob": glob}, []string{"--files"})
	require(!result.Data.WasTruncated, "%s does not suit this version of Go: %s", glob, result.Message)
	t.compareWithRipgrep(result.Data.Paths, maxEntries, "--files", "--glob", glob)
	all := walkPlainly(t.root)
	for _, order := range []struct {
		name string
		// A truncated listing must keep the entries with the greatest rank.
		rank func(entry) int64
	}{
		{"name", func(e entry) int64 { return -e.depth }},
		{"size", func(e entry) int64 { return e.size }},
		{"modified", func(e entry) int64 { return e.modified }},
	} {
		arguments := object{"recursive": true, "max_depth": listDepth, "include_hidden": true, "sort_by": order.name}
		name := "directory_list, recursive, by " + order.name
		result, _ := t.race(name, 1.1, "directory_list", arguments, []string{"--files"})
		err := checkListing(result, all, order.rank)
		require(err == nil, "%s: %w", name, err)
	}
}

type entry struct{ depth, size, modified int64 }

// walkPlainly lists a tree with the standard library, to check listings against. Ripgrep cannot do that, because it
// shows no folders, sizes or dates.
func walkPlainly(root string) map[string]entry {
	all := map[string]entry{}
	check(fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		depth := strings.Count(path, "/") + 1
		if err != nil || path == "." || depth > listDepth {
			return err
		}
		info := must(d.Info())
		e := entry{depth: int64(depth), modified: info.ModTime().UnixNano()}
		if !d.IsDir() {
			e.size = info.Size()
		}
		all[path] = e
		return nil
	}))
	return all
}

// checkListing checks that the entries exist, are distinct, and are those with the greatest rank.
func checkListing(result toolResult, all map[string]entry, rank func(entry) int64) error {
	var ours, best []int64
	seen := map[string]bool{}
	for _, listed := range result.Data.Entries {
		e, exists := all[listed.Name]
		if !exists || seen[listed.Name] {
			return fmt.Errorf("%s does not exist, or is listed twice", listed.Name)
		}
		seen[listed.Name], ours = true, append(ours, rank(e))
	}
	for _, e := range all {
		best = append(best, rank(e))
	}
	greatestFirst := func(a, b int64) int { return cmp.Compare(b, a) }
	slices.SortFunc(ours, greatestFirst)
	slices.SortFunc(best, greatestFirst)
	if !slices.Equal(ours, best[:min(len(best), maxEntries)]) {
		return fmt.Errorf("the %d entries are not the first of the %d that a plain walk finds", len(ours), len(all))
	}
	return nil
}
