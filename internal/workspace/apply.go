package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
)

// Recorder journals changes.
type Recorder interface {
	// Begin stores changes before any is made. Nothing is changed if it fails.
	Begin(changes []Change) error
	// End says how many of them landed, and whether the next one may have.
	End(landed int, nextUnsure bool)
}

// ApplyOptions shape one Apply.
type ApplyOptions struct {
	Recorder Recorder
	// ThroughEditor sends changes of unopened files to the editor too.
	ThroughEditor bool
}

// Apply checks that every path is still as its change expects, records the changes, and makes
// them in order. It returns those that landed, which after an error are not all.
func (w *Workspace) Apply(ctx context.Context, changes []Change, opts ApplyOptions) ([]Change, error) {
	select {
	case w.applying <- struct{}{}:
		defer func() { <-w.applying }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	changes, err := w.check(changes)
	if err != nil {
		return nil, err
	}
	var diffs conc.WaitGroup
	defer diffs.Wait()
	// Only a journaled change is shown to the user, and so needs a diff.
	if len(changes) == 1 && opts.Recorder != nil {
		changes[0].diffAhead(&diffs)
	}
	if opts.Recorder != nil {
		if err := opts.Recorder.Begin(forRecord(changes)); err != nil {
			return nil, Errorf(agentproto.CodeFailed,
				"Nothing was changed, as the undo journal cannot be written: %v. Ask the user to free space or fix that folder.", err)
		}
	}
	landed := 0
	for landed < len(changes) {
		err = ctx.Err()
		if err == nil {
			err = w.land(ctx, changes[landed], opts.ThroughEditor)
		}
		if err != nil {
			break
		}
		landed++
	}
	unsure := errors.Is(err, ErrUnconfirmed)
	if err != nil {
		err = landingError(changes, landed, err)
		if !unsure {
			landed -= removeUnusedParents(changes[:landed])
		}
	}
	if opts.Recorder != nil {
		opts.Recorder.End(landed, unsure)
	}
	return changes[:landed], err
}

// removeUnusedParents removes the folders that were just made for a file which then failed, and counts them.
func removeUnusedParents(landed []Change) (removed int) {
	for _, c := range slices.Backward(landed) {
		if !c.Implied || c.After.Kind != Dir {
			break
		}
		if err := remove(c.Path); err != nil {
			break
		}
		removed++
	}
	return removed
}

// forRecord converts each deleted buffer to its file's encoding and line ends, as undo will bring it back as a file.
func forRecord(changes []Change) []Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if !c.Before.InBuffer || c.After.Kind != Absent || c.From != nil {
			continue
		}
		disk, err := loadDisk(c.Path, MaxFileBytes)
		if err != nil || !disk.Loaded {
			continue
		}
		if content, format, _ := disk.Text(); c.Before.Unsaved {
			disk, err = disk.WithText(text.WithEOL(string(c.Before.Data), text.EOL(content)), format)
		}
		if err == nil {
			changes[i].Before = disk
		}
	}
	return changes
}

// landingError says why a change failed, and which of the others were and were not made.
func landingError(changes []Change, failed int, err error) error {
	name := changes[failed].Path.Name
	refused, _ := errors.AsType[Refusal](err)
	switch {
	case errors.Is(err, ErrUnconfirmed):
		err = Errorf(agentproto.CodeFailed, "The editor did not confirm the change to %s. Read it to see whether it landed before you try again.", name)
	case refused.Reason != nil:
		err = Errorf(agentproto.CodeConflict, "The editor did not apply the change to %s, and said %q. Read it again and retry, or tell the user.", name, refused.Reason)
	case errors.Is(err, ErrRefused):
		err = Errorf(agentproto.CodeConflict, "The editor did not apply the change to %s, which may have changed meanwhile. Read it again and retry.", name)
	default:
		err = osError(name, err)
	}
	done, left := shownNames(changes[:failed]), shownNames(changes[failed+1:])
	if len(done) == 0 {
		return err
	}
	message := fmt.Sprintf("%s. Changed before that: %s.", strings.TrimSuffix(err.Error(), "."), ListNames(done))
	if len(left) > 0 {
		message += " Not changed: " + ListNames(left) + "."
	}
	return &Error{Code: CodeOf(err), Message: message}
}

func shownNames(changes []Change) (names []string) {
	for _, c := range changes {
		if !c.Implied {
			names = append(names, c.Path.Name)
		}
	}
	return names
}

