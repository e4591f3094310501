package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// absentPaths watches the protected paths that did not exist when a command started. The guard refuses to make them,
// but a hostile program can alter a call's path after the guard has read it. A path that appears while such a call may
// be under way is therefore taken away. One that appears at any other time is the user's.
type absentPaths struct {
	job *job
	// The paths move from absent to one of the other two lists when they appear.
	absent, suspect, users []string
	callsUnderWay          bool
	// indexesChanged reports whether git has changed a working tree. The sandbox leaves that to the user's own git.
	indexesChanged func() bool
}

func (j *job) watchAbsent(paths []string) *absentPaths {
	absent := slices.DeleteFunc(outermost(paths), func(path string) bool { return !withinAny(path, j.access.writable) || present(path) })
	indexes := func() (state string) {
		for _, repo := range j.access.repositories {
			if info, err := os.Stat(filepath.Join(repo.gitDir, "index")); err == nil {
				state += fmt.Sprintln(info.ModTime(), info.Size())
			}
		}
		return state
	}
	before := indexes()
	return &absentPaths{job: j, absent: absent, indexesChanged: func() bool { return indexes() != before }}
}

// callStarts notes that a call which could make a file is about to go ahead.
func (a *absentPaths) callStarts() {
	if !a.callsUnderWay {
		a.moveAppearedTo(&a.users)
		a.callsUnderWay = true
	}
}

func (a *absentPaths) callsHaveReturned() {
	if a.callsUnderWay {
		a.moveAppearedTo(&a.suspect)
		a.callsUnderWay = false
	}
}

func (a *absentPaths) moveAppearedTo(list *[]string) {
	a.absent = slices.DeleteFunc(a.absent, func(path string) bool {
		// A placeholder belongs to the command of another server, which cannot watch calls.
		info, err := os.Lstat(path)
		appeared := err == nil && !isPlaceholder(info)
		if appeared {
			*list = append(*list, path)
		}
		return appeared
	})
}

// report takes the suspect paths away. They are renamed and not deleted, as one may be the user's after all.
func (a *absentPaths) report(result *Result) {
	a.callsHaveReturned()
	for _, path := range a.suspect {
		name := a.job.Policy.displayName(path)
		if a.indexesChanged() || a.job.SavedByUser != nil && a.job.SavedByUser(path) {
			a.users = append(a.users, path)
			continue
		}
		aside := path + ".blocked"
		for n := 2; present(aside); n++ {
			aside = fmt.Sprint(path, ".blocked", n)
		}
		if err := os.Rename(path, aside); err == nil {
			result.addHint("The protected name " + name + " appeared while the command ran, so it was renamed to " + filepath.Base(aside) +
				". Tell the user, who can rename it back if it is theirs.")
		} else if present(path) {
			result.addHint("The protected name " + name + " appeared while the command ran, and could not be removed. Tell the user to check it.")
		}
	}
	if len(a.users) > 0 {
		result.addHint(a.job.Policy.listNames(a.users) + " appeared while the command ran, and stays, as it seems to be the user's.")
	}
}
