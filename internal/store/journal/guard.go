package journal

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/workspace"
)

// guard plans entries, and holds back those that are safe alone but not together with the others:
//
//   - After "gzip big.log", removing big.log.gz is safe only if big.log can come back.
//   - To redo "mv a b", removing a is safe only if b is made again.
//   - Removing files from a repository's .git is safe only if nobody has used the repository since.
//
// force overrides both. The journal then keeps what was removed, for redo.
type guard struct {
	*turn
	request request
	// The caches below are filled on first use, when the later changes have already been undone.
	lostBy    map[int]lostOriginals
	goneLater map[int][]string
	unmade    map[int][]string
	used      map[string]bool
}

// lostOriginals names the files and folders that one command removed or overwrote, and that undo cannot restore.
type lostOriginals struct {
	// gone have no copy in the journal. blocked have one, but something else is in their place, or they
	// were restored before and have been removed again.
	gone, blocked []string
}

func (t *turn) newGuard(r request) *guard {
	return &guard{t, r, map[int]lostOriginals{}, map[int][]string{}, map[int][]string{}, map[string]bool{}}
}

func (g *guard) plan(e *entry) plan {
	p := g.turn.plan(e, g.request)
	if g.request.force || len(p.changes) == 0 {
		return p
	}
	c := p.changes[len(p.changes)-1]
	if c.Before.Kind != workspace.File {
		return p
	}
	if repository := nestedRepository(p.path); repository != "" && g.wasUsedSince(repository) {
		return g.refuse(e, g.request, p.path, forceable("its git repository was used since, so it stays as it is"))
	}
	if lost := g.originalsLostFor(e); len(lost) > 0 {
		reason := fmt.Sprintf("it may hold the last copy of %s, which undo cannot bring back, so it stays", workspace.ListNames(lost))
		return g.refuse(e, g.request, p.path, forceable(reason))
	}
	if unmade := g.resultsMissingFor(e); len(unmade) > 0 {
		reason := fmt.Sprintf("it may be the last copy, as redo cannot make %s again, so it stays", workspace.ListNames(unmade))
		return g.refuse(e, g.request, p.path, forceable(reason))
	}
	return p
}

// resultsMissingFor applies to the redo of a command's deletion. It names the files that the same command made and
// that redo will not make again: the user has removed or changed them, or has put something else in their place.
func (g *guard) resultsMissingFor(deletion *entry) []string {
	if deletion.command == 0 || g.request.way != Redo || deletion.after.Kind != workspace.Absent {
		return nil
	}
	names, found := g.unmade[deletion.command]
	if found {
		return names
	}
	for _, l := range g.losses {
		if l.Command == deletion.command {
			names = append(names, l.Taken...)
		}
	}
	for _, e := range g.entries {
		if e.command != deletion.command || e.before.Kind != workspace.Absent || e.after.Kind != workspace.File {
			continue
		}
		path, err := g.currentPath(e)
		if err != nil {
			continue
		}
		now, _ := g.files.Stat(path)
		if g.isTaken(path, e.after) || !g.status[e.id].undone && now.Kind == workspace.Absent {
			names = append(names, path.Name)
		}
	}
	g.unmade[deletion.command] = names
	return names
}

// originalsLostFor names the lost originals whose content a command's change may hold. An edit is held back
// for what its own command lost. A new file is also held back for what was lost later in the turn, as when
// one command packs a folder and the next deletes it.
func (g *guard) originalsLostFor(e *entry) []string {
	if e.command == 0 || g.request.way == Redo {
		return nil
	}
	own := g.lostIn(e.command)
	if e.before.Kind != workspace.Absent {
		return own.gone
	}
	return slices.Concat(own.gone, own.blocked, g.goneAfter(e.command))
}

func (g *guard) lostIn(command int) lostOriginals {
	lost, found := g.lostBy[command]
	if found {
		return lost
	}
	for _, l := range g.losses {
		if l.Command == command {
			lost.gone = append(lost.gone, l.Names...)
		}
	}
	for _, e := range g.entries {
		if e.command != command || e.before.Kind != workspace.File || len(e.hunks) > 0 {
			continue
		}
		path, err := g.currentPath(e)
		switch {
		case err != nil || sameStored(e.before, e.after):
		case g.status[e.id].undone:
			// An earlier undo brought it back. If it has gone again since, this one will not.
			if now, _ := g.files.Stat(path); now.Kind == workspace.Absent {
				lost.blocked = append(lost.blocked, path.Name)
			}
		case e.damaged || !isIntact(e.before):
			lost.gone = append(lost.gone, path.Name)
		case e.after.Kind == workspace.Absent && g.isTaken(path, e.before):
			lost.blocked = append(lost.blocked, path.Name)
		}
	}
	g.lostBy[command] = lost
	return lost
}

// goneAfter names what was lost for good after a command, by later commands or by the file tools.
func (g *guard) goneAfter(command int) []string {
	gone, found := g.goneLater[command]
	if found {
		return gone
	}
	for _, l := range g.losses {
		if l.Command > command {
			gone = append(gone, l.Names...)
		}
	}
	first := slices.IndexFunc(g.entries, func(e *entry) bool { return e.command == command })
	for _, e := range g.entries[first:] {
		if e.command != command && !e.isMove() && e.before.Kind == workspace.File && !e.before.HasContent() {
			gone = append(gone, filepath.Base(e.path))
		}
	}
	g.goneLater[command] = gone
	return gone
}

func isIntact(node workspace.Node) bool {
	content, err := node.Content()
	if err != nil {
		return false
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err == nil && node.HasContent()
}

// isTaken reports whether another file is in the place of one that was deleted, by the turn or by its undo.
func (g *guard) isTaken(path workspace.Path, deleted workspace.Node) bool {
	now, err := g.files.Load(path)
	return err == nil && now.Kind != workspace.Absent && !g.holds(path, now, deleted)
}

// nestedRepository returns the .git that holds a path, unless it is a workspace folder's own.
// File tools never write there, but deleting a folder can delete one, and undo brings it back.
func nestedRepository(path workspace.Path) string {
	above, _, found := strings.Cut(path.Rel()+"/", "/.git/")
	if !found || workspace.IsInGit(above) {
		return ""
	}
	return filepath.Join(path.Folder().Real, filepath.FromSlash(above), ".git")
}

// wasUsedSince reports whether any file that the turn changed in a .git has been changed again.
func (g *guard) wasUsedSince(repository string) bool {
	if _, found := g.used[repository]; !found {
		all := request{way: g.request.way}
		g.used[repository] = slices.ContainsFunc(g.entries, func(e *entry) bool {
			if !workspace.Within(repository, e.path) || len(g.selectIDs(e, all)) == 0 {
				return false
			}
			_, isConflict := errors.AsType[forceable](g.turn.plan(e, all).conflict)
			return isConflict
		})
	}
	return g.used[repository]
}
