package tools

import (
	"encoding/hex"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/text/slip"
	"agent-ls/internal/workspace"
)

// SumOf returns the checksum by which a conversation remembers a file's text: a history.Seen.Sum.
func SumOf(content string) string {
	sum := text.Fingerprint(content)
	return hex.EncodeToString(sum[:12])
}

// reading is the lines that one call read of a file.
type reading struct {
	real, sum string
	part      excerpt
}

// Seen returns what the model knows of files once it has this result, by Path.Real, given what it knew before.
// Several reads of parts of one file can run at once, so the parts are added up here, in the order of the results.
func (r Result) Seen(known map[string]history.Seen) map[string]history.Seen {
	if r.read == nil {
		return r.seen
	}
	seen, part := known[r.read.real].Again(r.read.sum), r.read.part
	if part.startLine <= seen.Through+1 && !part.cutWithinLine && !r.Incomplete {
		seen.Through = max(seen.Through, part.endLine)
		seen.Whole = seen.Whole || !part.more
	}
	return map[string]history.Seen{r.read.real: seen}
}

// afterEditing returns what the model knows of a file after its own edit. If it knew the old text, it knows the new.
func (e *Env) afterEditing(f textFile, after string) map[string]history.Seen {
	seen, known := e.Seen[f.path.Real]
	if !known || seen.Sum != SumOf(f.text) {
		return nil
	}
	return map[string]history.Seen{f.path.Real: {Sum: SumOf(after), Whole: seen.Whole}}
}

// checkOverwrite refuses to replace a whole file of which the model has read nothing, only a part, or an older text.
func (e *Env) checkOverwrite(f textFile) error {
	seen, known := e.Seen[f.path.Real]
	refuse := func(forUser, forModel string) error {
		return withSummary(f.path.Name+" was not overwritten, as "+forUser,
			workspace.Errorf(agentproto.CodeConflict, forModel, f.path.Name, e.Model.EditTool()))
	}
	switch {
	case e.Model == nil, !known && strings.Trim(f.text, " \t\r\n\uFEFF") == "":
		return nil
	case !known:
		return refuse("the model had not read it",
			"%s already exists and you have not read it, so it was not overwritten. Read it with file_read, then change it with %s or write all of it.")
	case e.JustRead[f.path.Real]:
		return refuse("the model had not read it yet",
			"You wrote %s before you saw the result of reading it, so it was not overwritten. Now use %s, or write all of it.")
	case seen.Sum != "" && seen.Sum != SumOf(f.text):
		return refuse("it changed after the model read it", "%s changed since you read it, so it was not overwritten. Read it again, or use %s.")
	case !seen.Whole:
		return refuse("the model had read only part of it", "You read only part of %s, so it was not overwritten. Use %s, or read the rest first.")
	}
	return nil
}

// checkForSlips refuses a model's edits where they would destroy text by mistake. A program means what it sends.
func (e *Env) checkForSlips(f textFile, edits []text.Edit, after string) error {
	if e.Model == nil {
		return nil
	}
	before := f.text
	if old, edited := asNotebook(f.path, before), asNotebook(f.path, after); old != nil && edited != nil {
		before = old.Cells()
		edits = text.Diff(before, edited.Cells())
	}
	if err := slip.Check(before, edits); err != nil {
		return failed("%s was not changed: %v.", f.path.Name, err)
	}
	return nil
}