// ListNames joins names for a message, up to a number that still reads well.
func ListNames(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// check returns the changes as they apply now: a file may have been opened or closed,
// and a parent made, since they were planned.
func (w *Workspace) check(planned []Change) ([]Change, error) {
	var changes []Change
	deleted := map[string]bool{}
	for _, c := range planned {
		if err := w.checkBufferIsVisible(c); err != nil {
			return nil, err
		}
		if c.From != nil {
			if err := w.checkMove(c); err != nil {
				return nil, err
			}
			changes = append(changes, c)
			continue
		}
		now, buffer, err := w.load(c.Path, loadLimit(c.Before))
		switch {
		case err != nil:
			return nil, err
		case c.Before.Kind == Absent && c.After.Kind == Dir && now.Kind == Dir:
			continue
		case now.Kind == Link && c.Before.Kind != Link:
			return nil, errSwapped(c.Path)
		case !now.Same(c.Before):
			return nil, errChanged(c.Path.Name)
		}
		c, err = rebased(c, now)
		if err != nil {
			return nil, err
		}
		if c.After.Kind == Absent {
			deleted[c.Path.Real] = true
			if err := w.checkDelete(c, buffer != nil, deleted); err != nil {
				return nil, err
			}
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// checkBufferIsVisible refuses to change a file whose buffer is too large for us to know what is unsaved in it.
func (w *Workspace) checkBufferIsVisible(c Change) error {
	for _, real := range w.buffers.TooLarge() {
		if real == c.Path.Real || c.From != nil && Within(c.From.Real, real) {
			return Errorf(agentproto.CodeFailed, "%s is open with more than the limit of %d MiB, so it cannot be changed. Ask the user to close it.",
				real, MaxDocumentBytes>>20)
		}
	}
	return nil
}

// loadLimit is how much of a file has to be read to compare it with the expected node.
func loadLimit(expected Node) int64 {
	if expected.Loaded {
		return max(MaxFileBytes, expected.Size)
	}
	return -1
}

// rebased restates a change for the file as it is now, which has the planned text but may have been opened or closed since.
func rebased(c Change, now Node) (Change, error) {
	planned := c.Before
	if planned.Kind == File && c.After.Kind == File && c.After.Mode == planned.Mode {
		c.After.Mode = now.Mode
	}
	if !planned.Loaded {
		return c, nil
	}
	c.Before = now
	if planned.InBuffer == now.InBuffer || c.After.Kind != File {
		return c, nil
	}
	content, format, _ := now.Text()
	after, _, err := c.After.Text()
	if err == nil {
		c.After.InBuffer, c.Edits = now.InBuffer, nil
		c.After, err = c.After.WithText(text.WithEOL(after, text.EOL(content)), format)
	}
	if err != nil {
		return c, errChanged(c.Path.Name)
	}
	return c, nil
}

// checkDelete refuses a delete that would lose more than was planned. deleted holds the paths that go before it.
func (w *Workspace) checkDelete(c Change, open bool, deleted map[string]bool) error {
	if open && !w.buffers.Abilities().Delete {
		return errMustClose("delete", c.Path.Name)
	}
	if c.Before.Diverged {
		return Errorf(agentproto.CodeConflict,
			"%s has unsaved changes and also changed on disk. Ask the user to save or reload it first.", c.Path.Name)
	}
	if c.Before.Kind != Dir {
		return nil
	}
	entries, err := w.Entries(c.Path)
	holdsOtherFiles := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !deleted[c.Path.Child(e.Name()).Real] })
	holdsOtherBuffers := !c.Implied && slices.ContainsFunc(w.OpenBelow(c.Path), func(p Path) bool { return !deleted[p.Real] })
	if holdsOtherFiles || holdsOtherBuffers {
		return errChanged(c.Path.Name)
	}
	return err
}

func (w *Workspace) checkMove(c Change) error {
	source, err := w.Stat(*c.From)
	if err != nil {
		return err
	}
	if source.Kind != c.Before.Kind || c.Before.Loaded && source.Loaded && !source.Same(c.Before) {
		return errChanged(c.From.Name)
	}
	if err := w.CheckVacant(*c.From, c.Path); err != nil {
		return err
	}
	return w.CheckEditorCan("move", *c.From)
}

// CheckVacant refuses a move onto something, other than a change of case where the file system ignores it.
func (w *Workspace) CheckVacant(from, to Path) error {
	target, err := w.Stat(to)
	switch {
	case err != nil || target.Kind == Absent || IsRespelling(from.Real, to.Real):
		return err
	case from.Real == to.Real:
		return Errorf(agentproto.CodeConflict, "%s already exists: it is the very path that was to move. Choose another name.", to.Name)
	case target.Kind == Dir:
		return Errorf(agentproto.CodeConflict, "%s already exists as a directory. Give the whole new path, such as %s.", to.Name, to.Child(path.Base(from.Name)).Name)
	}
	return Errorf(agentproto.CodeConflict, "%s already exists. Choose another name, or delete it first.", to.Name)
}

// IsRespelling reports whether two absolute paths differ only in letter case and name one file.
func IsRespelling(a, b string) bool { return a != b && strings.EqualFold(a, b) && sameFile(a, b) }

// CheckEditorCan refuses to "move" or "delete" open documents at or below p where the editor cannot follow.
func (w *Workspace) CheckEditorCan(verb string, p Path) error {
	can := w.buffers.Abilities()
	open := w.OpenBelow(p)
	if len(open) == 0 || verb == "move" && can.Rename || verb == "delete" && can.Delete {
		return nil
	}
	var names []string
	for _, doc := range open {
		names = append(names, doc.Name)
	}
	return errMustClose(verb, ListNames(names))
}

func errMustClose(verb, names string) error {
	return &Error{
		Code:    agentproto.CodeFailed,
		Message: fmt.Sprintf("This editor cannot %s an open file. Ask the user to close %s, then try again.", verb, names),
		Summary: fmt.Sprintf("This editor cannot %s an open file, so close %s first", verb, names),
	}
}
