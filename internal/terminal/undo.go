package terminal

import (
	"context"
	"fmt"
	"path"
	"slices"

	"agent-ls/internal/agentproto"
)

// maxListedFiles is how many restored files get a line each.
const maxListedFiles = 100

// Undo takes back a turn's changes: the latest turn's, where params names none.
func (c Client) Undo(ctx context.Context, params agentproto.ChangesParams) error {
	// With nobody to ask, as in a script, observed changes are taken back, and the result names them.
	c.Yes = c.Yes || !c.hasKeyboard()
	return c.restore(ctx, agentproto.MethodUndo, params, "Undone")
}

// Redo makes an undone turn's changes again.
func (c Client) Redo(ctx context.Context, params agentproto.ChangesParams) error {
	return c.restore(ctx, agentproto.MethodRedo, params, "Redone")
}

func (c Client) restore(ctx context.Context, method string, params agentproto.ChangesParams, done string) error {
	verb := path.Base(method)
	if params.DryRun {
		done = "Would " + verb
	}
	return c.withServer(ctx, nil, func(ctx context.Context, s *session) error {
		result, err := call[agentproto.UndoResult](ctx, s, method, params)
		if err != nil {
			return err
		}
		if len(result.Restored)+len(result.Conflicts) > maxListedFiles {
			s.print(normal, oneLine(result.Message))
		} else {
			s.listRestored(result, done)
		}
		if len(result.Conflicts) > 0 {
			return conflictError(result, verb, params.DryRun)
		}
		if result.Message == "" {
			s.print(normal, "Nothing to "+verb+".")
		}
		return nil
	})
}

func (s *session) listRestored(result agentproto.UndoResult, done string) {
	for _, restored := range result.Restored {
		line := done + ": " + s.nameOf(restored)
		if slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.URI == restored }) {
			line += " (in part)"
		}
		s.print(normal, line)
	}
	for _, conflict := range result.Conflicts {
		s.note(red, "Conflict in "+s.nameOf(conflict.URI)+": "+conflict.Reason)
	}
	for _, note := range result.Notes {
		s.note(yellow, note)
	}
}

func conflictError(result agentproto.UndoResult, verb string, dryRun bool) error {
	outcome, override := "left", ""
	if dryRun {
		outcome = "would be left"
	}
	if slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.CanForce }) {
		override = ", or add --force to " + verb + " anyway"
	}
	return fmt.Errorf("%s %s as found. Resolve that%s, and run: agent-ls %s --turn %s",
		count(len(result.Conflicts), "conflict"), outcome, override, verb, result.TurnID)
}
