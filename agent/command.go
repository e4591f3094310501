package agent

import (
	"cmp"
	"context"
	"path/filepath"

	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// runCommand runs the plan of a command. Its changes are not known beforehand, so they are journaled afterwards.
func (r *runner) runCommand(ctx context.Context, c *call) (tools.Result, []workspace.Change, error) {
	commandEnded := r.recorder.Command()
	defer commandEnded()
	result, err := c.plan.Run(ctx)
	c.output.flush()
	observed := c.plan.Command.Observed
	r.newIgnored = append(r.newIgnored, observed.Ignored...)
	if errJournal := r.journalObserved(observed); errJournal != nil {
		addNote(&result, "What the command changed cannot be undone, as the journal cannot be written: "+errJournal.Error())
	}
	return result, observed.Changes, err
}

func (r *runner) journalObserved(observed tools.Observed) (err error) {
	r.agent.ws.NoteChanges(observed.Changes)
	if len(observed.Changes)+len(observed.Lost) > 0 {
		err = r.recorder.RecordCommand(observed.Changes, observed.Lost, observed.Taken)
	}
	for _, note := range observed.Notes {
		err = cmp.Or(err, r.recorder.Note(note))
	}
	return err
}

// outputDir is where the long output of commands is kept.
func (a *Agent) outputDir() string { return filepath.Join(a.opts.StateDir, "output") }
