package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// What changes often travels with the user's message, as notes, so that the system prompt can stay the same.

const maxStatusLines = 15

// Unattended is the note for a turn that nobody watches.
const Unattended = "Nobody is there to answer questions. Make reasonable choices, finish the task, and report them."

// Clock returns a note with the time, for a conversation's first message and the first of each later day, and otherwise "".
// previous is when the turn before began. A user who has replaced or omitted the section on the date gets no note.
func Clock(settings config.Prompt, previous, now time.Time) string {
	isNewDay := now.Format(time.DateOnly) != previous.Local().Format(time.DateOnly)
	if !isNewDay || settings.Datetime != "" || slices.Contains(settings.Omit, "datetime") {
		return ""
	}
	return "It is now " + now.Format("2006-01-02 15:04") + "."
}

// GitState returns a note with the branch and the uncommitted files of each folder that is in a repository.
// It counts as part of the runtime section, so it is "" where the user has replaced or omitted that.
func GitState(ctx context.Context, settings config.Prompt, folders []workspace.Folder, env []string) string {
	if settings.Runtime != "" || slices.Contains(settings.Omit, "runtime") {
		return ""
	}
	var notes []string
	for _, folder := range folders {
		if gitRoot(folder.Real) == "" {
			continue
		}
		note := "Git"
		if len(folders) > 1 {
			note += " in " + folder.Dir
		}
		if branch := gitBranch(folder.Real); branch != "" {
			note += " is on the branch " + branch
		} else {
			note += " is on no branch"
		}
		notes = append(notes, note+describeStatus(shell.GitStatus(ctx, folder.Real, env)))
	}
	return text.Printable(strings.Join(notes, "\n"))
}

func describeStatus(lines []string, known bool) string {
	switch {
	case !known:
		return "."
	case len(lines) == 0:
		return ", with nothing uncommitted."
	case len(lines) > maxStatusLines:
		lines = append(lines[:maxStatusLines], fmt.Sprintf("and %d more", len(lines)-maxStatusLines))
	}
	return ". Uncommitted:\n" + strings.Join(lines, "\n")
}
