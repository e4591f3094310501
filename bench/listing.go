package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const listDepth = 10

func (t tree) listings() error {
	// Few enough files match that the walk goes to its end.
	const glob = "*_windows_test.go"
	result, _, err := t.race("file_find", 1.1, "file_find", object{"glob": glob}, []string{"--files"})
	if err != nil {
		return err
	}
	if result.Data.WasTruncated {
		return fmt.Errorf("%s does not suit this version of Go: %s", glob, result.Message)
	}
	all, errWalk := walkPlainly(t.root)
	if err := errors.Join(errWalk, t.agrees(result.Data.Paths, maxEntries, "--files", "--glob", glob)); err != nil {
		return err
	}
	for _, order := range []struct {
		name string
		// rank is greatest for the entries that a cut list keeps.
		rank func(entry) int64
	}{
		{"name", func(e entry) int64 { return -e.depth }},
		{"size", func(e entry) int64 { return e.size }},
		{"modified", func(e entry) int64 { return e.modified }},
	} {
		arguments := object{"recursive": true, "max_depth": listDepth, "include_hidden": true, "sort_by": order.name}
		result, _, err := t.race("directory_list, recursive, by "+order.name, 1.1, "directory_list", arguments, []string{"--files"})
		if err == nil {
			err = checkListing(result, all, order.rank)
		}
		if err != nil {
			return fmt.Errorf("listing by %s: %w", order.name, err)
		}
	}
	return nil
}

type entry struct{ depth, size, modified int64 }

// walkPlainly is the reference for listings, as ripgrep names no folders, sizes or dates.
func walkPlainly(root string) (map[string]entry, error) {
	all := map[string]entry{}
	return all, fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		depth := strings.Count(path, "/") + 1
		if err != nil || path == "." || depth > listDepth {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		e := entry{depth: int64(depth), modified: info.ModTime().UnixNano()}
		if !d.IsDir() {
			e.size = info.Size()
		}
		all[path] = e
		return nil
	})
}

// checkListing expects distinct entries that exist, and rank as high as any.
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
