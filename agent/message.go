package agent

import (
	"context"
	"maps"
	"slices"
	"time"

	"agent-ls/internal/prompt"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// Each turn checks whether the files that the model has read have changed. These bound that work.
const (
	maxWatchedFiles = 200
	maxWatchedBytes = 1 << 20
)

// addUserMessage gives the model the user's message. Whatever varies from turn to turn, such as the mode or the files
// that changed, travels with it as notes, so that the system prompt can stay the same. previous is the last turn that the model saw.
func (t *turn) addUserMessage(ctx context.Context, e expansion, attachments []Attachment, req Request, previous history.Start) {
	notes := slices.Clone(t.known.Untold)
	t.toldAt = time.Now()
	seen := map[string]history.Seen{}
	notes = append(notes, prompt.Clock(t.setup.settings.Prompt, previous.At, time.Now()))
	git := prompt.GitState(ctx, t.setup.settings.Prompt, t.agent.ws.Folders(), t.env.Shell.Environ())
	t.redact(&git)
	if git != t.known.Surroundings {
		notes = append(notes, git)
	}
	if !previous.At.IsZero() {
		notes = append(notes, t.setup.journal.News(t.ref.Conversation, previous.At)...)
		notes = append(notes, t.changedSinceRead(seen)...)
	}
	notes = append(notes, t.shellJobNotes()...)
	notes = append(notes, modeNote(previous.Mode, t.recordedMode))
	if req.Resume {
		notes = append(notes, resumeNote)
	}
	if slices.ContainsFunc(attachments, Attachment.isReused) {
		notes = append(notes, reusedNote)
	}
	if req.Unattended {
		notes = append(notes, prompt.Unattended)
	}
	if editRange := req.EditRange; editRange != nil {
		notes = append(notes, t.startInlineEdit(*editRange)...)
		attachments = withoutRepeats(slices.Concat([]Attachment{{Document: *editRange}}, attachments))
	}
	record := t.composeExpanded(ctx, slices.DeleteFunc(notes, func(note string) bool { return note == "" }), attachments, e)
	maps.Copy(seen, record.Seen)
	record.Seen, record.Surroundings = seen, git
	t.record(record)
}

// startInlineEdit lets the turn change a selection unasked, and returns the note that tells the model so.
func (t *turn) startInlineEdit(selection workspace.Selection) []string {
	span, err := t.agent.ws.SpanOf(selection)
	if err != nil {
		return nil // The range is also an attachment, and the failure is reported there.
	}
	t.editRange = &span
	return []string{"This is an inline edit of the selection in " + span.Path.Name +
		". Make the change there with " + t.model.Traits.EditTool() + ", and keep any remarks to a sentence."}
}

// changedSinceRead returns a note on the files that have changed since the model read them.
// It marks them as stale in seen, so that each is mentioned once.
func (t *turn) changedSinceRead(seen map[string]history.Seen) []string {
	var names []string
	checked := 0
	for stored, file := range t.known.Seen {
		if file.Stale || file.Sum == "" || file.Instructions {
			continue
		}
		checked++
		if checked > maxWatchedFiles {
			break
		}
		p, err := t.agent.ws.ResolveRecorded(stored)
		if err != nil {
			continue
		}
		node, err := t.agent.ws.LoadUpTo(p, maxWatchedBytes)
		content, _, _ := node.Text()
		isGone, isEdited := node.Kind != workspace.File, node.Loaded && tools.SumOf(content) != file.Sum
		if err == nil && (isGone || isEdited) {
			file.Stale, names = true, append(names, p.Name)
			seen[stored] = file
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []string{"These files have changed since you saw them: " + workspace.ListNames(names)}
}
