package journal

import (
	"fmt"
	"slices"
	"time"

	"agent-ls/internal/workspace"
)

// News tells the model which of a conversation's changes the user has undone or redone since a time.
func (j *Journal) News(conversation string, since time.Time) []string {
	var marks []mark
	for _, ref := range j.refs(conversation) {
		if !j.writtenSince(ref, since) {
			continue
		}
		if log, err := j.readLog(ref); err == nil {
			marks = append(marks, log.marks...)
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return a.At.Compare(b.At) })
	latest := map[string]string{} // By file name, its last mark.
	for _, m := range marks {
		if m.At.After(since) && m.Name != "" && m.isToggle() {
			latest[m.Name] = m.As
		}
	}
	var news []string
	for _, way := range []Direction{Undo, Redo} {
		var names []string
		for name, as := range latest {
			if as == way.mark() {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			slices.Sort(names)
			news = append(news, fmt.Sprintf("The user %s changes of yours, which are now %s, in: %s. Read these again before you rely on them.",
				choose(way, "undid", "redid"), way.mark(), workspace.ListNames(names)))
		}
	}
	return news
}
