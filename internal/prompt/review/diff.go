package review

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	// Files past these limits are named or counted, and the model reads them itself.
	maxReviewedFiles     = 200
	maxReviewedFileBytes = 1 << 20
)

// repository is the part of a git repository that lies in one workspace folder. Its names are relative to that folder.
// Git only names files and gives their old text. The diff is ours, so that it has unsaved text and leaves out secrets.
type repository struct {
	Source
	folder      workspace.Folder
	uncommitted []string
}

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	return shell.Git(ctx, r.folder.Real, r.Environ, args...)
}

func splitAtNUL(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

func (r repository) uncommittedNames(ctx context.Context) (names []string, err error) {
	prefix, err := r.git(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	status, err := r.git(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all", ".")
	for _, line := range splitAtNUL(status) {
		names = append(names, strings.TrimPrefix(line[min(len("XY "), len(line)):], strings.TrimSuffix(prefix, "\n")))
	}
	for _, buffer := range r.Workspace.Unsaved() {
		if buffer.Path.Folder() != r.folder {
			continue
		}
		// Git succeeds here for a file that it ignores.
		if _, err := r.git(ctx, "check-ignore", "--quiet", "--", "./"+buffer.Path.Rel()); err != nil {
			names = append(names, buffer.Path.Rel())
		}
	}
	return names, err
}

func (r repository) committedNames(ctx context.Context, since string) []string {
	output, _ := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", "--ignore-submodules=all", since, "HEAD")
	return splitAtNUL(output)
}

// diff compares files with their text in a commit. Those that do not fit in room bytes are only named.
func (r repository) diff(ctx context.Context, commit string, names []string, room int) string {
	names = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(names), workspace.IsChat))))
	var diffs, notes strings.Builder
	for _, name := range names[:min(len(names), maxReviewedFiles)] {
		diff, whyNot := r.diffOf(ctx, commit, name)
		if diff != "" && diffs.Len()+len(diff) > room {
			diff, whyNot = "", "changed, but there is no room for its diff. Get that with git"
		}
		diffs.WriteString(diff)
		if whyNot != "" {
			fmt.Fprintf(&notes, "[%s: %s.]\n", text.Printable(r.Workspace.NameOf(r.folder, name)), whyNot)
		}
	}
	if more := len(names) - maxReviewedFiles; more > 0 {
		fmt.Fprintf(&notes, "[%d more files have changed. List them with git.]\n", more)
	}
	return notes.String() + diffs.String()
}

func (r repository) diffOf(ctx context.Context, commit, name string) (diff, whyNot string) {
	p, err := r.Workspace.Resolve(filepath.Join(r.folder.Dir, name))
	switch {
	case err != nil || p.Rel() != name:
		return "", "a link, not shown"
	case !r.MayQuote(p):
		return "", "private, not shown"
	}
	node, err := r.Workspace.LoadUpTo(p, maxReviewedFileBytes)
	if err == nil && node.Kind == workspace.Absent {
		return "", "deleted"
	}
	after, _, errText := node.Text()
	if err != nil || errText != nil || !node.Loaded {
		return "", "binary or large, not shown"
	}
	oldName := "a/" + p.Name
	blob, err := r.git(ctx, "cat-file", "blob", commit+":./"+name)
	if ctx.Err() != nil {
		return "", "changed. Get its diff with git"
	} else if err != nil {
		oldName = "/dev/null"
	}
	before, _, _ := text.Decode([]byte(blob))
	// Git may store LF for a file that has CRLF.
	before, after = text.WithEOL(before, "\n"), text.WithEOL(strings.TrimPrefix(after, "\uFEFF"), "\n")
	return text.Unified(oldName, "b/"+p.Name, before, text.Diff(before, after)), ""
}
