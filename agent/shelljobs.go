package agent

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell/background"
	"agent-ls/internal/shell/outputlog"
	"agent-ls/internal/shell/record"
	"agent-ls/internal/store"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// jobJournal implements background.Journal with a runner of the job's own.
type jobJournal struct {
	*runner
	// begin notes in the journal that a command runs, so that undo can warn after a crash. It returns the function
	// that notes its end. It waits for the first original, so an idle server causes no such warning.
	begin func() (ended func())
}

func (r *runner) shellJobScope() background.Scope {
	return background.Scope{
		Table: r.agent.opts.ShellJobs, ConversationID: r.ref.Conversation, NewJournal: r.newJobJournal, OutputDir: r.agent.outputDir(),
		NewRedactor: func() outputlog.Redactor { return r.setup.catalog.Redactor() },
	}
}

func (r *runner) newJobJournal() background.Journal {
	ref := journal.Ref{Turn: store.NewID(), Conversation: r.ref.Conversation}
	own := r.agent.newRunner(r.setup, ref, nil, nil)
	return &jobJournal{own, sync.OnceValue(own.recorder.Command)}
}

func (j *jobJournal) TurnID() string { return j.ref.Turn }

func (j *jobJournal) Store(node workspace.Node, content io.Reader) (workspace.Node, error) {
	j.begin()
	return j.recorder.Store(node, content)
}

func (j *jobJournal) Close(outcome record.Outcome) (err error) {
	// The notes alone would make undo stop at a job that changed nothing.
	if len(outcome.Changes)+len(outcome.Lost) > 0 {
		// A job's id is newer than that of the turn which started it, so a plain undo comes here first.
		outcome.Notes = append(outcome.Notes, "That is what a background job wrote. The turn that started it takes another undo.")
		err = j.journalObserved(tools.Observed(outcome))
	}
	j.begin()()
	j.close()
	j.reportChanges(&tools.Result{}, outcome.Changes)
	return err
}

// shellJobNotes tells the model which of its jobs still run, and which have ended without its knowing.
func (t *turn) shellJobNotes() (notes []string) {
	for _, job := range t.env.Shell.Jobs.All() {
		name := fmt.Sprintf("Your %s (%s)", job.ID, text.Cut(job.Line, 100))
		if ending := job.TakeUnreadEnding(); ending != nil {
			notes = append(notes, name+" "+ending.String()+".")
		} else if job.IsRunning() {
			notes = append(notes, name+" is still running.")
		}
	}
	return notes
}

// stopShellJobFor stops the job whose changes an undo means, as they reach the journal only when it ends. That is the job
// that the params name, or else the newest that has changed a file, unless a later turn has something to undo.
func (a *Agent) stopShellJobFor(current *setup, params agentproto.ChangesParams, way journal.Direction) {
	if way != journal.Undo || params.DryRun {
		return
	}
	meansLatestTurn := params.TurnID == "" && len(params.URIs)+len(params.HunkIDs) == 0
	for _, job := range slices.Backward(a.opts.ShellJobs.All()) {
		turnID := job.Journal.TurnID()
		inScope := params.ConversationID == "" || params.ConversationID == job.ConversationID
		switch {
		case turnID == params.TurnID:
			job.Stop()
		case meansLatestTurn && inScope && job.Recording.HasChanges():
			// Ids sort by time.
			if latest, _, _ := findTurn(current, params, way); latest.Turn < turnID {
				job.Stop()
			}
		}
	}
}
