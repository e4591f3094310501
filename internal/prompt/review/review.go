// Package review is /review: it gathers the changes to review, words the task, and reads the findings out of the
// model's answer. Start with Prepare, below, and then Findings (findings.go).
package review

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent-ls/internal/shell"
	"agent-ls/internal/workspace"
)

const gatherTimeout = 20 * time.Second

// usualBases are tried in order where the user names no base.
var usualBases = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"}

const task = `Look for what the author would want to fix before merging: bugs, lost data, security holes, broken callers, missing tests. ` +
	`Report only what these changes bring in, and no matters of taste. Read the code around them to be sure of each finding. Change nothing.

End with a sentence of verdict and then the findings, gravest first, each as one list item in exactly this form:
- path/to/file:LINE: SEVERITY: what goes wrong and when, and how to fix it
LINE is in the file as it is now. SEVERITY is error, warning or note. If you find nothing, say so.`

// Source is where the changes are found.
type Source struct {
	Workspace *workspace.Workspace
	// MayQuote reports whether the model may see a file without the user being asked.
	MayQuote func(workspace.Path) bool
	Environ  []string
}

// Review is what the model gets. Message is "" where there is nothing to review, and Subject then says why.
type Review struct {
	Subject, Message, Diff string
}

// Prepare gathers what /review words is about, with a diff of about room bytes. A first word that names a commit is
// the base. The other words say what to look at.
func (s Source) Prepare(ctx context.Context, words string, room int) Review {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	var repositories []repository
	for _, folder := range s.Workspace.Folders() {
		r := repository{Source: s, folder: folder}
		var err error
		r.uncommitted, err = r.uncommittedNames(ctx)
		if errors.Is(err, shell.ErrNoRepository) {
			continue
		} else if err != nil {
			// In the sandbox, the model can run git where we must not.
			return newReview("the uncommitted changes or, if there are none, this branch against its base. Find them with git", "", words)
		}
		repositories = append(repositories, r)
	}
	if len(repositories) == 0 && words != "" {
		return newReview("what the user names below", "", words)
	} else if len(repositories) == 0 {
		return Review{Subject: "There is nothing to review, as the workspace is in no git repository. Name the files: /review @path"}
	}
	aside := ""
	if fields := strings.Fields(words); len(fields) > 0 {
		if len(fields) == 1 && !strings.HasPrefix(words, "@") {
			// One word that names no commit may be a focus, or a mistyped base.
			aside = fmt.Sprintf(" (no commit is named %.60q)", fields[0])
		}
		if diff, base := diffSince(ctx, repositories, fields[:1], room); base != "" {
			return orNothing("the changes since "+fields[0], diff, strings.TrimSpace(strings.TrimPrefix(words, fields[0])))
		}
	}
	var diff string
	for _, r := range repositories {
		diff += r.diff(ctx, "HEAD", r.uncommitted, room-len(diff))
	}
	if diff != "" {
		return newReview("the uncommitted changes"+aside, diff, words)
	}
	diff, base := diffSince(ctx, repositories, usualBases, room)
	switch {
	case diff == "" && words != "":
		return newReview("what the user names below"+aside, "", words)
	case base == "":
		return Review{Subject: "There is nothing to review: nothing is uncommitted, and no base branch was found. Name one: /review BASE"}
	}
	return orNothing("this branch's changes since "+base+aside, diff, words)
}

// diffSince returns the changes since each repository's branch left the first of the bases that it has, and such a base.
func diffSince(ctx context.Context, repositories []repository, bases []string, room int) (diff, base string) {
	for _, r := range repositories {
		for _, candidate := range bases {
			fork, err := r.git(ctx, "merge-base", "--end-of-options", candidate, "HEAD")
			if err != nil {
				continue
			}
			fork, base = strings.TrimSpace(fork), candidate
			diff += r.diff(ctx, fork, append(r.committedNames(ctx, fork), r.uncommitted...), room-len(diff))
			break
		}
	}
	return diff, base
}

func orNothing(subject, diff, focus string) Review {
	if diff == "" {
		return Review{Subject: fmt.Sprintf("There is nothing to review in %s. To name another base: /review HEAD~1", subject)}
	}
	return newReview(subject, diff, focus)
}

func newReview(subject, diff, focus string) Review {
	return Review{Subject: subject, Diff: diff, Message: strings.TrimSpace("Review " + subject + ".\n\n" + task + "\n\n" + focus)}
}
