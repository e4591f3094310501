// Package journal records what each turn changes, before it does, and takes it back.
//
// A turn has a log of steps and marks, and a data file with the contents that the steps refer to.
// Undo never restores a snapshot: it finds each hunk in the current text, so later work stays.
package journal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

const logSuffix, dataSuffix, lockSuffix = ".jsonl", ".data", ".lock"

// Journal holds the turns of one workspace.
type Journal struct {
	dir string
	ws  *workspace.Workspace
	// restoring is held by the undo or redo that runs in this process.
	restoring chan struct{}
}

// New does no I/O.
func New(dir string, ws *workspace.Workspace) *Journal {
	return &Journal{dir, ws, make(chan struct{}, 1)}
}

// Queue waits for this process's other undos and redos, so that each finds what the last one left.
func (j *Journal) Queue(ctx context.Context) (leave func(), err error) {
	select {
	case j.restoring <- struct{}{}:
		return func() { <-j.restoring }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Ref names a turn. A tool call outside a conversation has no Conversation.
type Ref struct {
	Turn, Conversation string
}

func (j *Journal) path(ref Ref, suffix string) string {
	return filepath.Join(j.dir, ref.Turn+"-"+ref.Conversation+suffix)
}

// refs lists the turns that changed files, newest first, of one conversation or of all.
func (j *Journal) refs(conversation string) []Ref {
	entries, _ := os.ReadDir(j.dir)
	var refs []Ref
	for _, entry := range slices.Backward(entries) {
		name, isLog := strings.CutSuffix(entry.Name(), logSuffix)
		turn, owner, _ := strings.Cut(name, "-")
		if isLog && store.IsID(turn) && (conversation == "" || owner == conversation) {
			refs = append(refs, Ref{turn, owner})
		}
	}
	return refs
}

// News says, for a model, what the user undid or redid of a conversation's work since a time.
func (j *Journal) News(conversation string, since time.Time) []string {
	var marks []mark
	for _, ref := range j.refs(conversation) {
		// File times are coarser than the clock.
		if info, err := os.Stat(j.path(ref, logSuffix)); err != nil || info.ModTime().Before(since.Add(-2*time.Second)) {
			continue
		}
		if log, err := j.readLog(ref); err == nil {
			marks = append(marks, log.marks...)
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return a.At.Compare(b.At) })
	latest := map[string]string{}
	for _, m := range marks {
		if m.At.After(since) && m.Name != "" && (m.As == markUndone || m.As == markRedone) {
			latest[m.Name] = m.As
		}
	}
	var news []string
	for _, kind := range [][2]string{{markUndone, "undid"}, {markRedone, "redid"}} {
		var names []string
		for name, as := range latest {
			if as == kind[0] {
				names = append(names, name)
			}
		}
		if slices.Sort(names); len(names) > 0 {
			news = append(news, fmt.Sprintf("The user %s changes of yours, which are now %s, in: %s. Read these again before you rely on them.",
				kind[1], kind[0], workspace.ListNames(names)))
		}
	}
	return news
}
